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
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any

from fsspec import AbstractFileSystem, url_to_fs
from fsspec.implementations.local import LocalFileSystem

from ..errors import NotFoundError, ProfilerError, SetupError, missing_extra, quoted
from . import layout
from .manifest import HostResult, Manifest

TOP_LEVEL = "(top level)"
_EXTRAS = {"s3": "s3", "gs": "gcs", "gcs": "gcs"}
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


def open_filesystem(location: str) -> tuple[AbstractFileSystem, str]:
    try:
        return url_to_fs(location)
    except (ImportError, ValueError) as error:
        protocol = location.partition("://")[0]
        if isinstance(error, ImportError) and protocol in _EXTRAS:
            raise missing_extra(_EXTRAS[protocol], f"A {protocol}:// path") from error
        raise SetupError(f"{location} cannot be opened: {error}.", "Give a path or an fsspec URL.") from error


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
        self.fs.invalidate_cache()
        runs = []
        folders = [""]
        while folders:
            folder = folders.pop()
            listing = self._list(folder)
            folders += (
                posixpath.join(folder, name)
                for name, entry in listing.items()
                if entry["type"] == "directory" and not name.startswith(".")
            )
            if run := self._run_in(folder, listing):
                runs.append(run)
        return sorted(runs, key=lambda run: (_instant(run.manifest.started), run.manifest.id), reverse=True)

    def run(self, run_id: str) -> Run:
        self.fs.invalidate_cache()
        parent, _, name = run_id.rpartition("/")
        if all(part and not part.startswith(".") and "\0" not in part for part in run_id.split("/")):
            for folder in (posixpath.join(parent, layout.RUNS, name), "" if run_id == TOP_LEVEL else run_id):
                if self._is_inside(folder) and (run := self._run_in(folder, self._list(folder))):
                    return run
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
                self.fs.pipe_file(f"{folder}/{layout.UPLOADING}", b"")
                self.fs.rm([file for file in self.fs.find(folder) if not file.endswith(layout.UPLOADING)])
                self.fs.rm(folder, recursive=True)
        except OSError as error:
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

    def _list(self, folder: str) -> _Listing:
        path = self.path(folder).rstrip("/") or "/"
        try:
            entries = self.fs.ls(path, detail=True)
        except FileNotFoundError:
            return {}
        except Exception as error:  # Each storage library has its own errors.
            if folder and self.is_local:
                return {}
            raise SetupError(
                f"The log dir {self.location} cannot be listed: {error}.", "Check its name and your access."
            ) from error
        return {
            posixpath.basename(name): entry
            for entry in entries
            if (name := entry["name"].rstrip("/")) != path and not entry.get("islink")
        }

    def _run_in(self, folder: str, listing: _Listing) -> Run | None:
        traces = [name for name in listing if layout.is_trace_name(name) and listing[name]["type"] == "file"]
        if not traces or layout.UPLOADING in listing:
            return None
        manifest = None
        if layout.MANIFEST in listing:
            manifest = read_manifest(self.fs, self.path(folder))
        manifest = manifest or self._describe_foreign(folder, {name: listing[name] for name in traces})
        manifest.id = f"/{folder}".replace(f"/{layout.RUNS}/", "/").lstrip("/") or TOP_LEVEL
        files = sorted(traces) + [layout.MANIFEST] * (layout.MANIFEST in listing)
        return Run(manifest, self.url(folder), tuple(files))

    def _describe_foreign(self, folder: str, traces: _Listing) -> Manifest:
        files = layout.one_file_a_host(traces)
        try:
            started = datetime.strptime(posixpath.basename(folder), layout.RUN_ID_FORMAT)
        except ValueError:
            started = self.fs.modified(self.path(folder, files[0]))
        hosts = [HostResult(layout.trace_stem(file), file=file, bytes=traces[file]["size"]) for file in files]
        return Manifest(started=started.astimezone().isoformat(), status="complete", hosts=hosts)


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
