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
    return list(ast.iter_child_nodes(node))
