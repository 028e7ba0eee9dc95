"""All hosts as one Chrome trace, with a process for each device of each host."""

from __future__ import annotations

import gzip
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cache import CachedTrace
from ..mapping import HostValue, Progress, natural_order
from ..tables import ATTRIBUTES, COUNTERS, Trace
from .json_text import TEXT, as_bytes, joined, members, microseconds, strings
from .lanes import lanes_of

_BATCH = 1 << 16


def cached_first_instant(source: CachedTrace) -> int | None:
    return source.value("first-instant", _first_instant)


def _first_instant(trace: Trace) -> int | None:
    times = (trace.start, trace.counters["time_ns"].to_numpy(), trace.allocations["time_ns"].to_numpy())
    return min((int(column.min()) for column in times if len(column)), default=None)


def write_chrome_trace(
    file: Path,
    hosts: Sequence[HostValue[int | None]],
    clock_offsets: Mapping[str, int],
    compress: bool,
    progress: Progress | None,
) -> None:
    """Each host's value is its first instant."""
    # Viewers read times as doubles, which cannot hold the nanoseconds of an epoch time.
    base = min((h.value - clock_offsets[h.name] for h in hosts if h.value is not None), default=0)
    header = {"exportedBy": "jupyter_profiler", "displayTimeUnit": "ns", "baseTimeNanoseconds": base}
    ids, skip = _Ids(), 1
    with file.open("wb") as plain, gzip.GzipFile("", "wb", 1, plain) if compress else plain as output:
        output.write(f'{json.dumps(header)[:-1]}, "traceEvents": ['.encode())
        for done, host in enumerate(hosts):
            if progress:
                progress(done, len(hosts))
            for records in _Host(host.name, host.file.read(), base + clock_offsets[host.name], ids).records():
                if len(records):
                    output.write(as_bytes(records)[skip:])
                    skip = 0
        output.write(b"\n]}\n")


@dataclass
class _Ids:
    """The next free id. Processes and threads draw on one supply, as viewers expect of a real system."""

    next: int = 1

    def take(self, count: int) -> np.ndarray:
        self.next += count
        return np.arange(self.next - count, self.next)


class _Host:
    """One host's records. Each begins with a comma."""

    def __init__(self, name: str, trace: Trace, origin: int, ids: _Ids) -> None:
        self.name, self.trace, self.origin, self.ids = name, trace, origin, ids
        self.counters = _with_memory(trace)
        devices = {track.device for track in trace.tracks} | set(self.counters["device"].unique().to_pylist())
        self.pids = dict(
            zip(sorted(devices, key=natural_order), ids.take(len(devices)).tolist(), strict=True)
        )
        self.lane, tracks = lanes_of(trace)
        # A track's extra lanes are listed right under it.
        tids = ids.take(len(tracks))[np.argsort(np.argsort(tracks, kind="stable"))].tolist()
        self.threads = [
            (self.pids[trace.tracks[n].device], tid, n) for n, tid in zip(tracks, tids, strict=True)
        ]
        self.places = pa.array([f'"pid":{pid},"tid":{tid},"ts":' for pid, tid, _ in self.threads], TEXT)

    def records(self) -> Iterator[pa.Array]:
        yield pa.array([f",\n{json.dumps(record)}" for record in self._names()], TEXT)
        yield from self._events()
        yield from self._flows()
        yield from self._counters()

    def _names(self) -> Iterator[dict[str, object]]:
        for device, pid in self.pids.items():
            yield {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": f"{self.name} {device}"}}
            yield {"ph": "M", "name": "process_sort_index", "pid": pid, "args": {"sort_index": pid}}
        seen: Counter[int] = Counter()
        for pid, tid, track in self.threads:
            name = self.trace.tracks[track].thread + (f" (overlap {seen[track]})" if seen[track] else "")
            seen[track] += 1
            yield {"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}}

    def _events(self) -> Iterator[pa.Array]:
        trace = self.trace
        names = strings(pa.array([kind.name for kind in trace.kinds], TEXT))
        categories = pa.array([kind.category for kind in trace.kinds], TEXT)
        heads = joined(',\n{"ph":"X","name":', names, ',"cat":"', categories, '",')
        shared = members(trace.kind_attributes, trace.kind_attributes["kind"].to_numpy(), len(trace.kinds))
        for rows, attributes in _batches_with_attributes(trace):
            kind = trace.kind[rows]
            common, own = (
                shared.take(kind),
                members(attributes, attributes["event"].to_numpy() - rows.start, len(kind)),
            )
            has_common, has_own = (pc.binary_length(part).to_numpy() > 0 for part in (common, own))
            has_args = (has_common | has_own).astype(np.int8)
            yield joined(
                heads.take(kind),
                *self._where_and_when(rows),
                ',"dur":',
                *microseconds(trace.duration[rows]),
                pa.array(["", ',"args":{'], TEXT).take(has_args),
                common,
                pa.array(["", ","], TEXT).take((has_common & has_own).astype(np.int8)),
                own,
                pa.array(["}", "}}"], TEXT).take(has_args),
            )

    def _flows(self) -> Iterator[pa.Array]:
        launched = np.flatnonzero(self.trace.launches >= 0)
        for first in range(0, len(launched), _BATCH):
            kernels = launched[first : first + _BATCH]
            ids = self.ids.take(len(kernels))
            for phase, events in (('"s"', self.trace.launches[kernels]), ('"f","bp":"e"', kernels)):
                head = f',\n{{"ph":{phase},"name":"launch","cat":"flow","id":'
                yield joined(head, ids, ",", *self._where_and_when(events), "}")

    def _counters(self) -> Iterator[pa.Array]:
        devices, pids = pa.array(list(self.pids), pa.string()), pa.array(list(self.pids.values()))
        for batch in self.counters.to_batches(_BATCH):
            yield joined(
                ',\n{"ph":"C","name":',
                strings(batch["name"]),
                ',"pid":',
                pids.take(pc.index_in(batch["device"], devices)),
                ',"ts":',
                *microseconds(batch["time_ns"].to_numpy() - self.origin),
                ',"args":{"value":',
                batch["value"],
                "}}",
            )

    def _where_and_when(self, events: slice | np.ndarray) -> tuple[pa.Array, np.ndarray, pa.Array]:
        return self.places.take(self.lane[events]), *microseconds(self.trace.start[events] - self.origin)


def _with_memory(trace: Trace) -> pa.Table:
    """The counters, and one for each allocator that gives its totals."""
    changes = trace.allocations
    name = pc.binary_join_element_wise("bytes in use (", changes["allocator"], ")", "")
    in_use = changes["in_use"].cast(pa.float64(), safe=False)
    memory = pa.table([changes["device"], name, changes["time_ns"], in_use], schema=COUNTERS)
    counters = pa.concat_tables([trace.counters, memory])
    return counters.filter(pc.is_finite(counters["value"]))


def _batches_with_attributes(trace: Trace) -> Iterator[tuple[slice, pa.Table]]:
    """Attributes are only roughly in the order of their events. Sorting them all would double the memory."""
    pieces = [
        (piece, piece["event"].to_numpy()) for piece in trace.attributes.to_batches(_BATCH) if len(piece)
    ]
    ranges = [(owners.min(), owners.max()) for _, owners in pieces]
    for first in range(0, len(trace.kind), _BATCH):
        last = first + _BATCH
        picked = [
            piece.take(np.flatnonzero((first <= owners) & (owners < last)))
            for (piece, owners), (lowest, highest) in zip(pieces, ranges, strict=True)
            if lowest < last and highest >= first
        ]
        yield slice(first, last), pa.Table.from_batches(picked, ATTRIBUTES)
