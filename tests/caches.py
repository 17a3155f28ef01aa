"""Finds a package's caches without naming them, so that none is missed."""

import gc
from functools import _lru_cache_wrapper


def lru_caches_of(package):
    """Only of the modules that are loaded by now."""
    caches = [it for it in gc.get_objects() if type(it) is _lru_cache_wrapper]
    return [cache for cache in caches if f"{cache.__module__}.".startswith(f"{package}.")]
