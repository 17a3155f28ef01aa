"""Walking a syntax tree quickly, since every request does it."""

import ast


def children(node: ast.AST) -> list[ast.AST]:
    """Like `ast.iter_child_nodes`, but with short cuts for the commonest nodes."""
    if isinstance(node, (ast.Name, ast.Constant)):
        return []
    if isinstance(node, ast.BinOp):
        return [node.left, node.right]
    if isinstance(node, (ast.List, ast.Tuple)):
        return [*node.elts]
    if isinstance(node, ast.Call):
        return [node.func, *node.args, *node.keywords]
    if isinstance(node, ast.Assign):
        return [*node.targets, node.value]
    if isinstance(node, ast.Attribute):
        return [node.value]
    if isinstance(node, ast.Subscript):
        return [node.value, node.slice]
    return list(ast.iter_child_nodes(node))


def walk(tree: ast.AST) -> list[ast.AST]:
    """Like `ast.walk`, but it may leave out operators and contexts."""
    nodes = [tree]
    for node in nodes:
        nodes += children(node)
    return nodes


def statements_in(tree: ast.AST) -> list[ast.AST]:
    """The tree, and all its statements and `except` clauses, with no look at an expression."""
    nodes = [tree]
    for node in nodes:
        for block in ("body", "handlers", "orelse", "finalbody"):
            nodes += getattr(node, block, ())
    return nodes
