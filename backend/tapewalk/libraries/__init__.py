"""Every name that a program can use without defining it.

A module gives its built-ins to the tables of `language.namespaces`, where each name may be given
only once. `table` lists the modules, and the names that one library borrows from another. A
built-in takes a program's values and turns them into the engine's with `runtime.convert`. What it
returns is turned back for it.
"""

from tapewalk.libraries import table

table.register()
