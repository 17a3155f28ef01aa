"""Graphviz, or None where it does not load."""

import logging

try:
    import pygraphviz
except ImportError as error:
    pygraphviz = None
    logging.getLogger(__name__).warning(
        "Graphviz does not load (%s), so tapes are drawn in plain columns. On Debian or Ubuntu: "
        "apt-get install libexpat1 libglib2.0-0 libx11-6 libxext6 libxrender1",
        error,
    )

__all__ = ["POINTS_AN_INCH", "pygraphviz"]

POINTS_AN_INCH = 72
