"""Statistics of framework ops and device kernels."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError, quoted
from ..traces.cache import CachedTrace
from ..traces.nesting import nest
from ..traces.tables import Trace
from ..traces.vocabulary import is_eager_op

SORT_KEYS = ("total", "self", "avg", "min", "max", "count")
GROUPS = ("name", "type", "host", "device")
_FOLDS = {"count": np.add, "total": np.add, "self": np.add, "min": np.minimum, "max": np.maximum}


def cached_op_totals(source: CachedTrace) -> pa.Table:
    return source.table("ops", op_totals)


def op_events(trace: Trace, events: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The events that count as ops (of all, by default), each once, and their time outside other ops."""
    if events is None:
        events = trace.select(kind.op is not None for kind in trace.kinds)
    nesting = nest(trace.track[events], trace.start[events], trace.duration[events])
    # TensorFlow sometimes records an eager op a second time, as the graph op inside it.
    eager = np.array([is_eager_op(kind) for kind in trace.kinds], bool)
    if eager.any():
        inner = np.flatnonzero(nesting.parent >= 0)
        _, ops = np.unique([kind.op or "" for kind in trace.kinds], return_inverse=True)
        own, outer = trace.kind[events[inner]], trace.kind[events[nesting.parent[inner]]]
        repeats = inner[eager[outer] & ~eager[own] & (ops[own] == ops[outer])]
        np.add.at(nesting.self_ns, nesting.parent[repeats], nesting.self_ns[repeats])
        return np.delete(events, repeats), np.delete(nesting.self_ns, repeats)
    return events, nesting.self_ns


def op_totals(trace: Trace, window: np.ndarray | None = None, among: np.ndarray | None = None) -> pa.Table:
    """A row for each kind of op on each device, in nanoseconds, for the ops that start in the window."""
    events, self_ns = op_events(trace, among)
    if window is not None:
        inside = (trace.start[events] >= window[0]) & (trace.start[events] < window[1])
        events, self_ns = events[inside], self_ns[inside]
    devices, device_of_track = np.unique([track.device for track in trace.tracks], return_inverse=True)
    stride = max(1, len(trace.kinds))
    keys = pa.array(device_of_track[trace.track[events]] * stride + trace.kind[events]).dictionary_encode()
    device, kind = np.divmod(keys.dictionary.to_numpy(), stride)
    kinds = [trace.kinds[index] for index in kind.tolist()]
    duration = trace.duration[events]
    values = {
        "count": np.ones_like(duration),
        "total": duration,
        "self": self_ns,
        "min": duration,
        "max": duration,
    }
    return pa.table(
        {
            "name": pa.array([kind.op for kind in kinds], pa.string()),
            "type": pa.array([kind.type for kind in kinds], pa.string()),
            "device": pa.array(devices[device].tolist(), pa.string()),
            **_fold(keys, values),
        }
    )


def check_op_choices(sort_by: str, group_by: str, limit: int | None) -> None:
    for value, allowed, verb in ((sort_by, SORT_KEYS, "sorted"), (group_by, GROUPS, "grouped")):
        if value not in allowed:
            raise InputError(
                f"Ops cannot be {verb} by {quoted(value)}.", f"Choose from {', '.join(allowed)}."
            )
    if limit is not None and limit < 0:
        raise InputError(f"The limit {limit} is negative.", "Give a number of rows.")


def op_statistics(
    hosts: Mapping[str, pa.Table], sort_by: str = "total", ascending: bool = False, group_by: str = "name"
) -> pa.Table:
    """The hosts' totals merged, in milliseconds. Under another grouping, `name` is the group's name."""
    totals = pa.concat_tables(hosts.values()).combine_chunks()
    if group_by == "host":
        name = pa.array(list(hosts)).take(np.repeat(np.arange(len(hosts)), list(map(len, hosts.values()))))
    else:
        name = totals[group_by].combine_chunks()
    op_type = totals["type"].combine_chunks() if group_by in ("name", "type") else pa.repeat("", len(totals))
    keys = pc.binary_join_element_wise(name, op_type, "\0").dictionary_encode()
    _, first = np.unique(keys.indices.to_numpy(), return_index=True)
    sums = _fold(keys, {column: totals[column].to_numpy() for column in _FOLDS})
    sums["avg"] = sums["total"] / sums["count"]
    times = {f"{key}_ms": sums[key] / 1e6 for key in SORT_KEYS if key != "count"}
    table = pa.table({"name": name.take(first), "type": op_type.take(first), "count": sums["count"], **times})
    column = sort_by if sort_by == "count" else f"{sort_by}_ms"
    direction = "ascending" if ascending else "descending"
    return table.sort_by([(column, direction), ("name", "ascending"), ("type", "ascending")])


def _fold(keys: pa.DictionaryArray, values: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    # Arrow's group_by would do, but importing it takes longer than this does.
    groups, results = keys.indices.to_numpy(), {}
    for column, fold in _FOLDS.items():
        results[column] = np.full(len(keys.dictionary), 2**63 - 1 if fold is np.minimum else 0, np.int64)
        fold.at(results[column], groups, values[column])
    return results
