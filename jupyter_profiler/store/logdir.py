"""Listing, reading and deleting the runs in a log dir, through fsspec."""

from __future__ import annotations

import contextlib
import json
import os
import posixpath
import shutil
import tempfile
import uuid
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any

from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from ..errors import NotFoundError, ProfilerError, SetupError, quoted
from . import layout
from .manifest import HostResult, Manifest
from .manifest_cache import ManifestCache
from .storage import check_bucket, for_each, open_filesystem

TOP_LEVEL = "(top level)"
_Listing = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Run:
    manifest: Manifest
    path: str
    """The folder as users name it: a local path or a URL."""
    files: tuple[str, ...]
    """The names of the traces and the manifest in that folder."""

    def to_json(self) -> dict[str, Any]:
        return {**self.manifest.to_json(), "path": self.path}


class LogDir:
    """Symbolic links below the root are not followed, so no run id leads out of it."""

    def __init__(self, location: str) -> None:
        self.fs, root = open_filesystem(location)
        self.root = root.rstrip("/") or "/"
        self.is_local = isinstance(self.fs, LocalFileSystem)
        self.location = self.root if self.is_local else location.rstrip("/")

    def path(self, *parts: str) -> str:
        return posixpath.join(self.root, *parts)

    def url(self, *parts: str) -> str:
        return posixpath.join(self.location, *parts).rstrip("/")

    def runs(self) -> list[Run]:
        """Every folder with traces, at any depth, newest first."""
        check_bucket(self.location)
        with self._reading():
            listings = dict(self._walk()) if self.is_local else self._list_flat()
            runs = self._runs_in(listings)
        return sorted(runs, key=lambda run: (_instant(run.manifest.started), run.manifest.id), reverse=True)

    def run(self, run_id: str) -> Run:
        check_bucket(self.location)
        parent, _, name = run_id.rpartition("/")
        if all(part and not part.startswith(".") and "\0" not in part for part in run_id.split("/")):
            for folder in (posixpath.join(parent, layout.RUNS, name), "" if run_id == TOP_LEVEL else run_id):
                with self._reading():
                    if self._is_inside(folder) and _holds_run(listing := self._list(folder)):
                        entry = listing.get(layout.MANIFEST)
                        return self._run_in(folder, listing, self._read(entry) if entry else b"")
        raise NotFoundError(
            f"There is no run {quoted(run_id)} in {self.location}.", "It may have been deleted."
        )

    def delete(self, run_id: str) -> None:
        run = self.run(run_id)
        folder = self._folder_of(run)
        try:
            if not posixpath.dirname(folder).endswith(layout.RUNS):
                # Another tool's traces lie among checkpoints and event files, which are not ours to remove.
                for file in run.files:
                    self.fs.rm_file(f"{folder}/{file}")
            elif self.is_local:
                trash = self.path(layout.STAGING, f"deleted-{uuid.uuid4().hex}")
                os.makedirs(os.path.dirname(trash), exist_ok=True)
                os.rename(folder, trash)
                shutil.rmtree(trash, ignore_errors=True)
            else:
                # The marker goes last, so that what an interrupted deletion leaves is no run.
                marker = f"{folder}/{layout.UPLOADING}"
                self.fs.pipe_file(marker, b"")
                for_each(self.fs.rm_file, set(self.fs.find(folder)) - {marker})
                self.fs.rm_file(marker)
        except Exception as error:  # Each storage library has its own errors.
            raise ProfilerError(
                f"{run.path} cannot be deleted: {error}.", "Check its permissions."
            ) from error

    def archive(self, run_id: str) -> IO[bytes]:
        """A zip of the run that unpacks to a log dir, in a temporary file that the caller closes."""
        run = self.run(run_id)
        inside = f"{layout.RUNS}/{posixpath.basename(run.path)}"
        with contextlib.ExitStack() as on_failure:
            output = on_failure.enter_context(tempfile.TemporaryFile())
            with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for file in run.files:
                    with (
                        self.fs.open(f"{self._folder_of(run)}/{file}") as source,
                        archive.open(f"{inside}/{file}", "w", force_zip64=True) as target,
                    ):
                        shutil.copyfileobj(source, target, 1 << 20)
            output.seek(0)
            on_failure.pop_all()
        return output

    def _folder_of(self, run: Run) -> str:
        return self.root + run.path.removeprefix(self.location)

    def _is_inside(self, folder: str) -> bool:
        if not self.is_local:
            return True
        expected = os.path.normpath(os.path.join(os.path.realpath(self.root), folder))
        return os.path.realpath(expected) == expected

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each storage library has its own errors.
            raise SetupError(
                f"The log dir {self.location} cannot be listed: {error}.", "Check its name and your access."
            ) from error

    def _walk(self) -> Iterator[tuple[str, _Listing]]:
        folders = [""]
        while folders:
            folder = folders.pop()
            listing = self._list(folder)
            folders += (
                posixpath.join(folder, name)
                for name, entry in listing.items()
                if entry["type"] == "directory" and not name.startswith(".")
            )
            if _holds_run(listing):
                yield folder, listing

    def _list_flat(self) -> dict[str, _Listing]:
        """As `_walk`, in a request for each thousand objects rather than for each folder."""
        listings: dict[str, _Listing] = {}
        prefix = self.path("")
        for path, entry in self.fs.find(self.root, detail=True).items():
            folder, name = posixpath.split(path.removeprefix(prefix))
            if path.startswith(prefix) and "/." not in f"/{folder}":
                listings.setdefault(folder, {})[name] = entry
        return {folder: listing for folder, listing in listings.items() if _holds_run(listing)}

    def _list(self, folder: str) -> _Listing:
        path = self.path(folder).rstrip("/") or "/"
        try:
            entries = self.fs.ls(path, detail=True)
        except FileNotFoundError:
            return {}
        except (OSError, ValueError):
            if folder and self.is_local:
                return {}
            raise
        return {
            posixpath.basename(name): entry
            for entry in entries
            if (name := entry["name"].rstrip("/")) != path and not entry.get("islink")
        }

    def _read(self, manifest: dict[str, Any]) -> bytes:
        if not self.is_local:
            return ManifestCache(self.fs, self.location).read(manifest)
        try:
            return self.fs.cat_file(manifest["name"])
        except OSError:
            return b""

    def _runs_in(self, listings: dict[str, _Listing]) -> list[Run]:
        entries = {folder: entry for folder in listings if (entry := listings[folder].get(layout.MANIFEST))}
        if self.is_local:
            texts = list(map(self._read, entries.values()))
        else:
            texts = ManifestCache(self.fs, self.location).read_all(list(entries.values()))
        manifests = dict(zip(entries, texts, strict=True))
        return [self._run_in(folder, listings[folder], manifests.get(folder, b"")) for folder in listings]

    def _run_in(self, folder: str, listing: _Listing, manifest_text: bytes) -> Run:
        traces = _traces_in(listing)
        try:
            manifest = Manifest.from_json(json.loads(manifest_text))
        except ValueError:
            manifest = self._describe_foreign(folder, traces)
        manifest.id = f"/{folder}".replace(f"/{layout.RUNS}/", "/").lstrip("/") or TOP_LEVEL
        files = sorted(traces) + [layout.MANIFEST] * (layout.MANIFEST in listing)
        return Run(manifest, self.url(folder), tuple(files))

    def _describe_foreign(self, folder: str, traces: _Listing) -> Manifest:
        files = layout.one_file_a_host(traces)
        try:
            started = datetime.strptime(posixpath.basename(folder), layout.RUN_ID_FORMAT)
        except ValueError:
            first = traces[files[0]]
            listed = None if self.is_local else first.get("LastModified") or first.get("mtime")
            started = listed if isinstance(listed, datetime) else self.fs.modified(first["name"])
        hosts = [HostResult(layout.trace_stem(file), file=file, bytes=traces[file]["size"]) for file in files]
        return Manifest(started=started.astimezone().isoformat(), status="complete", hosts=hosts)


def _traces_in(listing: _Listing) -> _Listing:
    return {
        name: entry
        for name, entry in listing.items()
        if layout.is_trace_name(name) and entry["type"] == "file"
    }


def _holds_run(listing: _Listing) -> bool:
    return layout.UPLOADING not in listing and bool(_traces_in(listing))


def read_manifest(fs: AbstractFileSystem, folder: str) -> Manifest | None:
    """None if it is absent or damaged: the traces beside it still open, as another tool's do."""
    try:
        return Manifest.from_json(json.loads(fs.cat_file(posixpath.join(folder, layout.MANIFEST))))
    except (OSError, ValueError):
        return None


def _instant(started: str) -> float:
    try:
        return datetime.fromisoformat(started.replace("Z", "+00:00")).timestamp()
    except ValueError:
        return 0.0
