"""From a program's text to operations on the engine. Python itself never runs the program.

1. `reader`    text, as people type it, to a syntax tree
2. `survey`    what that tree says before it runs
3. `compiler`  each node of the tree to a small function that does what the node says
4. `runtime`   what those functions work on: values, inputs, limits, the origin of each node

`run` puts them together under the handler that the caller asks for. The names that a program can
use without defining them are in `namespaces`, which `tapewalk.libraries` fills.
"""
