"""The run's hosts on one clock. Traces are read when asked for, and only so many are held."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ...traces.cache import CachedTrace
from ...traces.files import TraceFile
from ...traces.limits import UnreadableTrace
from ..collectives import match_collectives
from ..findings import find_problems
from ..intervals import Intervals
from ..job import Job
from ..summary import cached_summary, summarize
from .activity import Activity
from .host import OpenHost

if TYPE_CHECKING:
    from ..profile import Profile

_K = TypeVar("_K")
_V = TypeVar("_V")
MOST_OPEN_HOSTS = 16
MOST_OPEN_EVENTS = 40_000_000
# A folded host needs only its activity, which is small, and a screen shows dozens.
_MOST_ACTIVITIES = 256
_MOST_CHANGES = 20_000_000
_FEW_HOSTS = 8
_STEPS_AT_FIRST = 3


class Cluster:
    """Hosts are numbered in the order of their names."""

    def __init__(self, profile: Profile) -> None:
        self._open: dict[TraceFile, OpenHost] = {}
        self._activities: dict[int, Activity] = {}
        if len(profile._run.files) == 1:
            self._summarize_here(profile._run.files[0])
        summaries, _ = profile._map(cached_summary, "summary")
        self._files = [summary.file for summary in summaries]
        self.job = Job(summaries)
        self.hosts = self.job.hosts
        self.findings = find_problems(self.job)

    def zero(self, host: int) -> int:
        """The run's origin, on this host's clock."""
        return self.job.origin_ns + self.hosts[host].clock_offset_ns

    def open(self, host: int) -> OpenHost:
        return self._opened(self._files[host])

    def activity(self, host: int) -> Activity:
        def make() -> Activity:
            return Activity(self.open(host).breakdown.parts, self._waits.get(self.hosts[host].name))

        return _recent(self._activities, host, make, len, _MOST_ACTIVITIES, _MOST_CHANGES)

    def outline(self) -> dict[str, Any]:
        named: dict[str, list[str]] = {}
        # The fewer hosts a finding names, the more it says of each; one about every host says nothing.
        for finding in sorted(self.findings, key=lambda finding: len(finding.hosts)):
            if len(finding.hosts) < len(self.hosts):
                for name in finding.hosts:
                    named.setdefault(name, []).append(finding.kind)
        hosts = [
            {"id": number, "name": host.name, "findings": named.get(host.name, [])}
            for number, host in enumerate(self.hosts)
        ]
        rank = {name: place for place, name in enumerate(named)}
        by_rank = sorted(hosts, key=lambda host: rank.get(str(host["name"]), len(rank)))
        return {
            "end": max(1, self.job.end_ns - self.job.origin_ns),
            "opening": self.opening(),
            "unfolded": by_rank[0]["id"],
            "hosts": by_rank if len(hosts) > _FEW_HOSTS else hosts,
        }

    def opening(self) -> list[int]:
        """A few steps, around the first finding's evidence if there is one."""
        job, pace = self.job, self.job.pace_setter
        whole = [0, max(1, job.end_ns - job.origin_ns)]
        if pace is None:
            return whole
        edges = pace.series["edges"] - pace.clock_offset_ns
        middle = len(edges) // 2
        if self.findings:
            middle = int(np.searchsorted(edges, sum(self.findings[0].range_ns) // 2))
        first = max(0, min(middle - 2, len(edges) - 1 - _STEPS_AT_FIRST))
        start, end = (edges[first : first + _STEPS_AT_FIRST + 1][[0, -1]] - job.origin_ns).tolist()
        return whole if end - start > whole[1] / 2 else [start, end]

    @cached_property
    def _waits(self) -> dict[str, Intervals]:
        return {
            group[at].name: Intervals.union(start, until)
            for group in self.job.groups
            for meetings in match_collectives([host.series for host in group])
            for at, start, until in zip(meetings.hosts, meetings.start, meetings.waits()[0], strict=True)
        }

    def _opened(self, file: TraceFile) -> OpenHost:
        def make() -> OpenHost:
            return OpenHost(CachedTrace(file).trace)

        def size(host: OpenHost) -> int:
            return len(host.trace.kind)

        return _recent(self._open, file, make, size, MOST_OPEN_HOSTS, MOST_OPEN_EVENTS)

    def _summarize_here(self, file: TraceFile) -> None:
        """A lone host is sure to be shown, so one reading serves both its summary and its rows."""
        source = CachedTrace(file)
        if not source.has("summary"):
            # The map that follows reports an unreadable file.
            with contextlib.suppress(UnreadableTrace):
                host = self._open[file] = OpenHost(source.trace)
                source.table("summary", lambda _: summarize(host.breakdown))
                _ = source.info


def _recent(
    held: dict[_K, _V], key: _K, make: Callable[[], _V], size: Callable[[_V], int], most: int, room: int
) -> _V:
    """Gets or makes a value, and drops those used longest ago."""
    if key in held:
        held[key] = held.pop(key)
        return held[key]
    held[key] = make()
    while len(held) > 1 and (len(held) > most or sum(map(size, held.values())) > room):
        del held[next(iter(held))]
    return held[key]
