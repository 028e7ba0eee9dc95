"""One host's tables as the Parquet files that SQL reads."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .cache import CachedTrace
from .tables import Trace

CACHED_AS = "sql-events"
_GROUP_ROWS = 1 << 18
_RISING = ("id", "parent", "event", "start_ns", "time_ns")


def stage(workspace: Path, source: CachedTrace) -> Path:
    """A folder in `workspace` with the host's files, which stay whatever becomes of the cache."""
    folder = Path(tempfile.mkdtemp(dir=workspace))
    for name, pieces in _TABLES.items():
        file = folder / f"{name}.parquet"
        if entry := source.find(f"sql-{name}"):
            with contextlib.suppress(FileNotFoundError):  # Another process may prune it.
                _share(entry, file)
                continue
        _write(pieces(source.trace), file)
        source.store(f"sql-{name}", partial(_share, file))
    return folder


def _share(file: Path, second_name: Path) -> None:
    try:
        os.link(file, second_name)
    except OSError:  # They are on different file systems.
        shutil.copyfile(file, second_name)


def _write(pieces: Iterator[pa.Table], file: Path) -> None:
    first = next(pieces)
    deltas = {name: "DELTA_BINARY_PACKED" for name in first.column_names if name in _RISING}
    others = [name for name in first.column_names if name not in deltas]
    with pq.ParquetWriter(file, first.schema, use_dictionary=others, column_encoding=deltas) as writer:
        writer.write_table(first)
        for piece in pieces:
            writer.write_table(piece)


def _events(trace: Trace) -> Iterator[pa.Table]:
    def labels(records: Iterable[object], field: str) -> pa.Array:
        return pa.array([getattr(record, field) for record in records], pa.string()).dictionary_encode()

    of_track = {field: labels(trace.tracks, field) for field in ("device", "thread")}
    of_kind = {field: labels(trace.kinds, field) for field in ("name", "category", "op", "type")}
    for rows in _row_groups(len(trace.kind)):
        track, kind = trace.track[rows], trace.kind[rows]
        parent, launch = trace.nesting.parent[rows], trace.launches[rows]
        yield pa.table(
            {
                **{field: values.take(track) for field, values in of_track.items()},
                **{field: values.take(kind) for field, values in of_kind.items()},
                "start_ns": trace.start[rows],
                "duration_ns": trace.duration[rows],
                "self_ns": trace.nesting.self_ns[rows],
                "depth": trace.nesting.depth[rows],
                "id": np.arange(rows.start, rows.stop, dtype=np.int32),
                "parent": pa.array(parent, mask=parent < 0),
                "launch": pa.array(launch, mask=launch < 0),
                "track": track,
                "kind": kind,
            }
        )


def _pieces_of(name: str, trace: Trace) -> Iterator[pa.Table]:
    table = getattr(trace, name)
    return (table[rows] for rows in _row_groups(len(table)))


def _row_groups(count: int) -> Iterator[slice]:
    """At least one, since an empty file needs its columns too."""
    return (slice(first, min(first + _GROUP_ROWS, count)) for first in range(0, max(count, 1), _GROUP_ROWS))


_TABLES: dict[str, Callable[[Trace], Iterator[pa.Table]]] = {
    "events": _events,
    **{n: partial(_pieces_of, n) for n in ("attributes", "kind_attributes", "counters", "allocations")},
}
