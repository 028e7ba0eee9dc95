"""How a staged run gets its name and its place: by a rename on a disk, by an upload elsewhere."""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
from pathlib import Path
from typing import Protocol

from ..config import private_folder
from . import layout
from .logdir import LogDir


class Publisher(Protocol):
    workspaces: Path
    """The local folder that holds a workspace for each claimed run id."""

    def claim(self, run_id: str) -> None:
        """Reserves the id against every other writer and makes its workspace, or raises FileExistsError."""

    def publish(self, run_id: str, staged: Path) -> None:
        """Makes `staged` the run, or raises FileExistsError if a tool that makes no claims took the id."""

    def incoming(self, run_id: str) -> str:
        """The place that a worker which writes its own file is most likely to share with us."""

    def release(self, run_id: str) -> None: ...


def publisher_for(logdir: LogDir) -> Publisher:
    return _Renamer(logdir) if logdir.is_local else _Uploader(logdir)


class _Renamer:
    def __init__(self, logdir: LogDir) -> None:
        self.workspaces = Path(logdir.path(layout.STAGING))
        self._runs = Path(logdir.path(layout.RUNS))

    def claim(self, run_id: str) -> None:
        for folder in (self.workspaces, self._runs):
            if not os.path.lexists(folder):
                folder.mkdir(parents=True, exist_ok=True)
            if not folder.is_dir() or not os.access(folder, os.W_OK):
                raise PermissionError(f"{folder} is not a writable folder")
        (self.workspaces / run_id).mkdir()
        # Checked second: a writer gives up its workspace only after publishing.
        if os.path.lexists(self._runs / run_id):
            self.release(run_id)
            raise FileExistsError(run_id)

    def publish(self, run_id: str, staged: Path) -> None:
        if os.path.lexists(self._runs / run_id):
            raise FileExistsError(run_id)
        if not os.path.lexists(self._runs):
            self._runs.mkdir(parents=True, exist_ok=True)
        staged.rename(self._runs / run_id)

    def incoming(self, run_id: str) -> str:
        return str(self.workspaces / run_id / "incoming")

    def release(self, run_id: str) -> None:
        shutil.rmtree(self.workspaces / run_id, ignore_errors=True)


class _Uploader:
    """Object storage has no rename. A create-only write claims the id, and a marker hides the upload."""

    def __init__(self, logdir: LogDir) -> None:
        self._logdir = logdir
        self._fs = logdir.fs
        self.workspaces = (
            private_folder("staging") / hashlib.sha256(logdir.location.encode()).hexdigest()[:16]
        )

    def claim(self, run_id: str) -> None:
        self._fs.invalidate_cache()
        self._fs.pipe_file(self._claim_of(run_id), b"", mode="create")
        if self._fs.exists(self._logdir.path(layout.RUNS, run_id)):
            self._fs.rm_file(self._claim_of(run_id))
            raise FileExistsError(run_id)
        (self.workspaces / run_id).mkdir(parents=True)

    def publish(self, run_id: str, staged: Path) -> None:
        folder = self._logdir.path(layout.RUNS, run_id)
        marker = f"{folder}/{layout.UPLOADING}"
        files = {f"{folder}/{file.name}": file for file in staged.iterdir()}
        self._fs.pipe_file(marker, b"")
        self._fs.put([str(file) for file in files.values()], list(files))
        self._fs.invalidate_cache()
        sizes = {entry["name"]: entry["size"] for entry in self._fs.ls(folder, detail=True)}
        for name, file in files.items():
            if sizes.get(name) != file.stat().st_size:
                raise OSError(f"{file.name} did not arrive whole")
        self._fs.rm_file(marker)

    def incoming(self, run_id: str) -> str:
        # TensorFlow can write to Google Cloud Storage by itself, and to no other object storage.
        if self._logdir.location.startswith("gs://"):
            return self._logdir.url(layout.STAGING, f"{run_id}.incoming")
        return str(self.workspaces / run_id / "incoming")

    def release(self, run_id: str) -> None:
        shutil.rmtree(self.workspaces / run_id, ignore_errors=True)
        # A claim that stays behind only retires one second's name.
        with contextlib.suppress(Exception):
            self._fs.rm_file(self._claim_of(run_id))
            if "://" in self.incoming(run_id):
                self._fs.rm(self.incoming(run_id), recursive=True)

    def _claim_of(self, run_id: str) -> str:
        return self._logdir.path(layout.STAGING, f"{run_id}.claim")
