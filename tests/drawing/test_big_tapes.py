import itertools
import random
import re

import pytest

from tests.drawing.tapes import Tape, elements, funnel, members, recurrent, tangle


def nested_calls(depth):
    tape = Tape()

    def call(x, left):
        with tape.group("call", "f"):
            return tape.add(call(tape.add(x), left - 1)) if left else tape.add(x)

    call(tape.leaf("x"), depth)
    return tape


def random_groups(seed):
    """Groups of every kind, nested at random, with edges that cross them at random."""
    chance = random.Random(seed)
    tape = Tape()
    tape.leaf("x")

    def body(depth):
        for _ in range(chance.randint(2, 7)):
            if depth and chance.random() < 0.6:
                with tape.group(chance.choice(["call", "loop", "round", "derivative"]), "group"):
                    body(depth - 1)
            else:
                count = len(tape.nodes)
                tape.add(count - 1, chance.randrange(count))

    while len(tape.nodes) < 200:
        body(3)
    return tape


TAPES = {
    "a short loop": lambda: recurrent(20),
    "1,600 rounds": lambda: recurrent(1600),
    "no groups": lambda: recurrent(1600, grouped=False),
    "4,000 inputs of one node": lambda: funnel(4000),
    "100 inputs of one node": lambda: funnel(100),
    "random edges": lambda: tangle(100),
    "2,000 random edges": lambda: tangle(1000),
    "dense": lambda: tangle(70, fan_in=60),
    "deep recursion": lambda: nested_calls(190),
}


def rect_of(group, rect):
    corner = re.findall(r"[-\d.]+", group.get("transform"))
    return tuple(map(float, [*corner, rect.get("width"), rect.get("height")]))


def assert_faithful(tape, svg):
    """Each node has one place, each edge between places one arrow, and nothing overlaps."""
    boxes = elements(svg, "box")
    places = [members(box) for box in boxes if box.get("id") or box.get("data-fold")]
    assert sorted(itertools.chain(*places)) == list(range(len(tape.nodes)))
    place_of = {node: index for index, place in enumerate(places) for node in place}
    drawn = [name for edge in elements(svg, "edge") for name in edge.get("data-edges").split()]
    assert sorted(drawn) == sorted(
        f"{node['id']}.{operand}"
        for node in tape.nodes
        for operand, used in enumerate(node["inputs"])
        if place_of[used] != place_of[node["id"]]
    )
    rects = sorted(rect_of(box, box[1]) for box in boxes)
    for frame in elements(svg, "frame"):
        left, top, across, down = rect_of(frame, frame[0])
        for x, y, width, height in rects:
            inside = left < x < x + width < left + across and top < y < y + height < top + down
            assert inside or x + width < left or x > left + across
    for index, (x, y, width, height) in enumerate(rects):
        for x2, y2, _, height2 in rects[index + 1 : index + 50]:
            assert x2 >= x + width or y2 >= y + height or y >= y2 + height2


@pytest.mark.parametrize("name", TAPES)
def test_any_tape_is_drawn_faithfully_in_few_boxes(name):
    tape = TAPES[name]()
    svg = tape.draw().svg
    assert_faithful(tape, svg)
    assert len(elements(svg, "box")) <= 210


@pytest.mark.parametrize("seed", range(84, 92))
def test_random_groups_opened_at_random(seed, capfd):
    tape = random_groups(seed)
    chance = random.Random(seed)
    opened = chance.sample(range(len(tape.groups)), chance.choice([0, 1, 3, 8]))
    assert_faithful(tape, tape.draw(open=opened).svg)
    assert capfd.readouterr().err == ""


def test_a_small_tape_is_drawn_exactly():
    assert len(elements(recurrent(12).draw().svg, "box")) == 3 + 12 * 3 + 1


def test_a_much_used_leaf_is_repeated_at_each_use():
    boxes = [box for box in elements(recurrent(13).draw().svg, "box") if members(box) == [0]]
    assert [box.get("data-nodes") for box in boxes] == ["0"] * 13
    assert [box.get("id") for box in boxes].count("n0") == 1


def test_a_far_edge_is_cut_into_a_stub():
    tape = Tape()
    early = last = tape.add(tape.leaf("x"), name="early")
    for _ in range(45):
        last = tape.add(last)
    tape.add(early, last)
    [stub] = elements(tape.draw().svg, "copy")
    assert members(stub) == [early]


def ids(svg):
    return {box.get("id") for box in elements(svg, "box")}


def test_a_long_loop_folds_by_rounds_and_keeps_its_inputs_and_output():
    svg = recurrent(200).draw().svg
    assert {"n0", "n1", "n2", "n603"} <= ids(svg)
    assert [fold.findtext("{*}text") for fold in elements(svg, "fold")] == ["round 2 … 199"]


def test_folds_open_by_group_by_range_and_by_step():
    tape = recurrent(1000)
    group = tape.groups[500]
    node = group["first"]
    assert f"n{node}" not in ids(tape.draw().svg)
    for how in ({"open": [group["id"]]}, {"open": [f"{node}-{node}"]}, {"step": node}):
        svg = tape.draw(**how).svg
        assert f"n{node}" in ids(svg)
        assert len(ids(svg)) < 100
        assert_faithful(tape, svg)


def test_open_rounds_follow_one_another_from_left_to_right():
    svg = recurrent(200).draw(step=300).svg
    rounds = [rect_of(frame, frame[0]) for frame in elements(svg, "round")]
    assert len(rounds) == 3
    assert all(a[0] + a[2] < b[0] for a, b in itertools.pairwise(rounds))


def test_entries_that_name_nothing_open_nothing():
    tape = recurrent(200)
    assert tape.draw(open=[-1, 10**6, "9000-9001"]).svg == tape.draw().svg


def test_opening_everything_still_gives_a_picture():
    tape = recurrent(300)
    svg = tape.draw(open=range(len(tape.groups))).svg
    assert len(ids(svg) - {None}) == len(tape.nodes)
    assert_faithful(tape, svg)
