"""One way to build and call each layer and loss of `torch.nn`."""

import torch
from torch import nn


def real(*shape):
    return torch.randn(shape, requires_grad=True)


def probabilities(*shape):
    return torch.rand(shape).clamp(0.05, 0.95).requires_grad_()


def classes(*shape):
    return torch.randint(4, shape)


def signs(*shape):
    return torch.randn(shape).sign()


def image(axes):
    return real(2, 4, *[6] * axes)


def unpooled(axes):
    pooled, places = getattr(nn, f"MaxPool{axes}d")(2, return_indices=True)(image(axes).detach())
    return pooled.requires_grad_(), places


def encoder_layer():
    return nn.TransformerEncoderLayer(4, 2, 8)


def decoder_layer():
    return nn.TransformerDecoderLayer(4, 2, 8)


def rows():
    return [real(3, 4)]


def two_rows():
    return [real(3, 4), real(3, 4)]


def sequences(count):
    return lambda: [real(3, 2, 4) for _ in range(count)]


# name: (the constructor's arguments, a function that makes the inputs)
SAMPLES = {
    **dict.fromkeys(
        [
            "CELU",
            "ELU",
            "GELU",
            "GLU",
            "Hardshrink",
            "Hardsigmoid",
            "Hardswish",
            "Hardtanh",
            "LeakyReLU",
            "LogSigmoid",
            "Mish",
            "PReLU",
            "RReLU",
            "ReLU",
            "ReLU6",
            "SELU",
            "SiLU",
            "Sigmoid",
            "Softplus",
            "Softshrink",
            "Softsign",
            "Tanh",
            "Tanhshrink",
            "Identity",
            "Dropout",
            "AlphaDropout",
        ],
        ((), lambda: [(3 * torch.randn(3, 4)).requires_grad_()]),
    ),
    **dict.fromkeys(["Softmax", "LogSoftmax", "Softmin"], ((1,), rows)),
    **dict.fromkeys(["LayerNorm", "RMSNorm"], ((4,), rows)),
    **dict.fromkeys(["Flatten", "Softmax2d", "FeatureAlphaDropout"], ((), lambda: [image(2)])),
    **dict.fromkeys(
        [
            "PixelShuffle",
            "PixelUnshuffle",
            "ChannelShuffle",
            "LocalResponseNorm",
            "CrossMapLRN2d",
            "Unfold",
        ],
        ((2,), lambda: [image(2)]),
    ),
    **dict.fromkeys(
        ["Upsample", "UpsamplingBilinear2d", "UpsamplingNearest2d"], ((9,), lambda: [image(2)])
    ),
    **dict.fromkeys(["RNN", "GRU", "LSTM"], ((4, 3, 2), sequences(1))),
    **dict.fromkeys(["RNNCell", "GRUCell", "LSTMCell", "Linear"], ((4, 3), rows)),
    **dict.fromkeys(["Embedding", "EmbeddingBag"], ((4, 3), lambda: [classes(2, 5)])),
    **dict.fromkeys(
        ["L1Loss", "MSELoss", "HuberLoss", "SmoothL1Loss", "CosineSimilarity", "PairwiseDistance"],
        ((), two_rows),
    ),
    **dict.fromkeys(
        ["BCEWithLogitsLoss", "MultiLabelSoftMarginLoss", "PoissonNLLLoss", "KLDivLoss"],
        ((), lambda: [real(3, 4), probabilities(3, 4)]),
    ),
    **dict.fromkeys(
        ["CrossEntropyLoss", "NLLLoss", "MultiMarginLoss"], ((), lambda: [real(3, 4), classes(3)])
    ),
    **dict.fromkeys(
        ["HingeEmbeddingLoss", "SoftMarginLoss"], ((), lambda: [real(3, 4), signs(3, 4)])
    ),
    **dict.fromkeys(
        ["TripletMarginLoss", "TripletMarginWithDistanceLoss"], ((), lambda: [*two_rows(), *rows()])
    ),
    "BCELoss": ((), lambda: [probabilities(3, 4), probabilities(3, 4)]),
    "CTCLoss": ((), lambda: [real(6, 2, 5), classes(2, 2) + 1, (6, 5), (2, 2)]),
    "CosineEmbeddingLoss": ((), lambda: [*two_rows(), signs(3)]),
    "GaussianNLLLoss": ((), lambda: [*two_rows(), probabilities(3, 4)]),
    "MarginRankingLoss": ((), lambda: [real(5), real(5), signs(5)]),
    "MultiLabelMarginLoss": ((), lambda: [real(3, 4), classes(3, 4)]),
    "AdaptiveLogSoftmaxWithLoss": ((4, 4, [2], 2.0), lambda: [real(4, 4), torch.arange(4)]),
    "LinearCrossEntropyLoss": ((4, 4), lambda: [real(3, 4), classes(3)]),
    "Threshold": ((0.1, 2.0), rows),
    "Unflatten": ((1, (2, 2)), rows),
    "Bilinear": ((4, 4, 2), two_rows),
    "Fold": (((3, 3), 2), lambda: [real(2, 4, 4)]),
    "GroupNorm": ((2, 4), lambda: [image(2)]),
    "SyncBatchNorm": ((4,), lambda: [image(1)]),
    "MultiheadAttention": ((4, 2), sequences(3)),
    "Transformer": ((4, 2, 1, 1, 8), sequences(2)),
    "TransformerEncoderLayer": ((4, 2, 8), sequences(1)),
    "TransformerDecoderLayer": ((4, 2, 8), sequences(2)),
    "TransformerEncoder": ((encoder_layer, 2), sequences(1)),
    "TransformerDecoder": ((decoder_layer, 2), sequences(2)),
}
for axes in (1, 2, 3):
    of_an_image = {
        **dict.fromkeys(["Conv", "ConvTranspose"], (4, 2, 3)),
        **dict.fromkeys(["BatchNorm", "InstanceNorm"], (4,)),
        **dict.fromkeys(["MaxPool", "AvgPool", "AdaptiveMaxPool", "AdaptiveAvgPool"], (2,)),
        **dict.fromkeys(["ZeroPad", "ReflectionPad", "ReplicationPad", "CircularPad"], (1,)),
        **dict.fromkeys(["ConstantPad", "LPPool"], (2, 2)),
        **({"FractionalMaxPool": (2, 3)} if axes > 1 else {}),
        "Dropout": (),
    }
    for name, arguments in of_an_image.items():
        SAMPLES[f"{name}{axes}d"] = arguments, lambda axes=axes: [image(axes)]
    SAMPLES[f"MaxUnpool{axes}d"] = (2,), lambda axes=axes: unpooled(axes)

NOT_LAYERS = {
    *("Module", "Container", "Sequential", "ModuleList", "ModuleDict", "ParameterList"),
    *("ParameterDict", "DataParallel", "RNNBase", "RNNCellBase", "NLLLoss2d"),
}
