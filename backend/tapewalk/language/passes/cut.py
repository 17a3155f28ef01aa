"""Copies one pass out of the program's tape: its inputs, and what leads from them to its loss."""

from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tapewalk.engine.tape import Record
from tapewalk.engine.values import Value, concrete
from tapewalk.language.runtime.leaves import Leaf
from tapewalk.language.runtime.machine import Machine
from tapewalk.language.runtime.recorder import Recorder, UniqueNames
from tapewalk.runs.assignments import Log, Read
from tapewalk.runs.run import Origin
from tapewalk.schema.common import Note, Span
from tapewalk.schema.trace import Group


@dataclass
class PassInput:
    nodes: list[int]
    """Several if it was changed in place on the way to the loss."""
    leaf: Leaf | None = None
    """If it is a version of one of the program's inputs."""
    is_first_version: bool = False
    typed_name: str | None = None
    """The name under which a request's `inputs` would replace just this value."""


def language_input(machine: Machine, node: int) -> PassInput:
    leaf = machine.leaves.at_node[node]
    is_first = machine.recorder.node_of(leaf.versions[0]) == node
    return PassInput([node], leaf, is_first, leaf.name if is_first else None)


def add_input(inputs: dict[str, PassInput], name: str, input: PassInput) -> None:
    """A notebook's second `x` is `x#2` in the program, and plain `x` in its own pass."""
    name = name.partition("#")[0]
    inputs[UniqueNames(inputs).take(name) if name in inputs else name] = input


@dataclass
class Pass:
    """One backward pass, by the ids of the program's own tape."""

    output: int
    name: str | None
    span: Span
    inputs: dict[str, PassInput]
    start: int
    """The tape's length when the pass before it ended."""
    seed: Value = None
    by_hand: bool = False
    constants: Collection[int] = ()
    """Nodes whose history belongs to earlier passes."""
    same_as: Mapping[int, int] = field(default_factory=dict)
    """Nodes that only stand for others."""
    updated_from: Mapping[int, int] = field(default_factory=dict)
    """If the loss is computed only after the update: each new parameter, and the old one."""
    notes: list[Note] = field(default_factory=list)


@dataclass
class PassTape:
    """A pass on a tape of its own."""

    records: list[Record] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    ids: dict[int, int] = field(default_factory=dict)
    """From the ids of the program's tape."""
    copied: list[int] = field(default_factory=list)
    """To those ids."""

    def renumbered(self, nodes: range) -> range:
        return range(bisect_left(self.copied, nodes.start), bisect_left(self.copied, nodes.stop))


def cut_out(recorder: Recorder, chosen: Pass, also: Collection[int] = ()) -> PassTape:
    """With `also`, those nodes are kept too, and no constant loses its history."""
    inputs = {node for input in chosen.inputs.values() for node in input.nodes}
    same_as = {new: old for new, old in chosen.same_as.items() if new not in inputs}
    stops, operands = inputs | set(chosen.constants), dict[int, Sequence[int]]()

    def original(node: int) -> int:
        while node in same_as:
            node = same_as[node]
        return node

    def visit(node: int) -> list[int]:
        record, cut_from = recorder.records[node], recorder.origins[node].cut_from
        operands[node] = () if node in stops else [original(each) for each in record.inputs]
        return [*operands[node], *([] if cut_from is None else [original(cut_from)])]

    ends = [original(node) for node in (chosen.output, *also)]
    waiting, behind = [*ends, *inputs], dict[int, list[int]]()
    for node in waiting:
        if node not in behind:
            behind[node] = visit(node)
            waiting += behind[node]

    moving = set(inputs)
    for node in sorted(behind):
        if not moving.isdisjoint(behind[node]):
            moving.add(node)
    if also or ends[0] not in moving:
        moving = set(behind)
    cut = PassTape(copied=sorted(moving.union(*(operands[node] for node in moving))))
    for node in cut.copied:
        cut.ids[node] = len(cut.records)
        kept = [cut.ids[each] for each in operands[node]] if node in moving else []
        cut.records.append(_copy(recorder.records[node], kept, node in inputs, chosen, cut))
        cut.origins.append(_origin(recorder.origins[node], cut.ids))
    cut.ids |= {node: cut.ids[old] for node in same_as if (old := original(node)) in cut.ids}
    _regroup(cut, recorder)
    return cut


def _copy(
    record: Record, operands: list[int], is_input: bool, chosen: Pass, cut: PassTape
) -> Record:
    value = concrete(record.value)
    if not (record.op and operands):
        return Record(None, (), {}, value, (), is_input)
    # A pass by hand owes nothing to what a library tracked, and may well run under `no_grad`.
    open = [p for p in range(len(operands)) if p not in record.op.blocked]
    live = tuple(
        position
        for position in (open if chosen.by_hand else record.live)
        if cut.records[operands[position]].requires_grad
    )
    return Record(record.op, tuple(operands), record.params, value, live, bool(live))


def _origin(origin: Origin, ids: Mapping[int, int]) -> Origin:
    def new(node: int | None) -> int | None:
        return None if node is None else ids.get(node)

    rule = origin.rule and origin.rule._replace(
        output=new(origin.rule.output), target=new(origin.rule.target)
    )
    return replace(origin, rule=rule, cut_from=new(origin.cut_from))


def _regroup(cut: PassTape, recorder: Recorder) -> None:
    """Keeps the groups that hold an operation, other than those that the whole pass lies in."""
    enclosing = set(recorder.lineage(recorder.group))
    lineages = {id: recorder.lineage(id) for id in {origin.group for origin in cut.origins}}
    used = {o.group for o, record in zip(cut.origins, cut.records, strict=True) if record.op}
    kept = sorted({id for group in used for id in lineages[group]} - enclosing)
    ids = {old: new for new, old in enumerate(kept)}

    def innermost(lineage: list[int]) -> int | None:
        return next((ids[id] for id in lineage if id in ids), None)

    for old, new in ids.items():
        parent = innermost(recorder.lineage(old)[1:])
        cut.groups.append({**recorder.groups[old], "id": new, "parent": parent, "first": -1})
    for node, origin in enumerate(cut.origins):
        for group in (cut.groups[ids[id]] for id in lineages[origin.group] if id in ids):
            group["first"], group["last"] = node if group["first"] < 0 else group["first"], node
        origin.group = innermost(lineages[origin.group])


def renumbered_log(log: Log, cut: PassTape) -> Log:
    ids, kept = cut.ids, cut.renumbered
    assignments = [
        replace(
            entry,
            node=ids[entry.node],
            reads=[Read(read.text, ids[read.node]) for read in entry.reads if read.node in ids],
        )
        for entry in log.assignments
        if entry.node in ids
    ]
    spans = [kept(range(call.first, call.end or max(ids) + 1)) for call in log.calls]
    calls = [replace(c, first=s.start, end=s.stop) for c, s in zip(log.calls, spans, strict=True)]
    return Log(assignments, calls)
