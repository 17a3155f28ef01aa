"""What the tests ask of a capture. PyTorch's own gradients are the expected values."""

import numpy as np


def assert_agrees(run, tensors, tolerance=1e-4):
    """`tensors` is a module, or a dict of leaves by name."""
    tensors = tensors if isinstance(tensors, dict) else dict(tensors.named_parameters())
    gradients = {name: t.grad for name, t in tensors.items() if t.requires_grad}
    scale = max(float(g.to_dense().abs().max()) for g in gradients.values() if g is not None)
    for name, expected in gradients.items():
        if expected is None:
            assert run.gradients.get(name) is None, name
        else:
            expected = expected.detach().to_dense().numpy()
            np.testing.assert_allclose(
                run.gradients[name], expected, 0, tolerance * scale, True, name
            )
    assert "differs_from_pytorch" not in codes(run)


def codes(run):
    return [note["code"] for note in run.notes]


def ops(run):
    return [record.op.name for record in run._run.tape.records if record.op]


def left_to_pytorch(run):
    return [name for name in ops(run) if name.startswith("torch.")]


def names(run):
    return [origin.name for origin in run._run.origins if origin.name]


def labels(run):
    return [group["label"] for group in run._run.groups]


def source_of(span, file):
    with open(file, encoding="utf-8") as text:
        return text.read()[span["start"] : span["end"]]
