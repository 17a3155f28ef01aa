"""The program in PyTorch."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from tapewalk.engine.op import Op
from tapewalk.export.autograd_script import AutogradScript
from tapewalk.export.code import Code, call, indented
from tapewalk.export.literals import number_text
from tapewalk.export.script import OpUse
from tapewalk.export.torch_spellings import SPELLINGS

_WITH_RULE = '''def with_rule(function, rule, *inputs):
    """function(*inputs) as one operation, whose gradients are rule(g, result, *inputs)."""

    class Operation(torch.autograd.Function):
        @staticmethod
        def forward(ctx, *inputs):
            result = function(*inputs).clone()
            ctx.save_for_backward(result, *inputs)
            return result

        @staticmethod
        def backward(ctx, g):
            return tuple(rule(g, *ctx.saved_tensors))

    return Operation.apply(*inputs)'''
_THROUGH_NUMPY = '''def through_numpy(function, *inputs, **options):
    """For an operation that PyTorch does not have in this form."""
    arrays = [x.numpy(force=True) for x in inputs]
    return torch.from_numpy(np.array(function(*arrays, **options)))'''
_ASSIGNED = """def assigned(x, key, value):
    x = x.clone()
    x[key] = value
    return x"""


class TorchScript(AutogradScript):
    summary = "A value and its gradients, by PyTorch."
    library, module, maker = "PyTorch", "torch", "tensor"
    modules = ("math", "np", "torch", "functional")
    setup = "torch.set_default_dtype(torch.float64)"
    toolkit: ClassVar = {
        "with_rule": _WITH_RULE,
        "through_numpy": _THROUGH_NUMPY,
        "assigned": _ASSIGNED,
    }
    reserved = tuple(toolkit)
    spellings = SPELLINGS

    def main(self) -> str:
        output, seed = self.codes[self.output], self.run.seed
        lines = [
            self.leaf_line(node, ".requires_grad_()" * self.records[node].requires_grad)
            for node in self.leaves()
        ]
        lines += ["", *self.forward_lines(), ""]
        if self.records[self.output].requires_grad:
            if output.kind == "c":
                seed = np.asarray(seed, complex)
            is_one = output.kind == "f" and not seed.shape and seed == 1
            lines.append(f"{output}.backward({'' if is_one else self.value(seed)})")
        table = self.gradient_table(lambda node: f"{self.codes[node]}.grad")
        lines.append(f"return {output}.detach(), {table}")
        return self.with_toolkit(f"def value_and_grads():\n{indented(lines)}")

    def takes_numbers(self, op: Op) -> bool:
        return False

    def inexact(self, arg: Code) -> Code:
        if arg.number is None:
            return Code(f"{arg.atom}.double()", arg.shape, "f")
        kind = "c" if isinstance(arg.number, complex) else "f"
        return Code(call("torch.tensor", number_text(arg.number)), (), kind, number=arg.number)

    def detached(self, arg: Code) -> str:
        return f"{arg.atom}.detach()"

    def code_of(self, use: OpUse) -> Code:
        if use.kind == "c" and len(use.args) > 1 and not use.is_elementwise:
            use = replace(use, args=list(map(self._as_complex, use.args)))
        return super().code_of(use)

    def spelling_of(self, use: OpUse) -> str | None:
        is_empty = use.is_empty or use.params.get("axis") == ()  # PyTorch reads () as every axis
        return None if is_empty and not use.op.symbol else super().spelling_of(use)

    def _as_complex(self, arg: Code) -> Code:
        """Only PyTorch's elementwise operations mix real and complex inputs."""
        arg = self.as_value(arg)
        return arg if arg.kind == "c" else Code(f"{arg.atom}.cdouble()", arg.shape, "c")
