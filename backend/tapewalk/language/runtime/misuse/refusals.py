"""The note `would_raise`: the real library stops here. It quotes what students search for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tapewalk.errors import TapewalkError
from tapewalk.language.runtime.exceptions import raised
from tapewalk.language.runtime.tensor import FLOAT, NUMPY, TORCH, Tensor
from tapewalk.schema.common import Note, Span

if TYPE_CHECKING:
    from tapewalk.language.runtime.machine import Machine
    from tapewalk.language.runtime.misuse.cuts import Cut


def would_raise(
    machine: Machine, quote: str, why: str, span: Span | None = None, library: str = "PyTorch"
) -> None:
    if machine.objects.trying and "NoneType" not in quote:
        kind = "TypeError" if library == "JAX" else "RuntimeError"
        raise raised(kind, "math", quote, why)
    line = machine.site.span["line"]
    machine.note("would_raise", f"{library} stops on line {line} with “{quote}”. {why}", span)


def called(tensor: Tensor, otherwise: str = "this tensor") -> str:
    return f"`{tensor.name[:80]}`" if tensor.name else otherwise


def is_tracked(machine: Machine, value: Any) -> bool:
    """Whether it requires grad in PyTorch, where only a mark makes an input."""
    is_tensor = type(value) is Tensor and value.library is TORCH
    return is_tensor and value.requires_grad and machine.survey.has_marks


def check_loss(machine: Machine, loss: Tensor, seeded: bool, cut: Cut | None) -> None:
    if not is_tracked(machine, loss):
        why = "It comes from no marked tensor. Make each parameter with `requires_grad=True`."
        if cut:
            why = f"{cut.by} on line {cut.span['line']} cuts it off from the parameters. {cut.cure}"
        quote = "element 0 of tensors does not require grad and does not have a grad_fn"
        would_raise(machine, quote, f"No graph leads to {called(loss, 'this loss')}. {why}")
    elif not seeded and loss.value.size != 1:
        why = (
            f"A backward pass starts from one number, and {called(loss)} has the shape "
            f"{loss.value.shape}. Take its `.sum()` or `.mean()` first, or pass a gradient."
        )
        would_raise(machine, "grad can be implicitly created only for scalar outputs", why)


def check_mark(machine: Machine, tensor: Tensor) -> None:
    if tensor.library is TORCH and tensor.kind is not FLOAT:
        quote = "Only Tensors of floating point and complex dtype can require gradients"
        would_raise(
            machine, quote, "These numbers are whole. Write `2.0` for `2`, or use `.float()`."
        )


def leaf_changed(machine: Machine, leaf: Tensor, through_view: bool) -> None:
    quote = "a leaf Variable that requires grad is being used in an in-place operation"
    why = f"Put this change of {called(leaf, 'a parameter')} under `with torch.no_grad():`."
    would_raise(machine, f"a view of {quote}" if through_view else quote, why)


def fits_in_place(machine: Machine, old: Tensor, new: Tensor) -> bool:
    """Whether `old += …` can store `new`. If not, the name goes to `new` and `old` stays."""
    shapes, in_torch = (old.value.shape, new.value.shape), old.library is TORCH
    if old.library >= NUMPY and shapes[0] != shapes[1]:
        quote = "doesn't match the broadcast shape"
        why = (
            f"An array of shape {shapes[0]} cannot hold a result of shape {shapes[1]}. "
            "If this is an update, sum the gradient over the axes that were broadcast."
        )
    elif (
        old.library >= NUMPY and old.kind < new.kind is FLOAT and not machine.misuse.kept_fractions
    ):
        quote = "can't be cast to the desired output type" if in_torch else "Cannot cast ufunc"
        why = "This array was made of whole numbers, and cannot hold fractions. Make it with `1.0`."
    else:
        return bool(shapes[0] == shapes[1])
    would_raise(machine, quote, why, library="PyTorch" if in_torch else "NumPy")
    return False


def given_to_numpy(machine: Machine) -> None:
    if not machine.autograd.no_grad:
        why = (
            "NumPy cannot keep a graph. To compute the loss, use `torch` functions and tensors. "
            "To look at the numbers, write `.detach().numpy()`."
        )
        would_raise(machine, "Can't call numpy() on Tensor that requires grad", why)


def jax_array_changed(machine: Machine) -> None:
    quote = "JAX arrays are immutable and do not support in-place item assignment"
    would_raise(machine, quote, "Write `x = x.at[i].set(v)`.", library="JAX")


def not_leaf(machine: Machine, tensor: Tensor) -> None:
    node, origins = machine.recorder.node_of(tensor.value), machine.recorder.origins
    span = origins[node].span if node is not None and node < len(origins) else None
    name, where = called(tensor), f"line {span['line']}" if span else "an operation"
    machine.note(
        "not_leaf",
        f"`.grad` is None, because {name} is not a leaf: {where} computes it from a tracked "
        "tensor, and PyTorch keeps only the gradients of leaves. If it is a parameter, compute "
        "first and then call `.requires_grad_()`, and update it in place under `torch.no_grad()`. "
        "Otherwise call `.retain_grad()` on it before `.backward()`.",
    )


def computes_with_none(machine: Machine, tensor: Tensor) -> None:
    why = (
        f"No gradient has reached {called(tensor)}, so its `.grad` is None. Zeros stand in for it "
        "here. Use it in the loss, or test `.grad is not None` first."
    )
    would_raise(machine, "'NoneType' object", why)


def explained(error: TapewalkError, notes: list[Note]) -> TapewalkError:
    """A program that stumbles over a None is told why a `.grad` was None."""
    if "None" in error.message:
        causes = (note["message"] for note in notes if note["code"] in ("would_raise", "not_leaf"))
        error.hint = next(causes, error.hint)
    return error
