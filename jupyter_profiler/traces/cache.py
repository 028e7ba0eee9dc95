"""Tables derived from traces, kept as Parquet in the user's cache directory. All of it is disposable.

An entry is `<identity>-v<reader version>/<name>.<crc>.parquet`. It appears by a rename, so processes need no
lock, and the checksum in its name shows any damage.
"""

from __future__ import annotations

import contextlib
import json
import os
import uuid
import zlib
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.parquet as pq
from platformdirs import user_cache_path

from .files import TraceFile
from .tables import READER_VERSION, Trace, TraceInfo


def cache_folder() -> Path:
    return user_cache_path("jupyter_profiler")


class LastTrace:
    """Where it is `kept`, the trace read last stays in memory for the next question about it."""

    kept = False
    _held: ClassVar[dict[str, Trace]] = {}

    @classmethod
    def read(cls, file: TraceFile) -> Trace:
        if not cls.kept:
            return file.read()
        if file.identity not in cls._held:
            cls._held.clear()
            cls._held[file.identity] = file.read()
        return cls._held[file.identity]


class CachedTrace:
    """One host's trace, read from its file only if something is not in the cache."""

    def __init__(self, file: TraceFile) -> None:
        self.file = file
        self.folder = cache_folder() / f"{file.identity}-v{READER_VERSION}"

    @cached_property
    def trace(self) -> Trace:
        return LastTrace.read(self.file)

    @cached_property
    def info(self) -> TraceInfo:
        return TraceInfo(**self.value("info", lambda trace: asdict(trace.info)))

    def table(self, name: str, compute: Callable[[Trace], pa.Table]) -> pa.Table:
        if entry := self.find(name):
            with contextlib.suppress(FileNotFoundError):  # Another process may prune it.
                return pq.ParquetFile(entry).read()
        table = compute(self.trace)
        self.store(name, lambda path: pq.write_table(table, path))
        return table

    def value(self, name: str, compute: Callable[[Trace], Any]) -> Any:
        """As `table`, for what JSON can hold."""
        table = self.table(name, lambda trace: pa.table({"json": [json.dumps(compute(trace))]}))
        return json.loads(table["json"][0].as_py())

    def has(self, name: str) -> bool:
        """Quick, and blind to damage."""
        return any(self.folder.glob(f"{name}.*.parquet"))

    def find(self, name: str) -> Path | None:
        """The entry, if it is there and whole."""
        for entry in self.folder.glob(f"{name}.*.parquet"):
            with contextlib.suppress(OSError):
                if entry.name == _entry_name(name, entry):
                    os.utime(self.folder)
                    return entry
                entry.unlink()
        return None

    def store(self, name: str, write: Callable[[Path], None]) -> Path | None:
        """None if the cache cannot be written, which costs only time."""
        draft = self.folder / f"{uuid.uuid4().hex}.part"
        try:
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            write(draft)
            return draft.replace(self.folder / _entry_name(name, draft))
        except OSError:
            return None
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()


def _entry_name(name: str, file: Path) -> str:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return f"{name}.{checksum:08x}.parquet"


def prune(limit_bytes: float) -> None:
    """Removes the traces used longest ago, until the rest fits."""
    folders = []
    for folder in cache_folder().glob("*-v*"):
        with contextlib.suppress(OSError):
            files = list(folder.iterdir())
            folders.append(
                (folder.stat().st_mtime, sum(file.stat().st_size for file in files), folder, files)
            )
    kept = 0
    for _, size, folder, files in sorted(folders, reverse=True):
        kept += size
        if kept > limit_bytes:
            with contextlib.suppress(OSError):
                for file in files:
                    file.unlink(missing_ok=True)
                folder.rmdir()
