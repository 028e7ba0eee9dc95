"""Acting the moment a framework has been imported, without importing it early.

Code often sets environment variables first, which an early import would miss.
"""

from __future__ import annotations

import contextlib
import importlib.util
import sys
import threading
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .choosing import is_framework_package


class ImportWatch:
    """Calls back after each outermost import of a framework on this thread, until it is closed."""

    def __init__(self, imported: Callable[[str], None]) -> None:
        self._imported = imported
        self._thread = threading.get_ident()
        self._inside = False
        sys.meta_path.insert(0, self)

    def close(self) -> None:
        # A new list, since an import may be walking the old one.
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if self._inside or not is_framework_package(name) or threading.get_ident() != self._thread:
            return None
        with self._standing_aside():
            spec = importlib.util.find_spec(name)
        if spec is None or spec.origin is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_then_tell(module: ModuleType) -> None:
            del loader.exec_module
            with self._standing_aside():
                execute(module)
            spec._initializing = False  # type: ignore[attr-defined]
            self._imported(name)

        loader.exec_module = execute_then_tell
        return spec

    @contextlib.contextmanager
    def _standing_aside(self) -> Any:
        self._inside = True
        try:
            yield
        finally:
            self._inside = False
