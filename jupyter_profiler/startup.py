"""Shortens the start of processes of our own, in which no user code runs."""

from __future__ import annotations

import atexit
import gc
import os
import sys


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is left out of this process", name=name)


def trim_startup() -> None:
    """Call it before importing numpy or Arrow."""
    # Arrow imports pandas on first use if it can, which takes longer than reading most traces.
    sys.meta_path.insert(0, _NoPandas())
    # Nothing here multiplies matrices, and BLAS threads spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
