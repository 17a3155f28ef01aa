"""A run as text to take away: a script, or a worked solution.

tape ─┬─ script ─── numpy_script, and through autograd_script: torch_script, jax_script
      └─ solution ─ latex, markdown
"""

from tapewalk.explain.export.jax_script import JaxScript
from tapewalk.explain.export.latex import LatexSolution
from tapewalk.explain.export.markdown import MarkdownSolution
from tapewalk.explain.export.numpy_script import NumpyScript
from tapewalk.explain.export.script import Script
from tapewalk.explain.export.solution import Solution
from tapewalk.explain.export.torch_script import TorchScript

SCRIPTS: dict[str, type[Script]] = {"numpy": NumpyScript, "torch": TorchScript, "jax": JaxScript}
SOLUTIONS: dict[str, type[Solution]] = {"latex": LatexSolution, "markdown": MarkdownSolution}
