"""The textbook's table: the forward trace beside the adjoint trace, or beside the tangent trace."""

from typing import TypeAlias

from tapewalk.explain.narrator import Narrator
from tapewalk.export.equations import Equation, Equations
from tapewalk.export.room import SizeBudget

Row: TypeAlias = list[list[str]]
"""For each column, its equations in LaTeX."""


def trace_table(
    narrator: Narrator, with_numbers: bool, room: SizeBudget
) -> tuple[list[str], list[Row]]:
    """One row for each node. Its adjoint cell holds what its rule sends."""
    equations = Equations(narrator, with_numbers, most_cells=1)
    nodes = [node for node in range(len(narrator.records)) if node not in narrator.named.literals]
    titles, derivatives = ["Forward trace, read down"], {}
    if narrator.mode == "forward":
        titles.append("Tangent trace, read down")
        stated = filter(equations.is_stated, nodes)
        derivatives = {
            n: [equations.tangent(n)] for n in stated if narrator.records[n].requires_grad
        }
    elif narrator.run.node_gradients:
        titles.append("Adjoint trace, read up")
        derivatives = _adjoints(equations)
    rows = []
    for node in nodes:
        cells = [[equations.value(node)], derivatives.get(node, [])][: len(titles)]
        rows.append([[room.for_text(one.on_one_line()) for one in cell] for cell in cells])
    return titles, rows


def _adjoints(equations: Equations) -> dict[int, list[Equation]]:
    narrator, run = equations.narrator, equations.narrator.run
    assert run.output_node is not None
    cells, reached = {run.output_node: [equations.seed(run.output_node)]}, set()
    for flow in run.flows:
        update = equations.update(flow, is_first=flow.edge.target not in reached)
        cells.setdefault(flow.edge.node, []).append(update)
        reached.add(flow.edge.target)
    for node in reached if equations.with_numbers else ():
        if narrator.records[node].op is None:
            gradient = narrator.derivative(run.node_gradients[node])
            cells[node] = [equations.stated(equations.gradient(node), gradient)]
    return {node: cell[::-1] for node, cell in cells.items()}
