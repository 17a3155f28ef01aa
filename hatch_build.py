"""Bundles the page into the wheel and the sdist, so that installing either needs no Node."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NO_NODE = "Building the page needs Node.js 20.11 or newer (npm is not on PATH); a wheel needs none."


class BundlePage(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        frontend = root / "frontend"
        if version == "editable":
            return
        # An sdist (it has PKG-INFO) and the Docker build bring the page ready made.
        if frontend.is_dir() and not (root / "PKG-INFO").exists():
            _build_page(frontend)
        if not (root / "backend/tapewalk/server/static/index.html").exists():
            raise SystemExit("The page is missing. Build from a whole checkout or an sdist.")


def _build_page(frontend: Path) -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise SystemExit(NO_NODE)
    installed = frontend / "node_modules/.package-lock.json"
    wanted = frontend / "package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < wanted.stat().st_mtime:
        subprocess.run([npm, "ci", "--no-audit", "--no-fund"], cwd=frontend, check=True)
    subprocess.run([npm, "run", "build"], cwd=frontend, check=True)
