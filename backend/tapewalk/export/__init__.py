"""A run as text to take away: a script, or a worked solution.

tape ─┬─ script ─── numpy_script, and through autograd_script: torch_script, jax_script
      └─ solution ─ latex, markdown
"""

from tapewalk.export.jax_script import JaxScript
from tapewalk.export.latex import LatexSolution
from tapewalk.export.markdown import MarkdownSolution
from tapewalk.export.numpy_script import NumpyScript
from tapewalk.export.script import Script
from tapewalk.export.solution import Solution
from tapewalk.export.torch_script import TorchScript

SCRIPTS: dict[str, type[Script]] = {"numpy": NumpyScript, "torch": TorchScript, "jax": JaxScript}
SOLUTIONS: dict[str, type[Solution]] = {"latex": LatexSolution, "markdown": MarkdownSolution}
