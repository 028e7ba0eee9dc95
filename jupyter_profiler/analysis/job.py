"""All hosts' summaries together, on one clock, with waiting told apart from communication."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..traces.mapping import HostValue
from ..traces.tables import TraceInfo
from .breakdown import PARTS
from .collectives import Meetings, exposed_time, match_collectives
from .intervals import Intervals
from .thresholds import FEW_STEPS, WITHOUT_WORST_STEP

if TYPE_CHECKING:
    from .summary import Summary


@dataclass(eq=False)
class JobHost:
    name: str
    info: TraceInfo
    facts: dict[str, Any]
    series: dict[str, np.ndarray]
    clock_offset_ns: int
    peers: list[JobHost] = field(default_factory=list, repr=False)
    """The hosts whose collectives match this one's, itself included."""
    blame_ns: float = 0.0
    """How long each of the others waited, on average, in collectives to which this host came last."""

    @cached_property
    def durations(self) -> np.ndarray:
        return np.diff(self.series["edges"])

    @cached_property
    def steady(self) -> np.ndarray:
        """Which steps count: all but those of a warm-up compile."""
        steady = (self.series["compile"] == 0) | bool(self.facts["recompiled"])
        return steady if steady.any() else ~steady

    @property
    def has_steps(self) -> bool:
        return self.facts["steps"] is not None

    @cached_property
    def median_ns(self) -> float:
        return float(np.median(self.durations[self.steady]))

    def mean_ns(self, series: str) -> float:
        return float(self.series[series][self.steady].mean())

    def share(self, series: str) -> float:
        return float(self.series[series][self.steady].sum() / max(1, self.durations[self.steady].sum()))

    def exceeds(self, series: str, threshold: float) -> bool:
        """Whether the share reaches the threshold, and is more than one bad step."""
        time, durations = self.series[series][self.steady], self.durations[self.steady]
        if self.share(series) < threshold:
            return False
        worst = time.argmax()
        rest = (time.sum() - time[worst]) / max(1, durations.sum() - durations[worst])
        return bool(len(time) < FEW_STEPS or rest >= WITHOUT_WORST_STEP * threshold)

    def example_step(self, series: str) -> tuple[int, int]:
        """A step that shows this well without being the extreme, on the job's clock."""
        time = np.where(self.steady, self.series[series], 0)
        showing = np.argsort(time, kind="stable")[-max(1, int((time >= time.mean()).sum())) :]
        start, end = self.series["edges"][showing[len(showing) // 2] :][:2] - self.clock_offset_ns
        return int(start), int(end)

    def parts_ms(self) -> dict[str, float]:
        return {part: self.mean_ns(part) / 1e6 for part in PARTS}


class Job:
    def __init__(self, hosts: Sequence[HostValue[Summary]]) -> None:
        self.hosts = [
            JobHost(
                host.name, host.info, host.value.facts, dict(host.value.series), host.file.clock_offset_ns
            )
            for host in hosts
        ]
        # Of several recordings of one rank, only the last can be set beside the other ranks.
        by_time = sorted(self.hosts, key=lambda host: host.facts["span_ns"][0])
        latest = {host.name if host.info.rank is None else host.info.rank: host for host in by_time}
        current = sorted(latest.values(), key=self.hosts.index) if len(latest) < len(hosts) else self.hosts
        self.repeats_ranks = len(current) < len(hosts)
        self.groups = [
            _settle(meetings, [current[at] for at in meetings.hosts])
            for meetings in match_collectives([host.series for host in current])
        ]
        spans = np.array([np.subtract(host.facts["span_ns"], host.clock_offset_ns) for host in self.hosts])
        spans = spans[[bool(host.facts["events"]) for host in self.hosts]] if len(spans) > 1 else spans
        self.origin_ns, self.end_ns = (int(spans.min()), int(spans.max())) if len(spans) else (0, 0)

    @cached_property
    def pace_setter(self) -> JobHost | None:
        """The host with the median step time, among those with steps."""
        stepping = sorted((host for host in self.hosts if host.has_steps), key=lambda host: host.median_ns)
        return stepping[len(stepping) // 2] if stepping else None

    def mean_parts_ms(self) -> dict[str, float]:
        hosts = [host.parts_ms() for host in self.hosts if host.has_steps or not self.pace_setter]
        return {part: sum(parts[part] for parts in hosts) / len(hosts) for part in PARTS}


def _settle(meetings: Meetings, hosts: list[JobHost]) -> list[JobHost]:
    """Aligns the group's clocks, and moves each host's waiting out of its communication."""
    lead_offset = hosts[0].clock_offset_ns
    waited_until, last = meetings.waits()
    cost = np.zeros(len(last))
    for row, (host, offset) in enumerate(zip(hosts, meetings.offsets, strict=True)):
        seen, start, until = meetings.seen[row], meetings.start[row], waited_until[row]
        exposed = exposed_time(host.series)
        matched = Intervals.union(start[seen], meetings.end[row][seen])
        waiting = _waiting_in_each_step(exposed, Intervals.union(start, until), matched, host.series["edges"])
        host.series["waiting"] = waiting
        host.series["communication"] = host.series["communication"] - waiting
        host.clock_offset_ns, host.peers = lead_offset + offset, hosts
        cost += exposed.within(start, until)
    for host, blame in zip(hosts, np.bincount(last, cost, len(hosts)), strict=True):
        host.blame_ns = blame / (len(hosts) - 1)
    return hosts


def _waiting_in_each_step(
    exposed: Intervals, waited: Intervals, matched: Intervals, edges: np.ndarray
) -> np.ndarray:
    """Collectives at the window's edges, which other hosts' traces miss, are split as the matched ones are."""
    waiting, reach = exposed & waited, Intervals(matched.start[:1], matched.end[-1:])
    fraction = waiting.total / max(1, (exposed & reach).total)
    at_edges = (exposed - reach).within(edges[:-1], edges[1:])
    return waiting.within(edges[:-1], edges[1:]) + (at_edges * fraction).astype(np.int64)
