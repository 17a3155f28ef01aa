"""Each node of a syntax tree to a small function of the current scope, which does what the node
says. A loop then costs calls of those functions, and no second look at the tree."""

from tapewalk.language.compiler import (  # noqa: F401  (each registers its kinds of node)
    arithmetic,
    assignments,
    calls,
    classes,
    exceptions,
    expressions,
    functions,
    imports,
    loops,
    names,
    statements,
)
from tapewalk.language.compiler.blocks import block
from tapewalk.language.compiler.context import Code, Context

__all__ = ["Code", "Context", "block"]
