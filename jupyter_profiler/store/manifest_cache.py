"""Local copies of a remote log dir's manifests, so that a listing fetches only those that have changed."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from fsspec import AbstractFileSystem
from platformdirs import user_cache_path

from ..config import location_key
from .storage import for_each, identity_of

Entry = Mapping[str, Any]
"""A file in a listing."""


class ManifestCache:
    """Disposable: a copy that cannot be written or read costs one request."""

    def __init__(self, fs: AbstractFileSystem, location: str) -> None:
        self._fs = fs
        self._home = user_cache_path("jupyter_profiler")
        self._folder = self._home / "manifests" / location_key(location)

    def read(self, entry: Entry) -> bytes:
        """Empty if the file has gone since it was listed."""
        copy = self._folder / identity_of(self._fs, entry)
        with contextlib.suppress(OSError):
            if len(data := copy.read_bytes()) == entry["size"]:
                return data
        try:
            data = self._fs.cat_file(entry["name"])
        except FileNotFoundError:
            return b""
        with contextlib.suppress(OSError):
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
        return data

    def read_all(self, entries: Sequence[Entry]) -> list[bytes]:
        """`entries` are all that the log dir has, so other copies are dropped."""
        current = {identity_of(self._fs, entry) for entry in entries}
        with contextlib.suppress(OSError):
            for copy in self._folder.iterdir():
                if copy.name not in current:
                    copy.unlink()
        return for_each(self.read, entries)
