"""What docs/teaching.md tells a teacher to do, done against a real server."""

import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import pytest

from tapewalk.jobs.examples import examples
from tests.server.running import running_server

TEXT = (Path(__file__).parents[2] / "docs/teaching.md").read_text(encoding="utf-8")
OWN_EXAMPLE, GRADING_SCRIPT = re.findall(r"```python\n(.*?)```", TEXT, re.DOTALL)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    (folder / "01-quotient.py").write_text(OWN_EXAMPLE, encoding="utf-8")
    with running_server(examples_dir=folder) as server:
        yield server


def test_the_table_lists_the_course():
    for chapter, lessons in groupby(examples(None), lambda lesson: lesson["chapter"]):
        ids = " ".join(f"`{lesson['id']}`" for lesson in lessons)
        assert f"| {chapter} | {ids} |" in TEXT


def test_every_link_names_a_lesson(server):
    ids = {example["id"] for example in server.http.get("api/v1/examples").json()}
    assert {"quotient"} < set(re.findall(r"#example=([a-z-]+)", TEXT)) <= ids


def test_the_teachers_example_ends_the_gallery_and_its_answer_is_right(server):
    example = server.http.get("api/v1/examples").json()[-1]
    assert (example["id"], example["chapter"], example["answer"]) == ("quotient", "Week 3", "−0.75")
    reply = server.http.post("api/v1/grad", json={"program": example["program"]}).json()
    assert reply["gradients"]["b"] == -3 / 2**2


def test_the_still_picture(server):
    reply = server.http.get(re.search(r'<img src="http://localhost:8000/(.*?)"', TEXT)[1])
    assert (reply.status_code, reply.headers["content-type"]) == (200, "image/svg+xml")


def test_the_grading_script_prints_what_the_page_says(server):
    script = GRADING_SCRIPT.replace("http://localhost:8000", server.url.rstrip("/"))
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout == re.search(r"```text\n(.*?)```", TEXT, re.DOTALL)[1]
