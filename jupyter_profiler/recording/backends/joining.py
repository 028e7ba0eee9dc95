"""No profiler can pause, so a paused recording is several traces, joined here."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .base import Stretch


def join_chrome_traces(stretches: Sequence[Stretch]) -> bytes:
    whole, *later = (json.loads(data.decode(errors="replace"), strict=False) for _, data in stretches)
    for trace in later:
        whole["traceEvents"] += trace["traceEvents"]
    return json.dumps(whole).encode()


def join_xspaces(stretches: Sequence[Stretch]) -> bytes:
    """Each counts time from its own start, which old TensorFlow does not record; so our clock places them."""
    from ...xspace_schema import XSpace

    whole = XSpace.FromString(stretches[0].data)
    for began_ns, data in stretches[1:]:
        space = XSpace.FromString(data)
        whole.errors.extend(space.errors)
        whole.warnings.extend(space.warnings)
        for ours, theirs in zip(_stop_time(whole), _stop_time(space), strict=False):
            ours.uint64_value = theirs.uint64_value
        for plane in space.planes:
            known = next((other for other in whole.planes if other.name == plane.name), None)
            target = whole.planes.add(name=plane.name) if known is None else known
            _append_plane(target, plane, began_ns - stretches[0].began_ns)
    return whole.SerializeToString()


def _stop_time(space: Any) -> Iterator[Any]:
    """The stat that holds when the recording ended, if there is one."""
    for plane in space.planes:
        keys = [entry.key for entry in plane.stat_metadata if entry.value.name == "profile_stop_time"]
        yield from (stat for stat in plane.stats if stat.metadata_id in keys)


def _append_plane(target: Any, plane: Any, later_ns: int) -> None:
    stat_ids = _merge_names(target.stat_metadata, plane.stat_metadata)

    def renumber(stats: Iterable[Any]) -> None:
        for stat in stats:
            stat.metadata_id = stat_ids.get(stat.metadata_id, 0)
            if stat.HasField("ref_value"):
                stat.ref_value = stat_ids.get(stat.ref_value, 0)

    for entry in plane.event_metadata:
        renumber(entry.value.stats)
    event_ids = _merge_names(target.event_metadata, plane.event_metadata)
    lines = {line.id: line for line in target.lines}
    for line in plane.lines:
        line.timestamp_ns += later_ns
        known = lines.get(line.id)
        shift_ps = 0 if known is None else (line.timestamp_ns - known.timestamp_ns) * 1000
        for event in line.events:
            event.metadata_id = event_ids.get(event.metadata_id, 0)
            event.offset_ps += shift_ps
            renumber(event.stats)
        if known is None:
            target.lines.append(line)
        else:
            known.events.extend(line.events)
            known.ClearField("duration_ps")


def _merge_names(target: Any, entries: Any) -> dict[int, int]:
    """Adds the names that `target` lacks. Returns each entry's id there."""
    ids = {entry.value.name: entry.key for entry in target}
    next_id = max((entry.key for entry in target), default=0) + 1
    for entry in entries:
        if entry.value.name not in ids:
            target.add(key=next_id, value=entry.value).value.id = ids[entry.value.name] = next_id
            next_id += 1
    return {entry.key: ids[entry.value.name] for entry in entries}
