"""The replies of `jacobian` and `hessian`."""

from typing_extensions import TypedDict

from tapewalk.schema.common import Note, Numbers, Output
from tapewalk.schema.trace import Passes


class MatrixReply(TypedDict):
    output: Output
    shapes: dict[str, list[int]]
    """The shape of each differentiated input."""
    passes: Passes
    notes: list[Note]


class JacobianReply(MatrixReply):
    jacobian: dict[str, Numbers]
    """For each input, an array of shape output + input."""


class HessianReply(MatrixReply):
    hessian: dict[str, dict[str, Numbers]]
    """`hessian[a][b]` is the derivative of a's gradient with respect to b, of shape a + b."""
