"""The program in JAX."""

from typing import ClassVar

import numpy as np

from tapewalk.export.autograd_script import AutogradScript
from tapewalk.export.code import Code, call, indented
from tapewalk.export.functions import path_in_numpy
from tapewalk.export.jax_spellings import SPELLINGS
from tapewalk.export.numpy_script import as_float64
from tapewalk.export.script import OpUse

_WITH_RULE = '''def with_rule(function, rule, *inputs):
    """function(*inputs) as one operation, whose gradients are rule(g, result, *inputs)."""

    def forward(*inputs):
        result = function(*inputs)
        return result, (result, *inputs)

    def backward(saved, g):  # JAX's complex gradients are the conjugates of the rule's
        sent = zip(rule(g.conj(), *saved), saved[1:])
        return tuple(None if d is None else d.conj().astype(x.dtype) for d, x in sent)

    operation = jax.custom_vjp(function)
    operation.defvjp(forward, backward)
    return operation(*inputs)'''
_THROUGH_NUMPY = '''def through_numpy(function, *inputs, **options):
    """For an operation that JAX does not have in this form."""
    return jnp.asarray(function(*map(np.asarray, inputs), **options))'''


class JaxScript(AutogradScript):
    summary = "A value and its gradients, by JAX."
    library, module = "JAX", "jnp"
    modules = ("math", "np", "jax", "jnp")
    setup = 'jax.config.update("jax_enable_x64", True)'
    toolkit: ClassVar = {"with_rule": _WITH_RULE, "through_numpy": _THROUGH_NUMPY}
    reserved = tuple(toolkit)
    spellings = SPELLINGS

    def main(self) -> str:
        moving = [node for input in self.run.inputs.values() for node in input.reached]
        arguments = ", ".join(self.codes[node].text for node in moving)
        function, value, pull, found = map(
            self.identifiers.take, ("forward", "value", "pull_back", "gradients")
        )
        body = [*self.forward_lines(), f"return {self.codes[self.output]}"]
        lines = [*map(self.leaf_line, self.leaves()), "", f"def {function}({arguments}):"]
        lines += [indented(body), ""]
        if moving:
            seed = np.asarray(self.run.seed, self.records[self.output].value.dtype)
            start = self.value(seed).text + ".conj()" * np.iscomplexobj(seed)
            lines += [f"{value}, {pull} = jax.vjp({function}, {arguments})"]
            lines += [f"{found} = {pull}({start})"]
        else:
            lines += [f"{value} = {function}()"]
        if any(self.codes[node].kind == "c" for node in moving):
            lines += ["# JAX's complex gradients are the conjugates of PyTorch's and Tapewalk's."]
        places = {node: i for i, node in enumerate(moving)}
        table = self.gradient_table(
            lambda node: f"{found}[{places[node]}]" + ".conj()" * (self.codes[node].kind == "c")
        )
        lines.append(f"return {value}, {table}")
        return self.with_toolkit(f"def value_and_grads():\n{indented(lines)}")

    def inexact(self, arg: Code) -> Code:
        return as_float64("jnp", arg)

    def detached(self, arg: Code) -> str:
        return f"jax.lax.stop_gradient({arg})"

    def spelling_of(self, use: OpUse) -> str | None:
        if use.op.symbol or use.is_empty:
            return None
        if use.op.name not in self.spellings and (path := path_in_numpy(use.op)):
            return call(f"jnp.{path}", *use.args, **self.keywords(use.params))
        return super().spelling_of(use)
