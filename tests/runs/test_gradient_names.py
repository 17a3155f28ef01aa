import pytest

from tapewalk.runs.gradient_names import NameHint, bare, hints


@pytest.mark.parametrize(
    "name",
    [
        "dx",
        "d_x",
        "del_x",
        "grad_x",
        "x_grad",
        "x_bar",
        "x_delta",
        "grads['x']",
        'grads["dx"]',
        "self.dx",
    ],
)
def test_the_usual_spellings_name_their_value(name):
    assert NameHint("x") in hints(name)


@pytest.mark.parametrize("name", ["dLdx", "dL_dx"])
def test_a_fraction_names_both_ends(name):
    assert hints(name)[0] == NameHint("x", top="L")


def test_an_index_stays_with_the_name():
    assert NameHint("hs[2]") in hints("self.dhs[2]")
    assert [bare(n) for n in ("self.W", "params['W']", "net.hs[2]")] == ["W", "W", "hs[2]"]


def test_some_names_do_not_say_whose_gradient_they_hold():
    assert all(NameHint("") in hints(name) for name in ("g", "delta", "grad", "upstream"))
    assert hints("loss") == hints("x") == ()
