"""One file a finding. Each may `gather` evidence from a trace, and can `describe` and `judge` a host."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..breakdown import Breakdown
from ..job import Job
from . import (
    communication,
    host_gap,
    input_bound,
    memory_growth,
    recompilation,
    small_ops,
    straggler,
    transfer,
)
from .base import Finding, across_hosts

_RULES = (input_bound, recompilation, communication, transfer, host_gap, small_ops, memory_growth)


def gather_evidence(breakdown: Breakdown) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Facts, and series with a number for each step."""
    evidence = {key: value for rule in _RULES for key, value in rule.gather(breakdown).items()}
    series = {key: value for key, value in evidence.items() if isinstance(value, np.ndarray)}
    return {key: value for key, value in evidence.items() if key not in series}, series


def find_problems(job: Job) -> list[Finding]:
    """Largest first. What slows only a straggler is told as its cause, not again by itself."""
    stragglers = [finding for group in job.groups if (finding := straggler.judge(group))]
    culprits = {name for finding in stragglers for name in finding.hosts}
    findings = list(stragglers)
    for rule in _RULES:
        if finding := across_hosts(job, rule.judge, skipped=set() if rule is memory_growth else culprits):
            findings.append(finding)
    return sorted(findings, key=lambda finding: -finding.share)
