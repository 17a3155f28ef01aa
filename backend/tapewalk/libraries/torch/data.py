"""`torch.utils.data`. A batch is made when the loop reaches it, so its nodes are that round's."""

import math
from typing import Any, Final

import numpy as np

from tapewalk.errors import TapewalkError
from tapewalk.language.namespaces import torch, torch_utils
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.budget import Traversal
from tapewalk.language.runtime.calls import call
from tapewalk.language.runtime.classes import OBJECT, Class, Instance
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.subscripts import get_item
from tapewalk.language.runtime.tensor import TORCH, Tensor
from tapewalk.language.runtime.values import Items
from tapewalk.libraries.python import len_
from tapewalk.libraries.torch.sampling import randperm

_DATASET: Final = Class("Dataset", OBJECT)
_TENSORS: Final = Class("TensorDataset", _DATASET)
_SUBSET: Final = Class("Subset", _DATASET)
_LOADER: Final = Class("DataLoader", OBJECT)

data = torch_utils.child("data")
data.add(**{cls.name: cls for cls in (_DATASET, _TENSORS, _SUBSET, _LOADER)})


@_TENSORS.method("__init__")
def _of_tensors(self: Instance, *tensors: Any) -> None:
    if len(lengths := sorted(set(map(len_, tensors)))) != 1:
        message = f"`TensorDataset` needs tensors of one length, and has {lengths[:8]}."
        raise TapewalkError("shape", message)
    self.attributes["tensors"] = tensors


_TENSORS.method("__len__")(lambda self: len_(self.attributes["tensors"][0]))


@_TENSORS.method("__getitem__")
def _rows(self: Instance, index: Any) -> tuple[Any, ...]:
    return tuple(get_item(current(), x, index) for x in convert.listed(self.attributes["tensors"]))


@_SUBSET.method("__init__")
def _of_dataset(self: Instance, dataset: Any, indices: Any) -> None:
    self.attributes.update(dataset=dataset, indices=indices)


_SUBSET.method("__len__")(lambda self: len_(self.attributes["indices"]))


@_SUBSET.method("__getitem__")
def _chosen(self: Instance, index: Any) -> Any:
    place = get_item(current(), self.attributes["indices"], index)
    return get_item(current(), self.attributes["dataset"], place)


@data.define()
def random_split(dataset: Any, lengths: Any, generator: Any = None) -> list[Any]:
    size, shares = len_(dataset), list(map(convert.number, convert.listed(lengths)))
    if math.isclose(sum(shares), 1) and all(0 <= share <= 1 for share in shares):
        shares = [math.floor(size * share) for share in shares]
        for position in range(size - sum(shares)):
            shares[position % len(shares)] += 1
    counts = [convert.integer("random_split", "each length", share) for share in shares]
    if sum(counts) != size or min(counts, default=0) < 0:
        raise TapewalkError("shape", f"These lengths do not add up to the dataset's {size:,}.")
    current().budget.items(size)
    parts = np.split(randperm(size), np.cumsum(counts)[:-1])
    return [call(_SUBSET, dataset, part.tolist()) for part in parts]


@_LOADER.method("__init__")
def _start(
    self: Instance,
    dataset: Any,
    batch_size: Any = 1,
    shuffle: Any = False,
    *,
    collate_fn: Any = None,
    drop_last: Any = False,
    generator: Any = None,
    num_workers: Any = 0,
    pin_memory: Any = False,
) -> None:
    if (size := convert.integer("DataLoader", "batch_size", batch_size)) < 1:
        raise TapewalkError("type", "`batch_size` must be 1 or more.")
    self.attributes.update(dataset=dataset, batch_size=size, collate_fn=collate_fn)
    self.attributes.update({" shuffle": convert.truth(shuffle), "drop_last": drop_last})


@_LOADER.method("__len__")
def _count(self: Instance) -> int:
    whole, rest = divmod(len_(self.attributes["dataset"]), _batch_size(self))
    return int(whole + bool(rest and not convert.truth(self.attributes["drop_last"])))


def _batch_size(loader: Instance) -> int:
    return max(convert.integer("DataLoader", "batch_size", loader.attributes["batch_size"]), 1)


@_LOADER.method("__iter__")
def _batches(self: Instance) -> Items:
    dataset, size, site = self.attributes["dataset"], _batch_size(self), current().site
    order = randperm(len_(dataset)) if self.attributes[" shuffle"] else range(len_(dataset))

    def batch(position: int) -> Any:
        machine, places = current(), order[position * size : (position + 1) * size]
        machine.budget.items(len(places))
        machine.site = site
        found = _fetched(dataset, list(map(int, places)), self.attributes["collate_fn"])
        machine.recorder.place(site)
        return found

    return Items(_count(self), batch, ())


def _fetched(dataset: Any, places: list[Any], collate: Any) -> Any:
    """Of a `TensorDataset`, it is one node for each tensor, and not one for each row."""
    machine = current()
    while type(dataset) is Instance and dataset.cls is _SUBSET:
        machine.budget.step()
        places = [
            convert.count(get_item(machine, dataset.attributes["indices"], i)) for i in places
        ]
        dataset = dataset.attributes["dataset"]
    if type(dataset) is Instance and dataset.cls is _TENSORS and collate is None:
        return list(_rows(dataset, places))
    samples = [get_item(machine, dataset, place) for place in places]
    if collate is not None:
        return call(collate, samples)
    return _collated(samples, Traversal(machine.budget), 0)


def _collated(samples: list[Any], walk: Traversal, depth: int) -> Any:
    walk.enter(len(samples), depth)
    first, machine = samples[0], current()

    def column(key: Any) -> Any:
        return _collated([get_item(machine, each, key) for each in samples], walk, depth + 1)

    if type(first) is dict:
        return {key: column(key) for key in list(first)}
    if type(first) in (list, tuple):
        if len(set(map(len_, samples))) > 1:
            raise TapewalkError("shape", "The samples of a batch must be of one length.")
        return list(map(column, range(len(first))))
    if type(first) is str:
        return samples
    is_tensor = type(first) is Tensor and first.library is TORCH
    return call(torch.find("stack" if is_tensor else "tensor"), samples)
