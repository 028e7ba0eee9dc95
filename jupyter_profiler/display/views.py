"""What the report and compare views draw. Times are in ms from the run's origin, on the aligned clock."""

from __future__ import annotations

import json
import posixpath
from typing import Any

import numpy as np
import pyarrow as pa

from ..analysis.comparison import Comparison
from ..analysis.job import Job, JobHost
from ..analysis.memory import cached_memory
from ..analysis.memory_result import MemoryProfiles
from ..analysis.ops import cached_op_totals, op_statistics
from ..analysis.profile import Profile
from ..analysis.report import Report
from ..analysis.summary import Summary, cached_summary
from ..traces.cache import CachedTrace
from ..traces.mapping import HostValue
from .bounds import Limits, extremes, plain

Json = dict[str, Any]
_MOST_POINTS_A_HOST = 2000
_MOST_LIVE_BLOCKS = 50
_MOST_HOSTS_A_FINDING = 16
_MOST_SETTINGS = 32
_FULL = Limits()


def report_view(profile: Profile) -> Json:
    return RunContents(profile).view()


def comparison_view(comparison: Comparison, limits: Limits = _FULL) -> Json:
    view = comparison.to_json()
    for side, report in (("base", comparison._base), ("new", comparison._new)):
        view[side] |= {"title": title_of(report._profile), "host_count": len(report.hosts)}
    view |= {
        "ops": comparison.ops[: limits.ops],
        "op_count": len(comparison.ops),
        "findings_fixed": list(map(_brief, comparison.findings_fixed)),
        "findings_new": list(map(_brief, comparison.findings_new)),
        "notes": _first_notes(comparison.notes, limits),
    }
    return plain(view, limits.characters)


def title_of(profile: Profile) -> str:
    manifest = profile._run.manifest
    return (manifest and manifest.label) or posixpath.basename(profile.path.rstrip("/"))


class RunContents:
    """All that the report view shows, read in one pass over the hosts. A view of any size is cut from it."""

    def __init__(self, profile: Profile) -> None:
        hosts, notes = profile._map(_read_host, "memory")
        summaries = [HostValue(host.name, host.file, host.info, host.value[0]) for host in hosts]
        self.report = Report(Job(summaries), profile, notes)
        self._job = self.report._job
        self._ops = op_statistics({host.name: host.value[1] for host in hosts}, "self")
        self._memory = MemoryProfiles({host.name: host.value[2] for host in hosts}, [])
        self._order = _outliers_first(self.report)

    def view(self, limits: Limits = _FULL) -> Json:
        """Each `*_count` is the whole number of a list that may have been cut."""
        report, job = self.report, self._job
        kept = self._order[: limits.hosts]
        points = min(_MOST_POINTS_A_HOST, limits.step_points // len(kept))
        view = report.to_json()
        view |= {
            "title": title_of(report._profile),
            "window_ms": (job.end_ns - job.origin_ns) / 1e6,
            "step_ms": job.pace_setter and job.pace_setter.median_ns / 1e6,
            "pace_setter": job.pace_setter and job.pace_setter.name,
            "parts_ms": job.mean_parts_ms(),
            "findings": list(map(_brief, view["findings"])),
            "notes": _first_notes(report.notes, limits),
            "hosts": [report.hosts[at] | {"series": self._steps(job.hosts[at], points)} for at in kept],
            "host_count": len(job.hosts),
            "ops": self._ops.slice(0, limits.ops).to_pydict(),
            "op_count": len(self._ops),
            "op_self_ms": float(self._ops["self_ms"].to_numpy().sum()),
            "memory": self._allocators(limits),
            "memory_count": len(self._memory),
            "memory_notes": self._memory.notes,
            "capture": _capture(report._profile, limits),
        }
        return plain(view, limits.characters)

    def _steps(self, host: JobHost, points: int) -> Json | None:
        if not host.has_steps:
            return None
        shown = extremes(host.durations, points)
        return {
            "step": shown.tolist(),
            "start_ms": self._run_ms(host.series["edges"][shown], host).tolist(),
            "duration_ms": (host.durations[shown] / 1e6).tolist(),
        }

    def _allocators(self, limits: Limits) -> list[Json]:
        hosts = {host.name: host for host in self._job.hosts}
        largest = sorted(self._memory, key=lambda found: -found["peak_bytes"])[: limits.allocators]
        copied = ("host", "device", "allocator", "peak_bytes", "in_use_bytes", "earlier_bytes", "estimated")
        return [
            {key: found[key] for key in (*copied, "thinned")}
            | {
                "peak_ms": float(self._run_ms(found["peak_ns"], hosts[found["host"]])),
                "times_ms": self._run_ms(found["times_ns"], hosts[found["host"]]).tolist(),
                "live_at_peak": found["live_at_peak"][:_MOST_LIVE_BLOCKS],
                "live_count": len(found["live_at_peak"]),
            }
            for found in largest
        ]

    def _run_ms(self, instants_ns: Any, host: JobHost) -> np.ndarray:
        return (np.asarray(instants_ns, np.int64) - host.clock_offset_ns - self._job.origin_ns) / 1e6


def _read_host(source: CachedTrace) -> tuple[Summary, pa.Table, list[Json]]:
    return cached_summary(source), cached_op_totals(source), cached_memory(source)


def _outliers_first(report: Report) -> list[int]:
    """Hosts that a finding singles out, then by how far their step is from the median host's."""
    parts = np.array([list(host["parts_ms"].values()) for host in report.hosts])
    distance = np.abs(parts - np.median(parts, axis=0)).sum(axis=1)
    blamed = {finding.host for finding in report.findings}
    return sorted(range(len(parts)), key=lambda at: (report.hosts[at]["name"] not in blamed, -distance[at]))


def _brief(finding: Json) -> Json:
    return finding | {"hosts": finding["hosts"][:_MOST_HOSTS_A_FINDING]}


def _first_notes(notes: list[str], limits: Limits) -> list[str]:
    hidden = len(notes) - limits.notes
    return notes[: limits.notes] + [f"And {hidden:,} more notes."] * (hidden > 0)


def _capture(profile: Profile, limits: Limits) -> Json | None:
    manifest = profile._run.manifest
    if manifest is None:
        return None
    # A manifest is a file that anyone may have edited, so only its texts are known to be texts.
    groups = [group for group in (manifest.options, manifest.metadata) if isinstance(group, dict)]
    settings = [
        [key, value if isinstance(value, str) else json.dumps(value)]
        for group in groups
        for key, value in group.items()
    ]
    failed = [host for host in manifest.hosts if host.status != "ok"]
    return {
        "label": manifest.label,
        "started": manifest.started,
        "duration_ms": manifest.duration_ms if isinstance(manifest.duration_ms, int | float) else None,
        "status": manifest.status,
        "settings": settings[: min(_MOST_SETTINGS, limits.notes)],
        "failed": [
            {"name": host.name, "address": str(host.address), "status": host.status, "message": host.message}
            for host in failed[: limits.hosts]
        ],
        "failed_count": len(failed),
    }
