"""The `linalg` family. Any other name is that of `numpy.linalg`."""

import numpy as np

from tapewalk.numpy._lookup import lookup as _lookup

__getattr__, __dir__ = _lookup(np.linalg, globals(), "linalg")
