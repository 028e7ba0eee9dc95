"""From the paths that a user names to the trace files of one run."""

from __future__ import annotations

import os
import posixpath
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from typing import Any

from ..errors import NotFoundError, ProfilerError
from ..store import layout
from ..store.logdir import LogDir, read_manifest
from ..store.manifest import Manifest
from ..store.storage import check_bucket, identity_of, open_filesystem
from .files import TraceFile

# Workers that each save their own trace name their folders by their own clocks.
_SAME_CAPTURE_S = 30
_SNIFFED_BYTES = 1 << 16


@dataclass
class RunFiles:
    location: str
    files: list[TraceFile]
    manifest: Manifest | None = None
    notes: list[str] = field(default_factory=list)


def locate(paths: Sequence[str]) -> RunFiles:
    """Each path is a trace file, a run folder, or a parent of runs, which stands for the newest."""
    # A shell pattern can name a thousand files of one run.
    manifest_in = cache(read_manifest)
    locations = (path if "://" in path else os.path.abspath(os.path.expanduser(path)) for path in paths)
    runs = [_locate_one(location, manifest_in) for location in locations]
    if len(runs) == 1:
        return runs[0]
    files = {file.identity: file for run in runs for file in run.files}
    chosen = set(layout.one_file_a_host(file.location for file in files.values()))
    notes = [note for run in runs if run.manifest for note in run.notes]
    location = ", ".join(run.location for run in runs)
    return RunFiles(location, [file for file in files.values() if file.location in chosen], notes=notes)


def _locate_one(location: str, manifest_in: Callable[..., Manifest | None]) -> RunFiles:
    fs, path = open_filesystem(location)
    check_bucket(location)
    try:
        is_folder = fs.info(path if "://" in location else os.path.realpath(path))["type"] == "directory"
    except FileNotFoundError as error:
        raise NotFoundError(f"There is no file or folder {location}.", "Check the path.") from error
    except Exception as error:  # Each storage library has its own errors.
        raise ProfilerError(f"{location} cannot be opened: {error}.", "Check it and your access.") from error
    if not is_folder:
        manifest = manifest_in(fs, posixpath.dirname(path))
        return RunFiles(location, _with_hosts([TraceFile.at(location)], manifest))
    folder = LogDir(location)
    if not fs.exists(folder.path(layout.RUNS)) and (run := _run_in(folder)):
        return run
    runs = folder.runs()
    if run := _run_in(LogDir(runs[0].path) if runs else folder):
        return run
    raise NotFoundError(
        f"There are no traces in {location}.",
        "Capture one first, or name a folder with *.xplane.pb or Chrome trace JSON files.",
    )


def _run_in(folder: LogDir) -> RunFiles | None:
    present = _entries_in(folder, folder.root)
    if layout.UPLOADING in present:
        raise NotFoundError(
            f"The upload of {folder.location} has not finished.",
            "Wait, or list the log dir on the machine that captured it, which finishes the upload.",
        )
    names = layout.one_file_a_host(
        name for name in present if layout.is_trace_name(name) or _holds_events(folder, name)
    )
    if not names:
        return None
    manifest = read_manifest(folder.fs, folder.root) if layout.MANIFEST in present else None
    files = [_trace_file(folder, name, present[name]) for name in names]
    run = RunFiles(folder.location, _with_hosts(files, manifest), manifest)
    if manifest is None:
        if layout.MANIFEST in present:
            run.notes.append(f"{layout.MANIFEST} is damaged, so hosts that failed cannot be named.")
        run.notes += _split_capture_notes(folder, names)
        return run
    if manifest.status != "complete":
        run.notes.append(manifest.summary())
    if gone := [host.name for host in manifest.hosts if host.file and host.file not in present]:
        run.notes.append(f"The traces of {', '.join(gone)} are no longer in the run folder.")
    return run


def _trace_file(folder: LogDir, name: str, entry: dict[str, Any]) -> TraceFile:
    location = f"{folder.location}/{name}"
    # A local entry may describe a link. A remote one saves a request for each host.
    if folder.is_local:
        return TraceFile.at(location)
    return TraceFile(location, entry["size"], identity_of(folder.fs, entry))


def _with_hosts(files: list[TraceFile], manifest: Manifest | None) -> list[TraceFile]:
    hosts = {host.file: host for host in manifest.hosts} if manifest else {}
    return [
        replace(file, given_name=host.name, clock_offset_ns=host.clock_offset_ns)
        if (host := hosts.get(file.file_name))
        else file
        for file in files
    ]


def _entries_in(store: LogDir, path: str) -> dict[str, dict[str, Any]]:
    try:
        return {
            posixpath.basename(entry["name"].rstrip("/")): entry for entry in store.fs.ls(path, detail=True)
        }
    except OSError:
        return {}


def _holds_events(folder: LogDir, name: str) -> bool:
    """People name Chrome traces anything, and keep other JSON beside them."""
    if name.startswith(".") or name == layout.MANIFEST or not name.lower().endswith((".json", ".json.gz")):
        return False
    try:
        head = folder.fs.cat_file(folder.path(name), 0, _SNIFFED_BYTES)
        if name.lower().endswith(".gz"):
            head = zlib.decompressobj(wbits=31).decompress(head, _SNIFFED_BYTES)
    except (OSError, zlib.error):
        return False
    is_our_export = head.startswith(b'{"exportedBy": "jupyter_profiler"')
    return not is_our_export and bool(re.search(rb'"(?:traceEvents|ph)"\s*:', head))


def _split_capture_notes(folder: LogDir, names: list[str]) -> list[str]:
    parent, run_name = posixpath.split(folder.root)
    if (when := _time_in(run_name)) is None:
        return []
    hosts = set(map(layout.trace_stem, names))
    siblings = []
    for other in sorted(_entries_in(folder, parent).keys() - {run_name}):
        if (then := _time_in(other)) and abs((then - when).total_seconds()) <= _SAME_CAPTURE_S:
            files = filter(layout.is_trace_name, _entries_in(folder, f"{parent}/{other}"))
            if (others := set(map(layout.trace_stem, files))) and not others & hosts:
                siblings.append(f"{other} ({', '.join(sorted(others))})")
    if not siblings:
        return []
    return [
        f"Sibling runs from the same moment hold other hosts, probably of this job: {'; '.join(siblings)}. "
        "Give all their paths to read them as one run."
    ]


def _time_in(run_name: str) -> datetime | None:
    try:
        return datetime.strptime(run_name, layout.RUN_ID_FORMAT)
    except ValueError:
        return None
