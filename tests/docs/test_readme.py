import json
import re
from pathlib import Path

import pytest

from tests.server.running import running_server

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_curl_example():
    program, path = re.search(r"--data-binary '(.*)' localhost:8000/(\S+)", README).groups()
    shown = json.loads(re.search(r"```json\n(.*?)```", README, re.DOTALL)[1])
    with running_server() as server:
        reply = server.http.post(path, content=program, headers={"content-type": "text/plain"})
    assert {key: reply.json()[key] for key in shown} == shown


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([\w/.-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        path = path or page.name
        assert (page.parent / path).is_file(), path
        if anchor:
            text = (page.parent / path).read_text(encoding="utf-8")
            headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
