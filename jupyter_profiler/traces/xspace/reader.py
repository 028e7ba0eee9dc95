"""From the planes of an XSpace to one set of tables."""

from __future__ import annotations

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..limits import UnreadableTrace
from ..tables import ATTRIBUTES, KIND_ATTRIBUTES, Kind, Trace, TraceInfo, Track
from . import meaning
from .decoding import decode, decode_space
from .metadata import Names, as_dict, attributes_of

_PIECE = 30_000
_DECODING_THREADS = 4
# 2001. A line that starts after this is already in Unix time, as old profilers wrote it.
_EPOCH_LIKE_NS = 10**18


@dataclass
class _Plane:
    device: str
    event_names: Names
    stat_names: Names
    stats: dict[str, Any]
    lines: list[dict[str, Any]]
    line_ends: np.ndarray
    payloads: pa.BinaryArray | None
    first_kinds: dict[str, int] = field(default_factory=dict)
    """Until kinds are named, an event's kind is its role's first kind plus its row in `event_names`."""


def read_xspace(file: IO[bytes]) -> Trace:
    planes, info = _open_planes(file)
    stats = {key: value for plane in planes for key, value in plane.stats.items()}
    began, ended = stats.get("profile_start_time"), stats.get("profile_stop_time")
    if isinstance(began, int) and isinstance(ended, int):
        info.window_ns = (began, ended)
    trace = _read_events(planes, info, began if isinstance(began, int) else 0)
    _name_kinds(trace, planes)
    info.framework = meaning.framework_of(trace.kinds, stats)
    meaning.extend_asynchronous_ops(trace)
    trace.in_order()
    trace.allocations = meaning.allocations_of(trace)
    return trace


def _open_planes(file: IO[bytes]) -> tuple[list[_Plane], TraceInfo]:
    space = decode_space(file.read())
    encoded = space["planes"].values
    if not any(encoded.field("name").to_pylist()):
        raise UnreadableTrace("it is not an XSpace, since it has no planes", "Check that it is a trace.")
    info = TraceInfo(hostname=next(iter(space["hostnames"][0].as_py()), ""))
    for column, word in (("errors", "an error"), ("warnings", "a warning")):
        messages = dict.fromkeys(space[column][0].as_py())
        info.notes += [f"The profiler reported {word}: {message}" for message in messages]
    planes = [_open_plane(plane) for plane in encoded]
    for plane in planes:
        if plane.device.startswith(("GPU", "TPU")):
            models = (
                plane.stats.get(key) for key in ("gpu_device_name", "device_type_string", "device_vendor")
            )
            info.devices[plane.device] = str(next(filter(None, models), ""))
    return planes, info


def _open_plane(plane: pa.StructScalar) -> _Plane:
    stat_names = Names(plane["stat_metadata"].values)
    stats = plane["stats"].values
    lines = decode("XLine", plane["lines"].values)
    return _Plane(
        device=meaning.device_of(plane["name"].as_py()),
        event_names=Names(plane["event_metadata"].values),
        stat_names=stat_names,
        stats=as_dict(attributes_of(np.zeros(len(stats), np.int32), stats, stat_names, ATTRIBUTES)),
        lines=lines.drop_columns("events").to_pylist(),
        line_ends=lines["events"].offsets.to_numpy()[1:].copy(),
        payloads=lines["events"].values,
    )


def _read_events(planes: list[_Plane], info: TraceInfo, began: int) -> Trace:
    total = sum(len(plane.payloads or ()) for plane in planes)
    columns = (np.empty(total, dtype) for dtype in (np.int32, np.int32, np.int64, np.int64))
    trace = Trace(info, [], [], *columns)
    pieces = []
    first_event = first_kind = 0
    for plane in planes:
        line_start = first_event
        for line, end in zip(plane.lines, (plane.line_ends + first_event).tolist(), strict=True):
            if end == line_start:
                continue
            role = meaning.role_of(plane.device, line["name"])
            if role not in plane.first_kinds:
                plane.first_kinds[role] = first_kind
                first_kind += len(plane.event_names.names)
            origin = line["timestamp_ns"] + began * (line["timestamp_ns"] < _EPOCH_LIKE_NS)
            trace.track[line_start:end] = len(trace.tracks)
            trace.kind[line_start:end] = plane.first_kinds[role]
            trace.start[line_start:end] = min(max(origin, -(2**62)), 2**62)
            trace.tracks.append(Track(plane.device, line["display_name"] or line["name"] or str(line["id"])))
            line_start = end
        pieces += [(plane, at, first_event + at) for at in range(0, line_start - first_event, _PIECE)]
        first_event = line_start
    with ThreadPoolExecutor(min(_DECODING_THREADS, pa.cpu_count())) as pool:
        results = list(pool.map(lambda piece: _read_piece(trace, *piece), pieces))
    for plane in planes:
        plane.payloads = None
    trace.attributes = pa.concat_tables([trace.attributes, *(attributes for attributes, _ in results)])
    if untimed := sum(count for _, count in results):
        info.notes.append(
            f"{untimed:,} events are totals with no time of their own, or have a negative duration. "
            "They are shown as instants."
        )
    return trace


def _read_piece(trace: Trace, plane: _Plane, first_payload: int, first_event: int) -> tuple[pa.Table, int]:
    """Fills its rows of the columns. Returns their attributes, and how many have no usable time."""
    assert plane.payloads is not None
    events = decode("XEvent", plane.payloads.slice(first_payload, _PIECE))
    rows = slice(first_event, first_event + len(events))
    offset_ps, duration_ps = events["offset_ps"].to_numpy(), events["duration_ps"].to_numpy()
    untimed = (duration_ps < 0) | (events["num_occurrences"].to_numpy() != 0)
    offset = offset_ps // 1000
    trace.kind[rows] += plane.event_names.rows(events["metadata_id"].to_numpy())
    trace.start[rows] += offset
    # Rounding the end, not the duration, keeps a child inside its parent.
    trace.duration[rows] = np.where(untimed, 0, ((offset_ps + duration_ps) // 1000 - offset).clip(min=0))
    owners = events["stats"].value_parent_indices().to_numpy() + first_event
    return attributes_of(owners, events["stats"].values, plane.stat_names, ATTRIBUTES), int(untimed.sum())


def _name_kinds(trace: Trace, planes: list[_Plane]) -> None:
    """Replaces the provisional kinds, which differ from plane to plane, by the final ones."""
    telling = defaultdict(set)
    for key in meaning.TELLING_STATS:
        for slot in np.unique(trace.kind[trace.attribute(key)["event"].to_numpy()]).tolist():
            telling[slot].add(key)
    used = np.zeros(sum(len(plane.event_names.names) * len(plane.first_kinds) for plane in planes), bool)
    used[trace.kind] = True
    final = np.zeros(len(used), np.int32)
    kinds: dict[Kind, int] = {}
    shared_attributes = [trace.kind_attributes]
    for plane in planes:
        for role, first in plane.first_kinds.items():
            rows = np.flatnonzero(used[first : first + len(plane.event_names.names)])
            descriptions, attributes = _describe(plane, rows)
            is_new = np.zeros(len(rows), bool)
            for at, slot in enumerate((rows + first).tolist()):
                kind = meaning.kind_of(role, *descriptions[at], telling.get(slot, ()))
                is_new[at] = kind not in kinds
                final[slot] = kinds.setdefault(kind, len(kinds))
            owners = attributes["kind"].to_numpy()
            attributes = attributes.set_column(0, "kind", pa.array(final[rows + first][owners]))
            shared_attributes.append(attributes.filter(is_new[owners]))
    trace.kind, trace.kinds = final[trace.kind], list(kinds)
    trace.kind_attributes = pa.concat_tables(shared_attributes)


def _describe(plane: _Plane, rows: np.ndarray) -> tuple[list[tuple[str, str, str]], pa.Table]:
    """The name, display name and HLO category of these rows of the metadata, and their attributes."""
    defined = plane.event_names.values
    chosen = defined.take(pa.array(rows, mask=rows == len(defined)))
    display_names, stats = (pc.struct_field(chosen, name) for name in ("display_name", "stats"))
    owners = stats.value_parent_indices().to_numpy()
    attributes = attributes_of(owners, stats.flatten(), plane.stat_names, KIND_ATTRIBUTES)
    hlo = attributes.filter(pc.equal(attributes["key"].cast(pa.string()), "hlo_category"))
    categories = dict(zip(hlo["kind"].to_pylist(), hlo["text"].to_pylist(), strict=True))
    names = zip(plane.event_names.names.take(rows).to_pylist(), display_names.to_pylist(), strict=True)
    return [
        (name, shown or "", categories.get(at) or "") for at, (name, shown) in enumerate(names)
    ], attributes
