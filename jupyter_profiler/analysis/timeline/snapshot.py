"""As much of the timeline as fits in a saved notebook or an HTML file."""

from __future__ import annotations

import json
import math
from typing import Any

import numpy as np

from .cluster import MOST_OPEN_EVENTS, MOST_OPEN_HOSTS, Cluster
from .layout import layout
from .rows import RowWriter

# The fewest bytes that a block takes, with its commas.
_BLOCK_BYTES = 14
_FEWEST_BINS = 32
_NEAR_ENOUGH = 1.3
_BYTES_FOR_A_HOST = 5_000
_BYTES_FOR_A_HOSTS_THREADS = 45_000
_MOST_RANGES = 4
_MOST_HOSTS = 64


def snapshot(cluster: Cluster, max_bytes: int) -> dict[str, Any]:
    """Gives up detail first, then the threads of all but the telling hosts, then whole hosts."""
    outline = cluster.outline()
    ranked = sorted(
        outline["hosts"], key=lambda host: (host["id"] != outline["unfolded"], not host["findings"])
    )
    # Each host that is kept has to be read, and should not have to be read twice.
    events = np.cumsum([cluster.hosts[host["id"]].facts["events"] for host in ranked])
    kept = max(1, min(_MOST_HOSTS, max_bytes // _BYTES_FOR_A_HOST, int((events <= MOST_OPEN_EVENTS).sum())))
    detailed = min(MOST_OPEN_HOSTS, kept, max(1, max_bytes // _BYTES_FOR_A_HOSTS_THREADS))
    while True:
        hosts = [host for host in outline["hosts"] if host in ranked[:kept]]
        alone = len(cluster.hosts) == 1
        layouts = {host["id"]: layout(cluster.open(host["id"]), alone) for host in ranked[:detailed]}
        frame = {
            "outline": outline | {"hosts": hosts},
            "layouts": {str(host): groups for host, groups in layouts.items()},
            "hostsLeftOut": len(cluster.hosts) - len(hosts),
        }
        keys = {host["id"]: _keys(layouts.get(host["id"], [])) for host in hosts}
        if fitting := _finest(cluster, frame, keys, max_bytes):
            return fitting
        if not hosts:
            return frame | {"kinds": [], "rows": {}, "thinned": True}
        if detailed:
            detailed //= 2
        else:
            kept //= 2


def _finest(
    cluster: Cluster, frame: dict[str, Any], keys: dict[int, list[str]], max_bytes: int
) -> dict[str, Any] | None:
    def attempt(edges: np.ndarray | None) -> dict[str, Any] | None:
        writer, rows, size = RowWriter(cluster), {}, 0
        for host, its_keys in keys.items():
            for key in its_keys:
                row = rows[f"{host}/{key}"] = writer.row(host, key, edges)
                size += len(row["gap"]) * _BLOCK_BYTES // 2
                if size > max_bytes:
                    return None
        thinned = edges is not None or len(frame["layouts"]) < len(cluster.hosts)
        result = frame | {"kinds": writer.kinds, "rows": rows, "thinned": thinned}
        return result if len(json.dumps(result)) <= max_bytes else None

    events = sum(cluster.hosts[int(host)].facts["events"] for host in frame["layouts"])
    if events * _BLOCK_BYTES < max_bytes and (whole := attempt(None)):
        return whole
    best, fits, too_fine = attempt(_edges(cluster, _FEWEST_BINS)), _FEWEST_BINS, max_bytes // _BLOCK_BYTES
    while best and too_fine > fits * _NEAR_ENOUGH:
        bins = math.isqrt(fits * too_fine)
        if finer := attempt(_edges(cluster, bins)):
            best, fits = finer, bins
        else:
            too_fine = bins
    return best


def _edges(cluster: Cluster, bins: int) -> np.ndarray:
    """The opening view and each finding's evidence get four times the bins of the whole run."""
    job = cluster.job
    ranges = [np.subtract(finding.range_ns, job.origin_ns) for finding in cluster.findings[:_MOST_RANGES]]
    fine = [np.linspace(start, end, bins) for start, end in [*ranges, cluster.opening()]]
    whole = np.linspace(0, job.end_ns - job.origin_ns + 1, bins // 4)
    return np.unique(np.concatenate([whole, *fine]).astype(np.int64))


def _keys(groups: list[dict[str, Any]]) -> list[str]:
    keys = ["activity", "steps"]
    for group in groups:
        keys += [f"c{counter['id']}" for counter in group["counters"]]
        for track in group["tracks"]:
            keys += [f"t{track['id']}.{lane}" for lane in range(track["lanes"])]
            keys += [f"t{track['id']}"] * (track["lanes"] > 1)
    return keys
