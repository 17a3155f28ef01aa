"""The simple modules of `torch.nn`, and `nn.init`."""

import math
from collections.abc import Callable
from typing import Any, Final

import numpy as np

from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import torch, torch_functional, torch_nn
from tapewalk.language.runtime import convert, parameters
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.parameters import data_of
from tapewalk.language.runtime.subscripts import get_item
from tapewalk.language.runtime.tensor import TORCH, Tensor
from tapewalk.language.runtime.values import Builtin, LibraryObject, describe
from tapewalk.language.runtime.writes import write
from tapewalk.libraries.defining import define, record
from tapewalk.libraries.torch import tensors
from tapewalk.libraries.torch.optimizers import clear_gradients
from tapewalk.ops.arguments import Whole, whole, wholes

_WEIGHTS: Final = ("weight", "bias")


def _module(name: str, forward: Callable[..., Any], **members: Any) -> LibraryObject:
    def named_parameters() -> list[tuple[str, Tensor]]:
        return [
            (path + key, layer.members[key])
            for path, layer in _within(module)
            for key in _WEIGHTS
            if layer.members.get(key) is not None
        ]

    def parameters() -> list[Tensor]:
        return list({id(tensor): tensor for _, tensor in named_parameters()}.values())

    def state_dict() -> dict[str, Tensor]:
        return {name: data_of(tensor) for name, tensor in named_parameters()}

    def zero_grad(set_to_none: bool = True) -> None:
        clear_gradients(parameters(), set_to_none)

    def train(mode: bool = True) -> LibraryObject:
        for _, layer in _within(module):
            layer.members["training"] = mode
        return module

    def eval() -> LibraryObject:
        return train(False)

    def to(*targets: Any) -> LibraryObject:
        return module

    def double() -> LibraryObject:
        return module

    methods = named_parameters, parameters, state_dict, zero_grad, train, eval, to, double
    module = record(f"the module `nn.{name}`", *methods, training=True, **members)
    module.call = module.members["forward"] = Builtin(name, forward)
    module.settable = [key for key in _WEIGHTS if key in members]
    return module


def _within(module: LibraryObject) -> list[tuple[str, LibraryObject]]:
    """The module and all those inside it, each with the start of its parameters' names."""
    found = [("", module)]
    for path, layer in found:
        current().budget.step(len(path) + 1)
        found += [(f"{path}{i}.", inner) for i, inner in enumerate(layer.items or ())]
    return sorted(found, key=lambda entry: [int(i) for i in entry[0].split(".")[:-1]])


@define(torch_nn, names="Sequential")
def sequential(*layers: Any) -> LibraryObject:
    for layer in layers:
        if not isinstance(layer, LibraryObject) or "training" not in layer.members:
            message = f"nn.Sequential takes modules, and this is {describe(layer)}."
            raise TapewalkError("type", message, "Write them with brackets: `nn.ReLU()`.")

    def forward(input: Any) -> Any:
        for layer in layers:
            input = call(layer, input)
        return input

    module = _module("Sequential", forward)
    module.items = layers
    module.subscript = lambda key: get_item(current(), layers, key)
    return module


# Modules with no parameters of their own: the function, and the settings that may be positional.

_PLAIN: Final = {
    "ReLU": "relu inplace",
    "ReLU6": "relu6",
    "LeakyReLU": "leaky_relu negative_slope inplace",
    "ELU": "elu alpha",
    "SELU": "selu",
    "GELU": "gelu approximate",
    "SiLU": "silu",
    "Mish": "mish",
    "Sigmoid": "sigmoid",
    "LogSigmoid": "logsigmoid",
    "Tanh": "tanh",
    "Softplus": "softplus beta threshold",
    "Softmax": "softmax dim",
    "LogSoftmax": "log_softmax dim",
    "Identity": "clone",
    "MaxPool2d": "max_pool2d kernel_size stride padding dilation",
    "AvgPool2d": "avg_pool2d kernel_size stride padding",
    "MSELoss": "mse_loss",
    "L1Loss": "l1_loss",
    "HuberLoss": "huber_loss reduction delta",
    "SmoothL1Loss": "smooth_l1_loss",
    "CrossEntropyLoss": "cross_entropy weight",
    "NLLLoss": "nll_loss weight",
    "BCELoss": "binary_cross_entropy weight",
    "BCEWithLogitsLoss": "binary_cross_entropy_with_logits weight",
    "KLDivLoss": "kl_div",
}


def _plain(name: str, function: str, *positional: str) -> None:
    @torch_nn.define(name)
    def make(*args: Any, **settings: Any) -> LibraryObject:
        if len(args) > len(positional):
            message = f"`nn.{name}` makes a function, which is then called on the data."
            raise TapewalkError("type", message, f"Write `nn.{name}()(…)`, or `F.{function}(…)`.")
        settings |= dict(zip(positional, args, strict=False))

        def forward(*data: Any) -> Any:
            return call(torch_functional.find(function), *data, **settings)

        return _module(name, forward)


for _name, _words in _PLAIN.items():
    _plain(_name, *_words.split())


@define(torch_nn, names="Flatten")
def flatten(start_dim: Whole = 1, end_dim: Whole = -1) -> LibraryObject:
    return _module("Flatten", lambda input: call(torch.find("flatten"), input, start_dim, end_dim))


@define(torch_nn, names="Dropout")
def dropout(p: float = 0.5, inplace: bool = False) -> LibraryObject:
    def forward(input: Any) -> Any:
        return call(
            torch_functional.find("dropout"), input, p, module.members["training"], inplace=inplace
        )

    module = _module("Dropout", forward)
    return module


# Modules with parameters, which start as PyTorch's do


def _weighted(
    name: str, function: str, weights: dict[str, Value], **settings: Any
) -> LibraryObject:
    def forward(input: Any) -> Any:
        present = {key: module.members[key] for key in weights}
        return call(torch_functional.find(function), input, **present, **settings)

    leaves = {key: _parameter(key, value) for key, value in weights.items()}
    module = _module(name, forward, **leaves)
    return module


def _parameter(name: str, value: Value) -> Tensor | None:
    if value is None:
        return None
    tensor = parameters.new_leaf(value, True, library=TORCH)
    tensor.name = name
    return tensor


def _drawn(name: str, lengths: Any, bias: bool) -> dict[str, Value]:
    shape = convert.shape(name, lengths)
    bound = 1 / math.sqrt(math.prod(shape[1:]) or 1)
    weight = tensors.uniform(-bound, bound, shape)
    return {"weight": weight, "bias": tensors.uniform(-bound, bound, shape[:1]) if bias else None}


@define(torch_nn, names="Linear")
def linear(in_features: Whole, out_features: Whole, bias: bool = True) -> LibraryObject:
    module = _weighted("Linear", "linear", _drawn("Linear", (out_features, in_features), bias))
    module.members.update(in_features=in_features, out_features=out_features)
    return module


def _convolution(name: str, axes: int) -> None:
    @define(torch_nn, names=name)
    def make(
        in_channels: Whole,
        out_channels: Whole,
        kernel_size: Whole,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: Whole = 1,
        bias: bool = True,
    ) -> LibraryObject:
        window = (wholes(name, "kernel_size", kernel_size) * axes)[:axes]
        shape = (out_channels, in_channels // whole(name, "groups", groups, least=1), *window)
        sliding = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
        return _weighted(name, name.lower(), _drawn(name, shape, bias), **sliding)


_convolution("Conv1d", 1)
_convolution("Conv2d", 2)


@define(torch_nn, names="Embedding")
def embedding(num_embeddings: Whole, embedding_dim: Whole) -> LibraryObject:
    weight = tensors.randn(num_embeddings, embedding_dim)
    return _weighted("Embedding", "embedding", {"weight": weight})


@define(torch_nn, names="LayerNorm")
def layer_norm(normalized_shape: Whole, eps: Any = 1e-5) -> LibraryObject:
    shape = convert.shape("LayerNorm", normalized_shape)
    weights = {"weight": np.ones(shape), "bias": np.zeros(shape)}
    return _weighted("LayerNorm", "layer_norm", weights, normalized_shape=shape, eps=eps)


# nn.init

_init = torch_nn.child("init")


def _filled(tensor: Any, value: Value) -> Any:
    new = np.full(convert.shape_of(tensor), value)
    write(parameters.require_tensor(tensor, "data"), new, tracked=False)
    return tensor


@define(_init, names="constant_")
def _constant(tensor: Any, val: float) -> Any:
    return _filled(tensor, val)


@define(_init, names="normal_")
def _normal(tensor: Any, mean: float = 0.0, std: float = 1.0) -> Any:
    return _filled(tensor, tensors.normal_like(tensor, mean, std))


@define(_init, names="uniform_")
def _uniform(tensor: Any, a: float = 0.0, b: float = 1.0) -> Any:
    return _filled(tensor, tensors.uniform_like(tensor, a, b))


def _xavier_std(tensor: Any, gain: float) -> float:
    outputs, inputs, *window = convert.shape_of(tensor)
    return gain * math.sqrt(2 / ((inputs + outputs) * math.prod(window)))


@define(_init, names="xavier_normal_")
def _xavier_normal(tensor: Any, gain: float = 1.0) -> Any:
    return _normal(tensor, 0.0, _xavier_std(tensor, gain))


@define(_init, names="xavier_uniform_")
def _xavier_uniform(tensor: Any, gain: float = 1.0) -> Any:
    bound = math.sqrt(3) * _xavier_std(tensor, gain)
    return _uniform(tensor, -bound, bound)


_init.define("zeros_")(lambda tensor: _filled(tensor, 0.0))
_init.define("ones_")(lambda tensor: _filled(tensor, 1.0))
