"""A program file means the same however it was saved."""

import pytest

from tapewalk.errors import TapewalkError
from tapewalk.language.reader import decode
from tests.language.running import ran

TEXT = (
    '# café\nθ = 2\ndef f(x):\n    """Two\n    lines."""\n    return x * \\\n        x\ny = f(θ)\n'
)


@pytest.mark.parametrize(
    "saved",
    [
        TEXT,
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "\r\n", 3),
        TEXT.replace("\n", " \n"),
        TEXT.rstrip(),
        "\n\n" + TEXT + "\n  \n\n",
    ],
)
def test_gives_the_same_gradient(saved):
    assert ran(decode(saved.encode())).gradients == {"θ": 4}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("text", ["# café\nx = 2", "x = 2\ny = x × x"])
def test_another_encoding_is_named_as_the_cause(encoding, text):
    with pytest.raises(TapewalkError, match="not UTF-8"):
        decode(text.encode(encoding))


def test_utf_16_of_plain_letters_is_named_too():
    with pytest.raises(TapewalkError, match="not UTF-8"):
        decode("x = 2".encode("utf-16-le"))
