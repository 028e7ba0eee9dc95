"""What a finding is, and how one host's symptom becomes the job's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..breakdown import Breakdown
from ..job import Job, JobHost
from ..thresholds import UNEVEN_STEPS
from ..wording import listed, time_text


@dataclass
class Finding:
    kind: str
    subject: str | None
    share: float
    message: str
    advice: str
    range_ns: tuple[int, int]
    """A stretch that shows it, on the job's clock."""
    evidence: dict[str, Any] = field(default_factory=dict)
    host: str | None = None
    hosts: list[str] = field(default_factory=list)
    """Every host that is affected, the clearest case first."""


def from_series(
    kind: str, host: JobHost, series: str, subject: str | None, message: str, advice: str
) -> Finding:
    evidence = {"ms_per_step": host.mean_ns(series) / 1e6, "step_ms": host.median_ns / 1e6}
    return Finding(kind, subject, host.share(series), message, advice, host.example_step(series), evidence)


def cost(host: JobHost, series: str) -> str:
    """Like `83 ms a step (92%)`."""
    time, share = time_text(host.mean_ns(series)), host.share(series)
    if not host.has_steps:
        return f"{time} ({share:.0%} of the trace)"
    # The verdict goes on to give the median step, which uneven steps put far from the mean.
    is_even = 1 / UNEVEN_STEPS < host.durations[host.steady].mean() / host.median_ns < UNEVEN_STEPS
    return f"{time} a step ({share:.0%})" if is_even else f"{time} of the average step ({share:.0%})"


def heaviest_op(breakdown: Breakdown, events: np.ndarray, part: str) -> str | None:
    """The op among `events` that has the most time in this part."""
    if not len(events):
        return None
    trace, start = breakdown.trace, breakdown.trace.start[events]
    time = breakdown.parts[part].within(start, start + trace.duration[events]) + 1
    kind = trace.kinds[np.bincount(trace.kind[events], time).argmax()]
    return kind.op or kind.name


def advice_for(host: JobHost, by_framework: Mapping[str, str]) -> str:
    return by_framework.get(host.info.framework, by_framework["other"])


def across_hosts(job: Job, judge: Callable[[JobHost], Finding | None], skipped: set[str]) -> Finding | None:
    """The clearest host's finding, told as the job's."""
    cases = [(finding, host.name) for host in job.hosts if (finding := judge(host))]
    if all(name in skipped for _, name in cases):
        return None
    cases.sort(key=lambda case: (case[1] in skipped, -case[0].share))
    finding, worst = cases[0]
    finding.hosts = [name for _, name in cases]
    if len(cases) < len(job.hosts):
        finding.host = worst
    if len(job.hosts) > 1:
        finding.message = f"On {worst}, {finding.message[0].lower()}{finding.message[1:]}"
    if len(cases) > 1:
        others = listed(finding.hosts[1:]) if finding.host else "every other host"
        finding.message += f" It also affects {others}."
    return finding
