"""How a staged run gets its name and its place: by a rename on a disk, by an upload elsewhere."""

from __future__ import annotations

import contextlib
import os
import posixpath
import random
import shutil
import time
import uuid
from pathlib import Path
from typing import Protocol

from ..config import location_key, private_folder
from . import layout
from .logdir import LogDir
from .storage import for_each

_MOST_BACKOFF_S = 0.2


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
            _make_writable(folder)
        (self.workspaces / run_id).mkdir()
        # Checked second: a writer gives up its workspace only after publishing.
        if os.path.lexists(self._runs / run_id):
            self.release(run_id)
            raise FileExistsError(run_id)

    def publish(self, run_id: str, staged: Path) -> None:
        if os.path.lexists(self._runs / run_id):
            raise FileExistsError(run_id)
        _make_writable(self._runs)
        staged.rename(self._runs / run_id)

    def incoming(self, run_id: str) -> str:
        return str(self.workspaces / run_id / "incoming")

    def release(self, run_id: str) -> None:
        shutil.rmtree(self.workspaces / run_id, ignore_errors=True)


def _make_writable(folder: Path) -> None:
    # A file or a broken link in the way raises FileExistsError, which callers would take for a taken id.
    with contextlib.suppress(FileExistsError):
        folder.mkdir(parents=True)
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise PermissionError(f"{folder} is not a writable folder")


class _Uploader:
    """Object storage has no rename. A claim reserves the id, and a marker hides the upload.

    A writer stores a claim of its own and then lists the claims, so of two rivals at least one sees the other
    and yields. That takes no conditional write, which some servers accept and ignore.
    """

    def __init__(self, logdir: LogDir) -> None:
        self._logdir = logdir
        self._fs = logdir.fs
        self.workspaces = private_folder("staging") / location_key(logdir.location)

    def claim(self, run_id: str) -> None:
        (self.workspaces / run_id).mkdir(parents=True)
        try:
            name = f"{run_id}.{uuid.uuid4().hex}.claim"
            (self.workspaces / run_id / name).touch()
            self._fs.pipe_file(self._logdir.path(layout.STAGING, name), b"")
            claims = [file for file in self._sizes_in(layout.STAGING) if file.startswith(f"{run_id}.")]
            if name not in claims:
                raise OSError("its server does not list a new file at once, so two writers could share a run")
            # Checked second: a writer gives up its claim only after publishing.
            if len(claims) > 1 or self._sizes_in(layout.RUNS, run_id):
                raise FileExistsError(run_id)
        except BaseException as error:
            self._drop_claim(run_id)
            if isinstance(error, FileExistsError):
                # Rivals that both yield must not meet again at the next id.
                time.sleep(random.uniform(0, _MOST_BACKOFF_S))
            raise

    def publish(self, run_id: str, staged: Path) -> None:
        folder = self._logdir.path(layout.RUNS, run_id)
        present = self._sizes_in(layout.RUNS, run_id)
        if present and layout.UPLOADING not in present:
            ours = (staged / layout.MANIFEST).read_bytes()
            if layout.MANIFEST in present and self._fs.cat_file(f"{folder}/{layout.MANIFEST}") == ours:
                return  # Its writer died just after finishing.
            raise FileExistsError(run_id)
        files = list(staged.iterdir())
        self._fs.pipe_file(f"{folder}/{layout.UPLOADING}", b"")
        for_each(lambda file: self._fs.put_file(str(file), f"{folder}/{file.name}"), files)
        sizes = self._sizes_in(layout.RUNS, run_id)
        for file in files:
            if sizes.get(file.name) != file.stat().st_size:
                raise OSError(f"{file.name} did not arrive whole")
        self._fs.rm_file(f"{folder}/{layout.UPLOADING}")

    def incoming(self, run_id: str) -> str:
        # TensorFlow can write to Google Cloud Storage by itself, and to no other object storage.
        if self._logdir.location.startswith("gs://"):
            return self._logdir.url(layout.STAGING, f"{run_id}.incoming")
        return str(self.workspaces / run_id / "incoming")

    def release(self, run_id: str) -> None:
        if "://" in (incoming := self.incoming(run_id)):
            with contextlib.suppress(Exception):
                for_each(self._fs.rm_file, self._fs.find(incoming))
        self._drop_claim(run_id)

    def _drop_claim(self, run_id: str) -> None:
        # A claim that stays behind only retires one second's name.
        with contextlib.suppress(Exception):
            for claim in (self.workspaces / run_id).glob("*.claim"):
                self._fs.rm_file(self._logdir.path(layout.STAGING, claim.name))
        shutil.rmtree(self.workspaces / run_id, ignore_errors=True)

    def _sizes_in(self, *folder: str) -> dict[str, int]:
        try:
            entries = self._fs.ls(self._logdir.path(*folder), detail=True)
        except FileNotFoundError:
            return {}
        return {posixpath.basename(file["name"]): file["size"] for file in entries if file["type"] == "file"}
