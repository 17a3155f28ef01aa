import itertools
import json
import random
import re
import xml.etree.ElementTree as ET

import numpy as np
import pytest

from tapewalk.drawing import DrawingOptions, draw
from tests.asking import ask, refusal, traced
from tests.drawing.programs import LOOP, NETWORK, STAGED, WHOLE
from tests.drawing.tapes import Tape, elements, members, written
from tests.drawing.test_big_tapes import TAPES, random_groups

ROOM = [1060, 310]


def circuit(program, **fields):
    return ask("graph.svg", program, style="circuit", **fields)


def fitted(program, **fields):
    return ask("drawing", program, **{"style": "auto", "room": ROOM} | fields)["svg"]


def texts(svg, wanted):
    return ["".join(item.itertext()) for item in elements(svg, wanted)]


def size(svg):
    return [int(ET.fromstring(svg).get(side)) for side in ("width", "height")]


def folds(svg):
    listed = json.loads(ET.fromstring(svg).findtext("{*}metadata"))["folds"]
    return {fold["title"]: fold for fold in listed}


def rect_of(box):
    x, y = map(float, re.findall(r"[-\d.]+", box.get("transform")))
    left, top, right, bottom = map(float, box.get("data-extent").split())
    return x + left, y + top, x + right, y + bottom


def assert_faithful(nodes, svg):
    """Each operation has one place, each edge between places one wire, and nothing overlaps."""
    operators = [members(box) for box in elements(svg, "operator")]
    place_of = {node: index for index, place in enumerate(operators) for node in place}
    operations = [node["id"] for node in nodes if node["inputs"]]
    assert sorted(n for n in itertools.chain(*operators) if nodes[n]["inputs"]) == operations
    boxes = elements(svg, "box")
    assert {node for box in boxes for node in members(box)} == set(range(len(nodes)))
    drawn = [name for edge in elements(svg, "edge") for name in edge.get("data-edges").split()]
    assert sorted(drawn) == sorted(
        f"{node['id']}.{operand}"
        for node in nodes
        for operand, used in enumerate(node["inputs"])
        if used not in operators[place_of[node["id"]]]
    )
    left, top, width, height = map(float, ET.fromstring(svg).get("viewBox").split())
    for a, b in itertools.combinations(map(rect_of, boxes), 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
        assert left < a[0] < a[2] < left + width
        assert top < a[1] < a[3] < top + height


@pytest.mark.parametrize("name", WHOLE)
@pytest.mark.parametrize("room", [ROOM, [900, 400]])
def test_a_program_folds_until_it_fits(name, room):
    reply = traced(WHOLE[name], style="circuit", room=room)
    assert_faithful(reply["nodes"], reply["svg"])
    assert all(has <= may for has, may in zip(size(reply["svg"]), room, strict=True))


@pytest.mark.parametrize("name", TAPES)
def test_any_tape_fits_a_slide(name):
    tape = TAPES[name]()
    svg = tape.draw(view=DrawingOptions("circuit")).svg
    assert_faithful(tape.nodes, svg)
    assert size(svg)[0] <= 1280
    assert size(svg)[1] <= 720


@pytest.mark.parametrize("seed", range(6))
def test_random_groups_opened_at_random(seed, capfd):
    tape = random_groups(seed)
    opened = random.Random(seed).sample(range(len(tape.groups)), seed)
    assert_faithful(tape.nodes, tape.draw(view=DrawingOptions("circuit"), open=opened).svg)
    assert capfd.readouterr().err == ""


def test_a_literal_is_written_in_its_operator_and_an_unnamed_value_has_no_name():
    svg = circuit("x = 2\ny = maximum(1 - (3 * x)**2, -50) / 4")
    assert texts(svg, "sign") == ["3 ×", "□²", "1 −", "maximum(□, −50)", "÷ 4"]
    assert sorted(texts(svg, "name")) == ["x", "y"]
    assert not re.search(r"\b[vc]\d", " ".join(ET.fromstring(svg).itertext()))


def test_the_value_is_above_the_wire_and_the_gradient_below():
    svg = circuit("x = 3\ns = x * x\ny = 2 * s")
    assert (written(svg, 1, "value"), written(svg, 1, "grad")) == (["9"], ["2"])
    [box] = [box for box in elements(svg, "box") if box.get("id") == "n1"]
    above, below = (float(line.get("y")) for line in box.iterfind("*/{*}text"))
    assert above < 0 < below


def test_boxes_are_used_while_they_fit():
    assert 'class="tapewalk boxes"' in fitted("x = 2\ny = sin(x) * x")
    assert 'class="tapewalk circuit"' in fitted(NETWORK)
    assert 'class="tapewalk boxes"' in fitted(NETWORK, room=[3000, 1000])
    assert not elements(fitted(NETWORK), "fold")


def test_no_step_moves_a_box():
    last = len(traced(LOOP)["steps"]) - 1
    places = [list(map(rect_of, elements(circuit(LOOP, step=k), "box"))) for k in (0, 60, last)]
    assert places[0] == places[1] == places[2]


def test_many_rounds_read_as_first_to_last_in_time_steps():
    svg = fitted(LOOP)
    assert {"w", "h₀", "h₁", "h₂₉", "h₃₀", "loss"} == set(texts(svg, "name"))
    assert "t = 1 … 28" in texts(svg, "sign")


def test_a_shut_fold_shows_each_result_and_what_it_sent_to_a_shared_weight():
    program = "def f(a):\n    return sin(a), a * w * w\nw = 2\nx = 0\nu = w * 3\np, q = f(x + 1)"
    program += "\ny = p + 5 * q + u"
    svg = fitted(program, style="circuit")
    svg = fitted(program, style="circuit", folds={folds(svg)["f"]["key"]: False})
    [fold], [outlet] = elements(svg, "fold"), elements(svg, "outlet")
    assert [*fold.itertext()][-2:] == ["4", "5"]
    assert [*outlet.itertext()][-2:] == ["0.8415", "1"]
    assert "20" in texts(svg, "label")  # d(5 a w²)/dw


@pytest.mark.parametrize("title", ["for t in range(30)", "t = 0 · cell"])
def test_an_open_fold_shuts_and_its_key_outlasts_an_edit(title):
    key = folds(fitted(LOOP))[title]["key"]
    edited = LOOP.replace("w = 0.9", "u = 1\nw = 0.9 * u")
    assert not folds(fitted(edited, folds={key: False}))[title]["open"]


def test_a_single_line_shuts_in_both_styles():
    key = folds(fitted(STAGED))["line 3"]["key"]
    for style in ("circuit", "boxes"):
        [fold] = elements(fitted(STAGED, style=style, folds={key: False}), "fold")
        assert members(fold) == [2, 3]


def test_a_shut_line_is_known_by_its_first_operation_if_all_would_be_too_long():
    program = "X = randn(1, 4, 4)\nK = randn(1, 1, 3, 3)\np = max_pool2d(relu(conv2d(X, K)), 2)"
    program += "\ny = sum(p)"
    key = folds(fitted(program, style="circuit"))["line 3"]["key"]
    assert "conv2d › …" in texts(fitted(program, style="circuit", folds={key: False}), "sign")


def test_the_later_of_two_choices_wins():
    key = folds(fitted(LOOP))["t = 1 … 28"]["key"]
    assert 'id="n60"' in fitted(LOOP, folds={key: False, "60-60": True})
    assert 'id="n60"' not in fitted(LOOP, folds={"60-60": True, key: False})


def test_a_fold_that_was_opened_stays_in_view_in_a_smaller_room():
    key = folds(fitted(LOOP))["t = 1 … 28"]["key"]
    assert "t = 1 … 28" not in folds(traced(LOOP, style="circuit", room=[300, 120])["svg"])
    svg = traced(LOOP, style="circuit", room=[300, 120], folds={key: True})["svg"]
    assert folds(svg)["t = 1 … 28"]["open"]


def test_the_drawing_alone_is_that_of_the_trace():
    assert fitted(NETWORK) == traced(NETWORK, style="auto", room=ROOM)["svg"]
    assert refusal("drawing", "x = [1, 2]\ny = sin(x) @ [1, 2, 3]", style="circuit").svg


@pytest.mark.parametrize("style", ["boxes", "circuit"])
@pytest.mark.parametrize("cut", ["h.item()", "h.detach()", "torch.tensor(h.item())"])
def test_a_cut_edge_is_drawn_as_cut_and_its_parameter_says_why(style, cut):
    marked = "torch.tensor(2.0, requires_grad=True)"
    program = f"import torch\nw = {marked}\nb = {marked}\nh = w * w\nloss = b * {cut}"
    svg = ask("graph.svg", program + "\nloss.backward()", style=style)
    assert len(elements(svg, "slashes")) == 1
    assert re.search(r"cut by .* line 5", " ".join(ET.fromstring(svg).itertext()))


def test_only_the_values_that_a_rule_reads_are_marked_as_saved():
    svg = circuit("x = 2\ns = x + 1\ny = sin(s) + 1")
    marked = [
        box for box in elements(svg, "box") if box.find("{*}path[@class='saved']") is not None
    ]
    assert [box.get("id") for box in marked] == ["n2"]


@pytest.mark.parametrize("text", ['<b x="1">&lt;', "%s %(a)s", "]]>-->'", ' class="x"'])
@pytest.mark.parametrize("room", [None, (900, 300)])
def test_a_users_text_stays_text(text, room):
    tape = Tape()
    x = tape.leaf(text)
    with tape.group("call", text):
        tape.add(tape.add(x))
    svg = tape.draw(view=DrawingOptions("circuit", room)).svg
    assert text in texts(svg, "name")
    assert texts(svg, "frame") == [f"▾ {text}"]


@pytest.mark.parametrize("style", ["boxes", "circuit"])
def test_a_file_needs_no_style_sheet(style):
    svg = ask("graph.svg", NETWORK, style=style)
    assert "<style" not in svg
    assert "var(" not in svg
    assert {shape.get("fill") for shape in elements(svg, "outline")} == {
        "#ffffff",
        "#edf3fe",
        "#eceef3",
    }
    assert {wire.get("fill") for wire in elements(svg, "wire")} == {"none"}


def test_a_run_that_failed_at_once_is_an_empty_circuit():
    assert not elements(draw([], [], [], None, view=DrawingOptions("circuit")).svg, "box")


def test_a_large_model_is_folded_by_module():
    tape = Tape()
    x = tape.add(tape.add(tape.leaf("tokens", np.ones((2, 8, 48)))))
    for block in range(3):
        with tape.group("call", f"transformer.h.{block} (Block)"):
            for _ in range(40):
                x = tape.add(x, tape.leaf(f"w{len(tape.nodes)}", np.ones(48)))
    tape.add(tape.add(tape.add(x)))
    svg = tape.draw(view=DrawingOptions("auto", (930, 300))).svg
    assert texts(svg, "sign").count("Block") == 3
    assert {"h.0", "h.1", "h.2"} <= set(texts(svg, "detail"))
    assert texts(svg, "name").count("40 inputs") == 3


def test_the_middle_of_a_loop_opens_into_even_bundles():
    svg = fitted(LOOP, folds={folds(fitted(LOOP))["t = 1 … 28"]["key"]: True})
    bundles = [sign for sign in texts(svg, "sign") if "…" in sign]
    ends = [(1, 4), (5, 9), (10, 14), (15, 19), (20, 24), (25, 28)]
    assert bundles == [f"t = {first} … {last}" for first, last in ends]
