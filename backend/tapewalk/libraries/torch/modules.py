"""`nn.Module`, and the modules that only hold others. Their parts are their attributes."""

from collections.abc import Iterator
from typing import Any, Final

from tapewalk.errors import TapewalkError
from tapewalk.language import attributes
from tapewalk.language.namespaces import torch_nn
from tapewalk.language.runtime import convert, text
from tapewalk.language.runtime.budget import Traversal
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.classes import OBJECT, Class, Instance, is_instance
from tapewalk.language.runtime.exceptions import raised
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.parameters import data_of, set_requires_grad
from tapewalk.language.runtime.subscripts import get_item
from tapewalk.language.runtime.tensor import Tensor
from tapewalk.language.runtime.values import Function, describe
from tapewalk.language.runtime.writes import write
from tapewalk.libraries.python import dict_
from tapewalk.libraries.torch.optimizers import clear_gradients

MODULE: Final = Class("Module", OBJECT, {"training": True})
torch_nn.add(Module=MODULE)


def module_class(name: str, base: Class = MODULE) -> Class:
    torch_nn.add(**{name: (cls := Class(name, base))})
    return cls


@MODULE.method("__call__", relays=True)
def _run(self: Instance, /, *args: Any, **kwargs: Any) -> Any:
    """A `forward` that is a `def` opens the group itself."""
    machine = current()
    site = machine.site
    forward = attributes.attribute(machine, site, self, "forward")
    if not machine.recorder.shown or type(getattr(forward, "function", forward)) is Function:
        return call(forward, *args, **kwargs)
    machine.recorder.place(site)
    group = machine.recorder.open("call", self.cls.name, site.span)
    try:
        return call(forward, *args, **kwargs)
    finally:
        machine.recorder.close(group)


@MODULE.method()
def forward(self: Instance, /, *args: Any, **kwargs: Any) -> None:
    message = f"The module `{self.cls.name[:80]}` has no method `forward`."
    raise raised("NotImplementedError", "type", message, "Check its spelling and its indentation.")


@MODULE.method()
def named_children(self: Instance) -> list[tuple[str, Instance]]:
    current().budget.items(len(self.attributes))
    return [(name, part) for name, part in self.attributes.items() if is_instance(part, MODULE)]


@MODULE.method()
def named_modules(self: Instance) -> list[tuple[str, Instance]]:
    walk, seen = Traversal(current().budget), set()

    def within(path: str, module: Instance, depth: int) -> Iterator[tuple[str, Instance]]:
        if id(module) not in seen:
            seen.add(id(module))
            walk.enter(len(path) // 8, depth)
            yield path, module
            for name, child in named_children(module):
                yield from within(_dotted(path, name), child, depth + 1)

    return list(within("", self, 0))


def _dotted(path: str, name: str) -> str:
    return f"{path}.{name[:80]}" if path else name[:80]


@MODULE.method()
def named_parameters(self: Instance) -> list[tuple[str, Tensor]]:
    """As in PyTorch, only an `nn.Parameter` counts, and not one in a plain list."""
    found: dict[int, tuple[str, Tensor]] = {}
    for path, module in named_modules(self):
        for name, part in module.attributes.items():
            if type(part) is Tensor and part.leaf and part.leaf.registered:
                found.setdefault(id(part), (_dotted(path, name), part))
    return list(found.values())


@MODULE.method()
def parameters(self: Instance) -> list[Tensor]:
    return [tensor for _, tensor in named_parameters(self)]


MODULE.method("children")(lambda self: [child for _, child in named_children(self)])
MODULE.method("modules")(lambda self: [module for _, module in named_modules(self)])
MODULE.method("to", "cpu", "double", "float")(lambda self, *targets, **settings: self)
MODULE.method("extra_repr")(lambda self: "")


@MODULE.method("add_module", "register_parameter", "register_buffer")
def add_module(self: Instance, name: Any, module: Any) -> None:
    attributes.set_attribute(self, name, module)


@MODULE.method()
def state_dict(self: Instance) -> dict[str, Tensor]:
    return {name: data_of(tensor) for name, tensor in named_parameters(self)}


@MODULE.method()
def load_state_dict(self: Instance, state_dict: Any) -> None:
    for name, tensor in named_parameters(self):
        write(tensor, get_item(current(), state_dict, name), tracked=False)


@MODULE.method()
def zero_grad(self: Instance, set_to_none: Any = True) -> None:
    clear_gradients(parameters(self), convert.truth(set_to_none))


@MODULE.method()
def requires_grad_(self: Instance, requires_grad: Any = True) -> Instance:
    for tensor in parameters(self):
        set_requires_grad(tensor, convert.truth(requires_grad))
    return self


@MODULE.method()
def train(self: Instance, mode: Any = True) -> Instance:
    for _, module in named_modules(self):
        module.attributes["training"] = convert.truth(mode)
    return self


MODULE.method("eval")(lambda self: train(self, False))


@MODULE.method()
def apply(self: Instance, fn: Any) -> Instance:
    for _, child in named_children(self):
        apply(child, fn)
    call(fn, self)
    return self


@MODULE.method("__repr__")
def _outline(self: Instance) -> str:
    lines = (f"\n({name}): {text.represent(child)}" for name, child in named_children(self))
    inside = text.joined(lines).replace("\n", "\n  ")
    settings = text.show(self.special("extra_repr"))
    return f"{self.cls.name}({settings}{inside}{inside[:1]})"


# Lists of modules or of parameters. Their attributes are named 0, 1, 2, …

_LIST: Final = Class("ModuleList", MODULE)
_SEQUENTIAL: Final = module_class("Sequential", _LIST)
module_class("ModuleList", _LIST)
module_class("ParameterList", _LIST)


@_LIST.method("__iter__")
def _parts(self: Instance) -> list[Any]:
    current().budget.items(len(parts := self.attributes.values()))
    return [part for part in parts if type(part) is Tensor or is_instance(part, MODULE)]


_LIST.method("__len__")(lambda self: len(_parts(self)))


@_LIST.method("__getitem__")
def _part(self: Instance, key: Any) -> Any:
    found = get_item(current(), _parts(self), key)
    if type(key) is not slice:
        return found
    return Instance(self.cls, {str(position): part for position, part in enumerate(found)})


@_LIST.method("__init__", "extend", "__iadd__")
def _extend(self: Instance, modules: Any = ()) -> Instance:
    for position, part in enumerate(convert.listed(modules), len(_parts(self))):
        if not (is_instance(part, MODULE) or (type(part) is Tensor and part.leaf)):
            message = f"nn.{self.cls.name[:80]} takes modules, and this is {describe(part)}."
            raise TapewalkError("type", message, "Write them with brackets: `nn.ReLU()`.")
        self.attributes[str(position)] = part
    return self


_LIST.method("append")(lambda self, module: _extend(self, [module]))


@_SEQUENTIAL.method("__init__")
def _in_sequence(self: Instance, *layers: Any) -> None:
    if len(layers) == 1 and type(layers[0]) is dict:
        _by_name(self, layers[0])
    else:
        _extend(self, layers)


@_SEQUENTIAL.method("forward", relays=True)
def _in_turn(self: Instance, input: Any) -> Any:
    for layer in _parts(self):
        input = call(layer, input)
    return input


_DICT: Final = module_class("ModuleDict")
_DICT.method("__getitem__")(lambda self, key: get_item(current(), dict(named_children(self)), key))
_DICT.method("__setitem__")(add_module)
_DICT.method("__iter__", "keys")(lambda self: [name for name, _ in named_children(self)])
_DICT.method("values")(lambda self: [child for _, child in named_children(self)])
_DICT.method("items")(named_children)


@_DICT.method("__init__", "update")
def _by_name(self: Instance, modules: Any = ()) -> None:
    for name, module in dict_(modules).items():
        add_module(self, name, module)
