# Every target installs what it needs, inside this folder. Pass options with ARGS="…".
PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv-peers/bin
LOAD := .venv-load/bin

DEV_READY := .venv/.dev-ready
PEERS_READY := .venv-peers/.ready
NODE_READY := frontend/node_modules/.package-lock.json

IN_PARALLEL := --numprocesses auto --maxprocesses 8 --dist worksteal
WITH_ANY_RELEASE := tests/cases tests/drawing tests/jobs tests/server tests/test_cli.py \
  tests/test_python.py --ignore tests/server/test_openapi.py

.PHONY: run test quick floors lint format page dist compare load bench fuzz chromium firefox

run: .venv/.ready page
	$(BIN)/tapewalk serve $(ARGS)

test: $(DEV_READY) page chromium firefox
	cd frontend && npm test --silent
	$(BIN)/pytest $(IN_PARALLEL) $(ARGS)

# The engine, the language and the stored cases, with no server and no browser.
quick: $(DEV_READY)
	$(BIN)/pytest $(IN_PARALLEL) -q tests/engine tests/language tests/cases tests/handouts $(ARGS)

# The oldest release of each dependency that pyproject.toml allows.
floors: .venv-floors/.ready page
	.venv-floors/bin/pytest $(IN_PARALLEL) -q $(WITH_ANY_RELEASE) $(ARGS)

lint: $(DEV_READY) $(NODE_READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd frontend && npm run --silent lint && npm run --silent typecheck

format: $(DEV_READY) $(NODE_READY)
	$(BIN)/ruff check --fix
	$(BIN)/ruff format
	cd frontend && npm run --silent format

page: $(NODE_READY)
	cd frontend && npm run --silent build

dist: $(DEV_READY)
	$(BIN)/python -m build

# Against independent implementations: one line for each comparison.
compare: $(PEERS_READY)
	$(PEERS)/python -m benchmarks.compare $(ARGS)
	$(PEERS)/python -m benchmarks.compare.exports --every 5
	$(PEERS)/python -m benchmarks.compare.saved
	$(PEERS)/python -m benchmarks.compare.sequences
	$(PEERS)/python -m benchmarks.compare.review

load: .venv-load/.ready
	$(LOAD)/python -m benchmarks.load $(ARGS)

bench: $(PEERS_READY) page chromium
	@command -v dot >/dev/null || { echo "The peer torchviz needs Graphviz's dot on PATH."; exit 1; }
	$(PEERS)/python -m benchmarks.speed $(ARGS)

fuzz: .venv-fuzz/.ready
	.venv-fuzz/bin/python -m tests.fuzz $(ARGS)

chromium:
	@command -v chromium >/dev/null || $(call apt_install,chromium)

firefox:
	@command -v firefox-esr >/dev/null || command -v firefox >/dev/null || $(call apt_install,firefox-esr)

define apt_install
{ command -v apt-get >/dev/null || { echo "The browser tests need $@ on PATH."; exit 1; }; \
  sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
  $$sudo apt-get update -q && $$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qy $(1); }
endef

# $(call install,extras,more): the checkout, those extras and more, into the venv that holds the target.
define install
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Tapewalk needs Python 3.11 or newer: make PYTHON=…")'
	test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable ".$(1)" $(2)
	@touch $@
endef

.venv/.ready: pyproject.toml
	$(call install,)

$(DEV_READY): pyproject.toml
	$(call install,[dev])

$(PEERS_READY): pyproject.toml
	$(call install,[peers])

.venv-floors/.ready: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	sed -n '/^dependencies/,/^]/s/^ *"\(.*\)>=\(.*\)".*/\1==\2/p' pyproject.toml > $(@D)/floors.txt
	$(call install,,--requirement $(@D)/floors.txt httpx hypothesis psutil pytest pytest-xdist)

.venv-load/.ready: pyproject.toml
	$(call install,[load])

.venv-fuzz/.ready: pyproject.toml
	$(call install,[fuzz])

$(NODE_READY): frontend/package-lock.json
	@command -v npm >/dev/null || { echo "Building the page needs Node.js 20.11 or newer."; exit 1; }
	cd frontend && npm ci --no-audit --no-fund
