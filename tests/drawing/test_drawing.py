import subprocess
import sys
import xml.etree.ElementTree as ET

import numpy as np
import pygraphviz
import pytest

from tapewalk.drawing import draw
from tapewalk.drawing.boxes import layout
from tests.drawing.tapes import Tape, elements, written


def fork(x=2.0):
    """x is used twice, y once, c is a constant and u is unused."""
    tape = Tape()
    x, y = tape.leaf("x", x), tape.leaf("y", 3.0)
    c, _ = tape.leaf("c", 5.0, "const"), tape.leaf("u")
    tape.add(tape.add(x, y), tape.add(x, c), name="loss")
    return tape


def places(svg):
    return [(box.get("transform"), box[1].get("width")) for box in elements(svg, "box")]


def test_the_finished_pass_tells_unreached_from_constant():
    svg = fork().draw().svg
    assert [written(svg, node, "grad") for node in range(4)] == [
        ["2"],
        ["1"],
        ["none"],
        ["not reached"],
    ]
    assert not elements(svg, "current")
    assert [box.get("id") for box in elements(svg, "output")] == ["n6"]
    assert [box.get("id") for box in elements(svg, "const")] == ["n2"]


def test_a_step_shows_only_what_has_happened():
    tape = fork()
    steps = tape.steps()
    totals = [written(tape.draw(step=k).svg, 0, "grad") for k in range(len(steps))]
    assert totals == [["not yet"]] * 10 + [["1"], ["2"], ["2"]]

    early = tape.draw(step=1).svg
    assert written(early, 1, "value") == ["3"]
    assert written(early, 2, "value") == ["not yet"]

    svg = tape.draw(step=10).svg
    lit = [item.get("id") or item.get("data-edges") for item in elements(svg, "current")]
    assert lit == ["5.0", "n0", "n5"]
    assert {edge.get("data-edges") for edge in elements(svg, "carried")} == {"6.0", "6.1", "5.0"}


def test_editing_a_number_moves_no_box_and_runs_no_layout():
    before = fork().draw().svg
    layouts = layout._by_graphviz.cache_info().misses
    after = fork(-1.2345678e-200).draw(step=3).svg
    assert places(after) == places(before)
    assert layout._by_graphviz.cache_info().misses == layouts
    assert written(after, 0, "value") == ["−1.235e−200"]


def test_editing_a_constant_in_a_label_moves_no_box():
    def drawn(constant):
        tape = Tape()
        tape.add(tape.leaf("temperature"), name="scaled", label=f"{constant} × temperature")
        return tape.draw().svg

    assert places(drawn("3")) == places(drawn("−0.001234"))


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ([[1.0, 2.5], [-3.0, 4.0]], ["1", "2.5", "−3", "4"]),
        ([[[7.0]]], ["7"]),
        ([], ["[]"]),
        (-np.inf, ["−∞"]),
        (3 - 4j, ["3−4j"]),
    ],
)
def test_values_of_every_kind(value, shown):
    tape = Tape()
    tape.leaf("x", value)
    assert written(tape.draw().svg, 0, "value") == shown


def test_an_array_is_a_picture_in_its_box_and_its_norm_on_an_arrow():
    tape = Tape()
    tape.add(tape.leaf("x", np.full((9, 9), 7.0)))
    svg = tape.draw().svg
    assert [picture.get("role") for picture in elements(svg, "picture")] == ["img"] * 4
    assert ["".join(edge.itertext()) for edge in elements(svg, "edge")] == ["norm 9"]


def test_forward_mode_shows_dual_numbers_in_the_same_places():
    tape = fork()
    reverse = tape.draw().svg
    for node in tape.nodes:
        del node["grad"]
        node["tangent"] = np.float64(1.0 - node["id"])
    svg = draw(tape.nodes, tape.steps()[:7], [], 6).svg
    assert [written(svg, node, "grad") for node in range(3)] == [["+ 1·ε"], ["+ 0·ε"], ["− 1·ε"]]
    assert places(svg) == places(reverse)


def test_a_number_in_an_expression_takes_one_line_and_a_named_constant_a_whole_box():
    tape = Tape()
    tape.add(tape.leaf("c0", 3.0, "const"), tape.leaf("c", [[1.0], [2.0]], "const"))
    svg = tape.draw().svg
    assert [box.get("id") for box in elements(svg, "literal")] == ["n0"]
    assert written(svg, 0, "value") == ["3"]
    assert (written(svg, 1, "value"), written(svg, 1, "grad")) == (["1", "2"], ["none"])
    assert [shape.text for shape in elements(svg, "shape")] == ["\xa0(2, 1)"] * 2


def test_a_run_that_failed_at_once_is_an_empty_picture():
    drawing = draw([], [], [], None)
    assert not elements(drawing.svg, "box")
    assert len(pygraphviz.AGraph(drawing.dot)) == 0


def test_a_recorded_backward_pass_is_framed():
    tape = Tape()
    x = tape.leaf("x")
    with tape.group("derivative", "dy/dx"):
        tape.add(x)
    drawing = tape.draw()
    [frame] = elements(drawing.svg, "frame")
    assert "".join(frame.itertext()).startswith("dy/dx")
    graph = pygraphviz.AGraph(drawing.dot)
    assert [list(cluster) for cluster in graph.subgraphs()] == [["n1"]]


@pytest.mark.parametrize("text", ['<b x="1">&lt;', "%s %(a)s {0}", "\\N \\G", "]]>-->'", "é变量"])
def test_a_users_text_stays_text(text):
    tape = Tape()
    with tape.group("derivative", text):
        tape.add(tape.leaf(text), name="y", label=text)
    drawing = tape.draw()
    assert elements(drawing.svg, "name")[0].text == text
    assert elements(drawing.svg, "detail")[1].text == text
    by_graphviz = ET.fromstring(pygraphviz.AGraph(drawing.dot).draw(format="svg", prog="dot"))
    assert [part.strip() for part in by_graphviz.itertext()].count(text) == 3


def test_long_and_unprintable_names_leave_a_well_formed_picture():
    tape = Tape()
    tape.leaf("\x00\ud800" + "x" * 10_000)
    drawing = tape.draw()
    assert elements(drawing.svg, "name")[0].text.endswith("x…")
    assert len(drawing.svg.encode()) < 6_000


def test_the_dot_holds_the_same_graph_and_numbers():
    graph = pygraphviz.AGraph(fork(0.125).draw().dot)
    edges = [("n0", "n4"), ("n0", "n5"), ("n1", "n4"), ("n2", "n5"), ("n4", "n6"), ("n5", "n6")]
    assert sorted(graph.edges()) == edges
    assert "0.125" in graph.get_node("n0").attr["label"]
    assert graph.get_edge("n0", "n4").attr["dir"] == "back"
    assert graph.get_edge("n2", "n5").attr["dir"] == "forward"


def test_another_process_gives_the_same_bytes_and_says_nothing(request):
    script = (
        "import sys; from tests.drawing.tapes import tangle;"
        "sys.stdout.buffer.write(tangle(60).draw().svg.encode())"
    )
    runs = [
        subprocess.run(
            [sys.executable, "-c", script],
            env={"PYTHONHASHSEED": seed, "FONTCONFIG_FILE": "/nowhere"},
            cwd=request.config.rootpath,
            capture_output=True,
            check=True,
        )
        for seed in "12"
    ]
    assert runs[0].stdout == runs[1].stdout
    assert runs[0].stderr == b""
