"""Each name that docs/libraries.md lists exists under its prefix."""

import re
from pathlib import Path

import pytest

from tests.language.running import ran

TEXT = (Path(__file__).parents[2] / "docs/libraries.md").read_text(encoding="utf-8")
TABLE = TEXT.partition("## Names")[2].partition("\n## ")[0]


@pytest.mark.parametrize("row", [row for row in TABLE.splitlines() if row.startswith("| `")])
def test_the_listed_names_exist(row):
    _, prefixes, names, _ = row.split("|")
    paths = [
        f"{prefix}.{name}"
        for prefix in re.findall(r"`(.*?)`", prefixes)
        for name in names.split("`")[1].split()
    ]
    assert ran(f"len([{', '.join(paths)}])").value == len(paths)
