"""Which rows a host has, and which of them matter enough to open on."""

from __future__ import annotations

import re
from typing import Any

from ...traces.mapping import natural_order
from ...traces.tables import CPU
from .host import OpenHost
from .lanes import Lane

# A thread matters if it works for this much of the steps.
_BUSY = 0.03
_MOST_THREADS = 6
# A track stays folded if its lower lanes are emptier than this.
_NOTICEABLE = 0.005
# How many lanes may start unfolded. In a cluster, the next host should still be in sight.
_LANES_ALONE = 24
_LANES_IN_A_CLUSTER = 8
_OTHERS = "Other threads"
_HASHED_ID = re.compile(r"/-?\d{9,}$")


def layout(host: OpenHost, alone: bool) -> list[dict[str, Any]]:
    """Groups of tracks and counters: accelerators, the threads that matter, then all the others."""
    trace, breakdown = host.trace, host.breakdown
    span = max(1, int(breakdown.edges[-1] - breakdown.edges[0]))

    def share(lane: Lane) -> float:
        return int(lane.duration[lane.touching(*breakdown.edges[[0, -1]])].sum()) / span

    busy = {track: share(host.work(track)) for track in host.tracks}
    by_work = sorted(busy, key=lambda track: -busy[track])
    threads = [track for track in by_work if trace.on_host[track]]
    loop = [track for track in threads if breakdown.cast.loop_tracks[track]][:2]
    main = list(dict.fromkeys(loop + [track for track in threads if busy[track] >= _BUSY]))[:_MOST_THREADS]
    main = main or threads[:_MOST_THREADS]
    streams = [track for track in by_work if not trace.on_host[track]]

    unfolded, left = set(), _LANES_ALONE if alone else _LANES_IN_A_CLUSTER
    for track in [*(track for track in streams if busy[track]), *main]:
        lower = host.lanes(track)[1:]
        has_room = len(lower) <= left or (alone and track in loop[:1])
        if has_room and any(share(lane) >= _NOTICEABLE for lane in lower):
            unfolded.add(track)
            left = max(0, left - len(lower))

    def group(name: str, tracks: list[int], is_open: bool) -> dict[str, Any]:
        return {
            "name": name,
            "device": name != _OTHERS,
            "open": is_open,
            "tracks": [
                {
                    "id": track,
                    "name": _HASHED_ID.sub("", trace.tracks[track].thread),
                    "lanes": len(host.lanes(track)),
                    "open": track in unfolded,
                }
                for track in tracks
            ],
            "counters": [
                {
                    "id": number,
                    "name": counter.name,
                    "bytes": counter.in_bytes,
                    "low": min(0.0, float(counter.values.min())),
                    "high": float(counter.values.max()),
                }
                for number, counter in enumerate(host.counters)
                if counter.device == name
            ],
        }

    devices = {trace.tracks[track].device for track in streams} | {item.device for item in host.counters}
    # Accelerators mostly do the same, so two working ones tell the story.
    working = {trace.tracks[track].device for track in streams if busy[track] >= _BUSY} or devices - {CPU}
    shown = sorted(working, key=natural_order)[: 2 if alone else 1]
    groups = [
        group(device, [track for track in streams if trace.tracks[track].device == device], device in shown)
        for device in sorted(devices - {CPU}, key=natural_order)
    ]
    others = sorted(set(threads) - set(main), key=lambda track: natural_order(trace.tracks[track].thread))
    groups += [group(CPU, main, True), group(_OTHERS, others, False)]
    return [group for group in groups if group["tracks"] or group["counters"]]
