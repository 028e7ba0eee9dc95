"""The tables that every reader produces for one host."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from .nesting import Nesting, nest, time_order

# Raise it whenever a reader or an analysis gives another result for the same file: it retires the cache.
READER_VERSION = 1
CPU = "CPU"
_TEXT = pa.dictionary(pa.int32(), pa.string())
_VALUE = [("key", _TEXT), ("integer", pa.int64()), ("real", pa.float64()), ("text", _TEXT)]

# `track` and `kind` are positions in Trace.tracks and Trace.kinds. Times count from the Unix epoch,
# where the file says when it began.
EVENTS = pa.schema(
    [("track", pa.int32()), ("kind", pa.int32()), ("start_ns", pa.int64()), ("duration_ns", pa.int64())]
)
# Each row sets one of integer, real and text.
ATTRIBUTES = pa.schema([("event", pa.int32()), *_VALUE])
KIND_ATTRIBUTES = pa.schema([("kind", pa.int32()), *_VALUE])
COUNTERS = pa.schema(
    [("device", pa.string()), ("name", pa.string()), ("time_ns", pa.int64()), ("value", pa.float64())]
)
# `bytes` is negative for a release. `in_use` is the allocator's own total afterwards. All but `device`,
# `allocator`, `time_ns` and `bytes` are null where the profiler does not record them.
ALLOCATIONS = pa.schema(
    [
        ("device", pa.string()),
        ("allocator", pa.string()),
        ("time_ns", pa.int64()),
        ("address", pa.int64()),
        ("bytes", pa.int64()),
        ("in_use", pa.int64()),
        ("op", pa.string()),
        ("shape", pa.string()),
    ]
)


class Track(NamedTuple):
    """A thread or a stream. `device` is CPU, or like GPU:0 and TPU:3."""

    device: str
    thread: str


class Kind(NamedTuple):
    """What all events of one name share. vocabulary.py lists the categories and the sorts of work."""

    name: str
    category: str
    op: str | None = None
    """Its row in the op statistics; None for plumbing."""
    type: str = ""
    work: str = "compute"


@dataclass
class TraceInfo:
    framework: str = "unknown"
    """tensorflow, jax, pytorch, mxnet, paddle or unknown."""
    hostname: str = ""
    rank: int | None = None
    world_size: int | None = None
    window_ns: tuple[int, int] | None = None
    """When recording began and ended, if the file says."""
    devices: dict[str, str] = field(default_factory=dict)
    """A description of each accelerator that the file names, idle ones too."""
    notes: list[str] = field(default_factory=list)
    """The worker's own errors and warnings, and whatever the reader had to leave out."""


@dataclass
class Trace:
    """Events are ordered by track, then start, the longer first. Readers get that from `in_order`."""

    info: TraceInfo
    tracks: list[Track]
    kinds: list[Kind]
    track: np.ndarray
    kind: np.ndarray
    start: np.ndarray
    duration: np.ndarray
    attributes: pa.Table = field(default_factory=ATTRIBUTES.empty_table)
    kind_attributes: pa.Table = field(default_factory=KIND_ATTRIBUTES.empty_table)
    counters: pa.Table = field(default_factory=COUNTERS.empty_table)
    allocations: pa.Table = field(default_factory=ALLOCATIONS.empty_table)

    def in_order(self) -> Trace:
        """Sorts the events in place, and renumbers the attributes to match."""
        order = time_order(self.track, self.start, self.duration)
        for column in ("track", "kind", "start", "duration"):
            setattr(self, column, getattr(self, column)[order])
        position = np.empty(len(order), np.int32)
        position[order] = np.arange(len(order), dtype=np.int32)
        owners = [position[chunk.to_numpy()] for chunk in self.attributes["event"].chunks]
        self.attributes = self.attributes.set_column(0, "event", pa.chunked_array(owners, pa.int32()))
        return self

    @property
    def events(self) -> pa.Table:
        return pa.table([self.track, self.kind, self.start, self.duration], schema=EVENTS)

    @cached_property
    def nesting(self) -> Nesting:
        return nest(self.track, self.start, self.duration)

    @cached_property
    def launches(self) -> np.ndarray:
        """For each device event, the host event that launched it; -1 elsewhere."""
        launches = np.full(len(self.kind), -1, np.int32)
        linked = self.attribute("correlation_id", "correlation").select(["event", "integer"]).drop_null()
        events, ids = linked["event"].to_numpy(), linked["integer"].to_numpy()
        on_host = self.on_host[self.track[events]]
        if on_host.any():
            order = np.argsort(ids[on_host], kind="stable")
            host_events, host_ids = events[on_host][order], ids[on_host][order]
            found = np.searchsorted(host_ids, ids).clip(max=len(host_ids) - 1)
            matched = ~on_host & (host_ids[found] == ids)
            launches[events[matched]] = host_events[found[matched]]
        return launches

    @cached_property
    def on_host(self) -> np.ndarray:
        """For each track."""
        return np.array([track.device == CPU for track in self.tracks], bool)

    @cached_property
    def span_ns(self) -> tuple[int, int]:
        """From the first event's start to the last one's end."""
        if not len(self.start):
            return self.info.window_ns or (0, 0)
        return int(self.start.min()), int((self.start + self.duration).max())

    def select(self, kinds: Iterable[bool]) -> np.ndarray:
        """The positions of the events whose kinds are marked."""
        marked = np.fromiter(kinds, bool, len(self.kinds))
        return np.flatnonzero(marked[self.kind]) if marked.any() else np.empty(0, np.intp)

    def attribute(self, *keys: str) -> pa.Table:
        """The attributes with one of these keys."""
        batches = []
        for batch in self.attributes.to_batches():
            wanted = np.array([key in keys for key in batch["key"].dictionary.to_pylist()], bool)
            if wanted.any():
                batches.append(batch.take(np.flatnonzero(wanted[batch["key"].indices.to_numpy()])))
        return pa.Table.from_batches(batches, ATTRIBUTES)

    def attribute_of(self, events: np.ndarray, key: str, column: str) -> pa.Array:
        """One value or null for each of `events`. `column` is integer, real or text."""
        rows = self.attribute(key)
        owners = rows["event"].to_numpy()
        values = rows[column].cast(pa.string() if column == "text" else rows[column].type).combine_chunks()
        if not len(owners):
            return pa.nulls(len(events), values.type)
        order = np.argsort(owners, kind="stable")
        found = order[np.searchsorted(owners[order], events).clip(max=len(owners) - 1)]
        return values.take(pa.array(found, mask=owners[found] != events))


def table_of(schema: pa.Schema, columns: Mapping[str, Any]) -> pa.Table:
    """A table with nulls in the columns that are not given."""
    rows = len(next(iter(columns.values())))
    arrays = [columns[f.name] if f.name in columns else pa.nulls(rows, f.type) for f in schema]
    return pa.table(arrays, names=schema.names).cast(schema)
