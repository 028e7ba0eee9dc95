"""Shortens the start of processes of our own, in which no user code runs."""

from __future__ import annotations

import sys


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is left out of this process", name=name)


def skip_pandas() -> None:
    """Arrow imports pandas on first use if it can, which takes longer than reading most traces."""
    sys.meta_path.insert(0, _NoPandas())
