import pytest

from tests.asking import traced


@pytest.mark.parametrize(
    ("program", "shown"),
    [
        ("h = 0.5\nfor t in range(2):\n    h = sin(h)", ["h₀", "h₁", "h₂"]),
        ("x = 0.5\nh = x\nfor t in range(2):\n    h = sin(h)", ["x", "h₁", "h₂"]),
        ("x = 0.5\ny = sin(x)\ny = sin(y)", ["x", "y", "y₂"]),
    ],
)
def test_a_reassigned_name_reads_as_time_steps(program, shown):
    assert [node.get("title", node["name"]) for node in traced(program)["nodes"]] == shown
