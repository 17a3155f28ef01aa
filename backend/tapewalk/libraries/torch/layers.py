"""The simple modules of `torch.nn`, and `nn.init`."""

import math
from collections.abc import Callable
from typing import Any, Final

import numpy as np

from tapewalk.engine.values import Value
from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import torch, torch_functional, torch_nn
from tapewalk.language.runtime import convert, objects, parameters, text
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.classes import Instance
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.tensor import FLOAT, TORCH
from tapewalk.language.runtime.values import Builtin
from tapewalk.language.runtime.writes import write
from tapewalk.libraries.defining import converting, define, xp
from tapewalk.libraries.torch import sampling, tensors
from tapewalk.libraries.torch.modules import module_class
from tapewalk.ops.arguments import Array, Whole, whole, wholes

Settings = dict[str, Any]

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


def _layer(name: str, function: str, *taken: str) -> Callable[[Callable[..., Settings]], None]:
    """Makes `nn.<name>` from a def that gives its attributes. `forward` passes those that are
    `taken` on to `function`, or with none named all those that it was made with."""
    cls = module_class(name)

    @cls.method(relays=True)
    def forward(self: Instance, *data: Any) -> Any:
        keys = taken or self.attributes[" settings"]
        settings = {key: objects.find(self, key) for key in keys} if keys else {}
        return call(torch_functional.find(function), *data, **settings)

    @cls.method()
    def extra_repr(self: Instance) -> str:
        pairs = ((key, self.attributes[key]) for key in self.attributes[" settings"])
        shown = {key: value is not None if key == "bias" else value for key, value in pairs}
        shown.pop("weight", None)
        return ", ".join(f"{key}={text.represent(value)}" for key, value in shown.items())

    def register(make: Callable[..., Settings]) -> None:
        maker = Builtin(name, make)

        @cls.method("__init__")
        def start(self: Instance, /, *args: Any, **kwargs: Any) -> None:
            settings = call(maker, *args, **kwargs)
            self.attributes.update({**settings, " settings": tuple(settings)})

    return register


def _plain(name: str, function: str, *positional: str) -> None:
    @_layer(name, function)
    def make(*args: Any, **settings: Any) -> Settings:
        if len(args) > len(positional):
            message = f"`nn.{name}` makes a function, which is then called on the data."
            raise TapewalkError("type", message, f"Write `nn.{name}()(…)`, or `F.{function}(…)`.")
        return dict(zip(positional, args, strict=False)) | settings


for _name, _words in _PLAIN.items():
    _plain(_name, *_words.split())

_layer("Flatten", "flatten")(
    lambda start_dim=1, end_dim=-1: {"start_dim": start_dim, "end_dim": end_dim}
)
_layer("Dropout", "dropout", "p", "training", "inplace")(
    lambda p=0.5, inplace=False: {"p": p, "inplace": inplace}
)


# Modules with parameters, which start as PyTorch's do


def _parameters(**values: Value) -> Settings:
    found: Settings = dict.fromkeys(values)
    for name, value in values.items():
        if value is not None:
            found[name] = tensors.parameter(value)
            found[name].name = name
    return found


def _drawn(name: str, lengths: Any, bias: bool) -> Settings:
    shape = convert.shape(name, lengths)
    bound = 1 / math.sqrt(math.prod(shape[1:]) or 1)
    weight = sampling.uniform(-bound, bound, shape)
    return _parameters(
        weight=weight, bias=sampling.uniform(-bound, bound, shape[:1]) if bias else None
    )


@_layer("Linear", "linear", "weight", "bias")
@converting
def _linear(in_features: Whole, out_features: Whole, bias: bool = True) -> Settings:
    weights = _drawn("Linear", (out_features, in_features), bias)
    return {"in_features": in_features, "out_features": out_features, **weights}


def _convolution(name: str, axes: int) -> None:
    @_layer(name, name.lower())
    @converting
    def make(
        in_channels: Whole,
        out_channels: Whole,
        kernel_size: Whole,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: Whole = 1,
        bias: bool = True,
    ) -> Settings:
        window = (wholes(name, "kernel_size", kernel_size) * axes)[:axes]
        shape = (out_channels, in_channels // whole(name, "groups", groups, least=1), *window)
        sliding = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
        return _drawn(name, shape, bias) | sliding


_convolution("Conv1d", 1)
_convolution("Conv2d", 2)


@_layer("Embedding", "embedding")
@converting
def _embedding(num_embeddings: Whole, embedding_dim: Whole) -> Settings:
    return _parameters(weight=sampling.randn(num_embeddings, embedding_dim))


@_layer("LayerNorm", "layer_norm")
@converting
def _layer_norm(normalized_shape: Whole, eps: Any = 1e-5) -> Settings:
    shape = convert.shape("LayerNorm", normalized_shape)
    weights = _parameters(weight=np.ones(shape), bias=np.zeros(shape))
    return {"normalized_shape": shape, "eps": eps, **weights}


_BATCH_NORM: Final = module_class("BatchNorm1d")


@_BATCH_NORM.method("__init__")
def _start_batch_norm(
    self: Instance, num_features: Any, eps: Any = 1e-5, momentum: Any = 0.1
) -> None:
    shape = convert.shape("BatchNorm1d", num_features)
    self.attributes.update(
        _parameters(weight=np.ones(shape), bias=np.zeros(shape)),
        running_mean=call(torch.find("zeros"), shape),
        running_var=call(torch.find("ones"), shape),
        num_features=shape[0],
        eps=convert.number(eps),
        momentum=momentum,
        num_batches_tracked=0,
    )


@_BATCH_NORM.method("forward")
def _batch_norm(self: Instance, input: Any) -> Any:
    own, shape = self.attributes, convert.shape_of(input)
    if len(shape) not in (2, 3) or shape[1] != own["num_features"]:
        message = f"This BatchNorm1d takes a batch of {own['num_features']} features, not {shape}."
        raise TapewalkError("shape", message)
    axes, count = (0, 2)[: len(shape) - 1], math.prod(shape) // shape[1]
    running = own["running_mean"], own["running_var"]
    if is_training := convert.truth(objects.find(self, "training")):
        if count < 2:
            message = "BatchNorm1d: Expected more than 1 value per channel when training."
            raise TapewalkError("shape", message, "Use a larger batch, or call `.eval()` first.")
        own["num_batches_tracked"] = batches = convert.count(own["num_batches_tracked"]) + 1
        share = 1 / batches if own["momentum"] is None else convert.number(own["momentum"])
        x = convert.plain(input)
        for kept, now in zip(running, (x.mean(axes), x.var(axes, ddof=1)), strict=True):
            write(kept, (1 - share) * convert.plain(kept) + share * now, tracked=False)
    given = () if is_training else running
    return call(_NORMALIZED, input, own["weight"], own["bias"], own["eps"], *given)


@converting
def _normalized(x: Array, weight: Array, bias: Array, eps: float, *statistics: Array) -> Value:
    """By the batch's own mean and variance, unless others are given."""
    axes = (0, 2)[: x.ndim - 1]
    by_feature = weight, bias, *(statistics or (xp.mean(x, axes), xp.var(x, axes)))
    weight, bias, mean, var = (xp.reshape(v, (-1, 1)) if x.ndim == 3 else v for v in by_feature)
    return (x - mean) / xp.sqrt(var + eps) * weight + bias


_NORMALIZED: Final = Builtin("batch_norm", _normalized).under(TORCH)


# nn.init

_init = torch_nn.child("init")


def _filled(tensor: Any, value: Value) -> Any:
    """A parameter that still waits for its name starts with these numbers."""
    new = np.full(parameters.require_tensor(tensor, "data").value.shape, value)
    if tensor.leaf in current().leaves.waiting and not tensor.view:
        tensor.value, tensor.kind = new, FLOAT
    else:
        write(tensor, new, tracked=False)
    return tensor


@define(_init, names="constant_")
def _constant(tensor: Any, val: float) -> Any:
    return _filled(tensor, val)


@define(_init, names="normal_")
def _normal(tensor: Any, mean: float = 0.0, std: float = 1.0) -> Any:
    return _filled(tensor, sampling.normal(mean, std, tensor.value.shape))


@define(_init, names="uniform_")
def _uniform(tensor: Any, a: float = 0.0, b: float = 1.0) -> Any:
    return _filled(tensor, sampling.uniform(a, b, tensor.value.shape))


def _xavier_std(tensor: Any, gain: float) -> float:
    outputs, inputs, *window = tensor.value.shape
    return gain * math.sqrt(2 / ((inputs + outputs) * math.prod(window)))


@define(_init, names="xavier_normal_")
def _xavier_normal(tensor: Any, gain: float = 1.0) -> Any:
    return _normal(tensor, 0.0, _xavier_std(tensor, gain))


@define(_init, names="xavier_uniform_")
def _xavier_uniform(tensor: Any, gain: float = 1.0) -> Any:
    bound = math.sqrt(3) * _xavier_std(tensor, gain)
    return _uniform(tensor, -bound, bound)


@define(_init, names="kaiming_normal_")
def _kaiming_normal(
    tensor: Any, a: float = 0.0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Any:
    return _normal(tensor, 0.0, _kaiming_std(tensor, a, mode, nonlinearity))


@define(_init, names="kaiming_uniform_")
def _kaiming_uniform(
    tensor: Any, a: float = 0.0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Any:
    bound = math.sqrt(3) * _kaiming_std(tensor, a, mode, nonlinearity)
    return _uniform(tensor, -bound, bound)


def _kaiming_std(tensor: Any, slope: float, mode: str, nonlinearity: str) -> float:
    outputs, inputs, *window = tensor.value.shape
    gains = {"leaky_relu": 2 / (1 + slope**2), "relu": 2, "tanh": 25 / 9, "linear": 1, "sigmoid": 1}
    fan = {"fan_in": inputs, "fan_out": outputs}[mode] * math.prod(window)
    return math.sqrt(gains[nonlinearity] / fan)


_init.define("zeros_")(lambda tensor: _filled(tensor, 0.0))
_init.define("ones_")(lambda tensor: _filled(tensor, 1.0))
for _name in set(_init.members):  # the older spellings, which PyTorch still takes
    _init.borrowed[_name.removesuffix("_")] = _init, _name
