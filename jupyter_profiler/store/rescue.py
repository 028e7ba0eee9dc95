"""Where traces go when the log dir cannot take them."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from ..config import private_folder


class Rescue:
    """A private folder for one run, in the user's data dir or, if that disk fails too, the temporary one."""

    def __init__(self, run_id: str) -> None:
        self._prefix = f"jupyter-profiler-{run_id}-"
        self._folders: dict[str, Path] = {}

    def keep_bytes(self, name: str, data: bytes) -> Path:
        return self._keep(name, lambda target: target.write_bytes(data))

    def keep_file(self, file: Path) -> Path:
        return self._keep(file.name, lambda target: shutil.move(file, target))

    def _keep(self, name: str, write: Callable[[Path], object]) -> Path:
        try:
            return self._keep_under(str(private_folder("unsaved")), name, write)
        except OSError:
            return self._keep_under(tempfile.gettempdir(), name, write)

    def _keep_under(self, parent: str, name: str, write: Callable[[Path], object]) -> Path:
        if parent not in self._folders:
            self._folders.setdefault(parent, Path(tempfile.mkdtemp(prefix=self._prefix, dir=parent)))
        target = self._folders[parent] / name
        try:
            write(target)
        except OSError:
            if os.path.lexists(target):
                target.unlink()
            raise
        return target.parent
