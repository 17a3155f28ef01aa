import re
from dataclasses import asdict
from pathlib import Path

from tapewalk.limits import Limits
from tapewalk.server.settings import Settings

DOC = Path(__file__).parents[2] / "docs/deployment.md"


def test_the_manual_lists_every_setting_and_each_limit_s_default():
    rows = re.findall(r"^\| `TAPEWALK_(\w+)` \| (.+?) \|", DOC.read_text(), re.MULTILINE)
    listed = {name.lower(): default for name, default in rows}
    limits = asdict(Limits())
    assert listed.keys() == {*Settings.model_fields, *limits}
    assert {name: float(listed[name].replace(",", "")) for name in limits} == limits
