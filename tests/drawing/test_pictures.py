import numpy as np
import pytest

from tapewalk.drawing.pictures import mosaic_of, picture_of


def pictured(array):
    array = np.asarray(array) * 1.0
    return picture_of(array, mosaic_of(array.shape))


def test_a_letter_gives_each_cells_sign_and_size():
    cells, sentence = pictured([[8, -4, 0], [1e-9, 0, -1]])
    assert cells == "hD. a.A"
    assert sentence == "2×3 numbers from −4 to 8, with norm 9; 33% are 0."


def test_what_is_not_finite_is_marked_and_sets_no_scale():
    assert pictured([np.nan, 2, -np.inf, 1]).cells == "!h!d"


def test_leading_axes_become_tiles():
    array = np.zeros((2, 2, 2, 2))
    array[0, 1], array[1, 0, 0] = 1, -1
    assert pictured(array).cells.split() == ["...hh", "...hh", ".....", "HH...", "....."]


def test_squares_give_way_to_a_heat_map():
    assert [mosaic_of((n, n)).has_squares for n in (4, 8, 9, 500)] == [True, True, False, False]


@pytest.mark.parametrize(
    "shape",
    [(5000,), (300, 300), (3, 900), (900, 1), (7, 40, 40), (500, 3, 3), (9, 9, 9, 9), (2,) * 9],
)
def test_the_last_element_of_a_large_array_is_in_its_small_picture(shape):
    array = np.zeros(shape)
    array.flat[-1] = -1
    mosaic, rows = mosaic_of(shape), pictured(array).cells.split()
    assert "".join(rows).replace(".", "") == "H"
    assert "H" in rows[-1]
    assert len(rows) * mosaic.cell[1] <= mosaic.height + 0.01 <= 62
    assert len(rows[0]) * mosaic.cell[0] <= mosaic.width + 0.01 <= 83
