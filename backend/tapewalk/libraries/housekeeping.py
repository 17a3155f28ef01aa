"""What a script does beside computing: plots, progress bars, clocks, devices and saving."""

from typing import Any, Final

from tapewalk.language import namespaces as ns
from tapewalk.language.runtime import convert
from tapewalk.language.runtime.classes import Class, Instance
from tapewalk.language.runtime.machine import current
from tapewalk.language.runtime.skipped import SKIPPED, skipped
from tapewalk.language.runtime.tensor import NUMPY
from tapewalk.language.runtime.values import Namespace
from tapewalk.libraries.python import print_, range_
from tapewalk.libraries.torch.modules import MODULE

_PLOTS: Final = skipped("plots")
_CHORES: Final = skipped("housekeeping")
_CHECKS: Final = skipped(
    "the library's gradient checks (the Check tab makes its own)", is_true=True
)

_DRAWING: Final = "matplotlib matplotlib_inline mpl_toolkits seaborn plotly graphviz torchviz"
_REPORTING: Final = "IPython logging warnings gc pdb torchsummary wandb torchinfo"
ns.LIBRARIES |= dict.fromkeys(_DRAWING.split(), _PLOTS) | dict.fromkeys(_REPORTING.split(), _CHORES)


def _pass_over(space: Namespace, names: str, standing_in: Instance = _CHORES) -> None:
    space.add(**dict.fromkeys(names.split(), standing_in))


_pass_over(ns.bare, "plt", _PLOTS)
_pass_over(ns.bare, "dir display get_ipython help __file__")
_pass_over(ns.library("time"), "time perf_counter process_time monotonic sleep")
_pass_over(ns.LIBRARIES["time"], "time_ns perf_counter_ns process_time_ns monotonic_ns")
_pass_over(ns.library("datetime"), "datetime")
_pass_over(ns.library("timeit"), "default_timer")
_pass_over(ns.library("os"), "environ getcwd makedirs mkdir path pathsep")
_pass_over(ns.library("sys"), "path version version_info stderr setrecursionlimit")
_pass_over(ns.numpy, "__version__ version seterr errstate save savez savetxt")
_pass_over(ns.torch, "__version__ version save set_num_threads set_default_device")
_pass_over(ns.torch, "set_default_tensor_type use_deterministic_algorithms")
_pass_over(_cuda := ns.torch.child("cuda"), "manual_seed manual_seed_all empty_cache synchronize")
_pass_over(_backends := ns.torch.child("backends"), "cudnn cuda")
for _device in (_cuda, _backends.child("mps"), ns.torch.child("accelerator")):
    _device.define("is_available", "is_built")(lambda: False)
_cuda.define("device_count")(lambda: 0)
_pass_over(ns.torch_autograd, "set_detect_anomaly detect_anomaly profiler")
_pass_over(ns.jax, "__version__ devices device_count default_backend make_jaxpr")
_pass_over(ns.torch_autograd, "gradcheck gradgradcheck", _CHECKS)
_pass_over(ns.autograd.child("test_util"), "check_grads", _CHECKS)
_pass_over(ns.jax.child("test_util"), "check_grads", _CHECKS)


@ns.array_methods.define("_prev", "_op", "label", is_property=True)
def _for_a_drawing(value: Any) -> Instance:
    """What `draw_dot` asks of micrograd's `Value`."""
    current().pass_over("plots")
    return _PLOTS


@ns.torch_methods.define()
@MODULE.method()
def cuda(x: Any, device: Any = None) -> Any:
    current().pass_over("housekeeping")
    return x


_stdout = ns.LIBRARIES["sys"].child("stdout")
_stdout.define("write")(lambda words: print_(words, end=""))
_stdout.define("flush")(lambda: None)

# `from pylab import *` gives NumPy's names beside those that plot.
_pylab = ns.LIBRARIES["pylab"] = Namespace("pylab", ns.numpy, ns.numpy_random, library=NUMPY)
_pylab.borrowed["random"] = ns.numpy_random, "random"
_pass_over(
    _pylab,
    "annotate axes axhline axis axvline bar cla clf close cm colorbar contour contourf figure gca "
    "gcf grid hist imshow ion legend loglog matplotlib pause plot plt quiver rc rcParams savefig "
    "scatter semilogx semilogy show style subplot subplots text tight_layout title xlabel xlim "
    "xticks ylabel ylim yticks arrow barh boxplot draw errorbar fill_between hlines ioff matshow "
    "pcolor pcolormesh pie setp stem streamplot subplots_adjust suptitle tick_params twinx vlines "
    "xscale yscale",
    _PLOTS,
)

_BAR: Final = Class("tqdm", SKIPPED)
_BAR.method("__iter__")(lambda self: self.attributes["iterable"])
_BAR.method("__len__")(lambda self: convert.length(convert.sequence(self)))
_BAR.method("write", kind="staticmethod")(print_)


@_BAR.method("__init__")
def _start(self: Instance, iterable: Any = (), *args: Any, **layout: Any) -> None:
    current().pass_over("progress bars")
    self.attributes.update({" what": "progress bars", " shape": (), "iterable": iterable})


def trange(*bounds: Any, **layout: Any) -> Instance:
    _start(bar := Instance(_BAR, {}), range_(*bounds))
    return bar


_tqdm = ns.library("tqdm")
for _space in (_tqdm, *map(_tqdm.child, ("auto", "autonotebook", "notebook"))):
    _space.add(tqdm=_BAR, tqdm_notebook=_BAR)
    _space.define()(trange)
