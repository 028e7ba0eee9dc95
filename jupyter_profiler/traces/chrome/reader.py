"""Assembles the tables from a file's records, in the dialect of whatever wrote it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..tables import ATTRIBUTES, COUNTERS, CPU, Kind, Trace, Track, table_of
from .dialect import Dialect, entry
from .mxnet import MXNet
from .paddle import Paddle
from .phases import Lanes, Spans, note_left_out, spans_of
from .pytorch import PyTorch
from .records import ASYNC_BEGIN, Records, read_records
from .tf_timeline import TensorFlowTimeline
from .values import MAX_MICROSECONDS, Codes


def read_chrome(file: BinaryIO) -> Trace:
    """Reads a seekable file, plain or gzipped. Raises UnreadableTrace."""
    records = read_records(file)
    base_ns = entry(records.header, "baseTimeNanoseconds", int | float) or 0
    if 0 < base_ns < MAX_MICROSECONDS * 1000:
        records.time += int(base_ns)
    lanes = Lanes(records)
    dialect = next(d for d in (candidate(records, lanes) for candidate in _dialects()) if d.wrote_it())
    dialect.tidy()
    dialect.lanes = Lanes(records)
    info = dialect.info()
    spans = spans_of(records, info.notes)
    is_event = np.array([dialect.is_event(heading) for heading in records.headings], bool)
    kept = is_event[records.heading[spans.first]]
    spans = Spans(*(column[kept] for column in spans))

    tracks, kinds, track, kind = _classify(dialect, spans.first)
    trace = Trace(
        info, [t for *_, t in tracks], kinds, track, kind, records.time[spans.first], spans.duration
    )
    for device in sorted({t.device for t in trace.tracks} - {CPU}):
        info.devices.setdefault(device, device.partition(":")[0])
    trace.counters = _counters(dialect, info.notes)
    host_tracks = {(pid, tid): n for n, (pid, tid, t) in enumerate(tracks) if t.device == CPU}
    trace.attributes = _attributes_of(records, spans)
    dialect.finish(trace, host_tracks)
    return trace.in_order()


def _dialects() -> Iterator[type[Dialect]]:
    yield from (Paddle, PyTorch, MXNet, TensorFlowTimeline)
    # Imported late: it brings in protobuf, which takes as long as reading a small trace.
    from .xla import Xla

    yield from (Xla, Dialect)


def _classify(
    dialect: Dialect, rows: np.ndarray
) -> tuple[list[tuple[str, str, Track]], list[Kind], np.ndarray, np.ndarray]:
    """Asks the dialect once for each distinct heading and detail. Tracks come with their pid and tid."""
    records = dialect.records
    details = dialect.details(rows).dictionary_encode(null_encoding="encode")
    texts = details.dictionary.to_pylist()
    pairs = records.heading[rows].astype(np.int64) << 32 | details.indices.to_numpy()
    distinct, position = np.unique(pairs, return_inverse=True)
    tracks: Codes[tuple[str, str, Track]] = Codes()
    kinds: Codes[Kind] = Codes()
    codes = np.empty((2, len(distinct)), np.int32)
    for n, pair in enumerate(distinct.tolist()):
        heading = records.headings[pair >> 32]
        track = dialect.track(heading, dialect.lanes.of(heading.pid, heading.tid))
        codes[1, n] = kinds[dialect.kind(heading, track, texts[pair & 0xFFFFFFFF] or "")]
        # Asynchronous events need not nest with the calls of the thread that began them.
        if heading.phase in (*ASYNC_BEGIN, "n"):
            codes[0, n] = tracks[
                heading.pid, f"{heading.tid} async", Track(track.device, f"{track.thread} (async)")
            ]
        else:
            codes[0, n] = tracks[heading.pid, heading.tid, track]
    return tracks.values, kinds.values, codes[0][position], codes[1][position]


def _counters(dialect: Dialect, notes: list[str]) -> pa.Table:
    records = dialect.records
    rows = records.where(lambda heading: heading.phase == "C")
    samples = records.attributes_of(rows[records.has_time[rows]])
    if not len(samples):
        return COUNTERS.empty_table()
    values = pc.coalesce(samples["real"], samples["integer"].cast(pa.float64(), safe=False))
    note_left_out(notes, values.null_count, "counter value", "that held no number")
    samples, values = samples.filter(values.is_valid()), values.drop_null()
    owners = samples["event"].to_numpy()
    keys = samples["key"].cast(pa.string()).combine_chunks().dictionary_encode()
    pairs = records.heading[owners].astype(np.int64) << 32 | keys.indices.to_numpy()
    distinct, position = np.unique(pairs, return_inverse=True)
    series, labels = keys.dictionary.to_pylist(), []
    for pair in distinct.tolist():
        heading = records.headings[pair >> 32]
        labels.append(
            dialect.counter(heading, dialect.lanes.of(heading.pid, heading.tid), series[pair & 0xFFFFFFFF])
        )
    columns = {
        "device": pa.array([device for device, _ in labels], pa.string()).take(position),
        "name": pa.array([name for _, name in labels], pa.string()).take(position),
        "time_ns": records.time[owners],
        "value": values,
    }
    return table_of(COUNTERS, columns).take(np.argsort(records.time[owners], kind="stable"))


def _attributes_of(records: Records, spans: Spans) -> pa.Table:
    """The args of each event's records. Where a begin and its end have the same key, the end's counts."""
    event_of = np.full(len(records.heading), -1, np.int32)
    event_of[spans.first] = event_of[spans.last] = np.arange(len(spans.first), dtype=np.int32)
    at_ends = records.attributes_of(spans.last[spans.first != spans.last])
    keys: Codes[str] = Codes()

    def entries(batch: pa.RecordBatch) -> np.ndarray:
        codes = keys.of(batch["key"].dictionary.to_pylist())[batch["key"].indices.to_numpy()]
        return event_of[batch["event"].to_numpy()].astype(np.int64) << 32 | codes

    final = np.sort(np.concatenate([np.array([np.iinfo(np.int64).max]), *map(entries, at_ends.to_batches())]))
    batches = []
    for batch in records.attributes.to_batches():
        owners = batch["event"].to_numpy()
        events = event_of[owners]
        kept = events >= 0
        if len(at_ends):
            own = entries(batch)
            kept &= (spans.last[events] == owners) | (final[np.searchsorted(final, own)] != own)
        if kept.any():
            renumbered = pa.record_batch([pa.array(events), *batch.columns[1:]], schema=ATTRIBUTES)
            batches.append(renumbered if kept.all() else renumbered.filter(kept))
    return pa.Table.from_batches(batches, ATTRIBUTES)
