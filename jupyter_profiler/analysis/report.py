"""Why the job is slow, or what bounds it if it is not."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ..traces.rows import Rows
from .breakdown import PARTS
from .findings import find_problems
from .findings.base import Finding
from .job import Job, JobHost
from .notes import notes_on
from .wording import counted, short, time_text

if TYPE_CHECKING:
    from .profile import Profile

_MOST_HOSTS_IN_TEXT = 16
_TOP_OPS = 8
_TEXT_WIDTH = 100


class Report:
    """`verdict` is a sentence or two; `findings` are problems only, largest first."""

    def __init__(self, job: Job, profile: Profile, notes: Sequence[str]) -> None:
        self._job = job
        self._profile = profile
        self.path = profile.path
        self.findings: list[Finding] = find_problems(job)
        self.notes = [*notes, *notes_on(job)]
        self.hosts = [_host_json(host) for host in job.hosts]
        self.verdict = self._verdict()

    def steps(self) -> Rows:
        """Each step of each host, split into parts that sum to it. Times count from the run's first event."""
        tables = [
            pa.table(
                {
                    "host": pa.repeat(host.name, len(host.durations)),
                    "step": np.arange(len(host.durations)),
                    "start_ms": (host.series["edges"][:-1] - host.clock_offset_ns - self._job.origin_ns)
                    / 1e6,
                    "duration_ms": host.durations / 1e6,
                    **{f"{part}_ms": host.series[part] / 1e6 for part in PARTS},
                }
            ).slice(0, None if host.has_steps else 0)
            for host in self._job.hosts
        ]
        return Rows(pa.concat_tables(tables))

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "verdict": self.verdict,
            "hosts": self.hosts,
            "findings": [self._finding_json(finding) for finding in self.findings],
            "notes": self.notes,
            "top_ops": self._top_ops(),
        }

    def to_text(self) -> str:
        blocks = [paragraph(self.verdict)]
        for rank, finding in enumerate(self.findings, 1):
            # The verdict has just given the first one's message.
            message = "" if rank == 1 else f" {finding.message}"
            title = paragraph(f"{rank}. {finding.kind} ({finding.share:.0%}).{message}", "   ")
            blocks.append(f"{title}\n{paragraph(f'   Fix: {finding.advice}', '   ')}")
        blocks.append(self._host_table())
        if self._job.pace_setter is None and (ops := self._top_ops()):
            blocks.append(Rows(pa.Table.from_pylist(ops)).to_text())
        blocks.append("\n".join(paragraph(f"Note: {note}", "      ") for note in self.notes))
        return "\n\n".join(filter(None, blocks))

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return import_module("jupyter_profiler.display.outputs").report_output(self)

    def _verdict(self) -> str:
        pace = self._job.pace_setter
        timing = f"A step takes {time_text(pace.median_ns)}." if pace else ""
        if self.findings:
            return f"{self.findings[0].message} {timing}".strip()
        if pace is None:
            return "No whole step was seen, and nothing in the trace stands out; capture for longer."
        parts = self._job.mean_parts_ms()
        bound = max(parts, key=lambda part: parts[part])
        share = parts[bound] / sum(parts.values())
        top_op = next(iter(pace.facts["top_ops"]), None)
        led_by = f", led by {short(top_op)}" if bound == "compute" and top_op else ""
        return f"No problem found. {timing[:-1]} and is bound by {PARTS[bound]} ({share:.0%}){led_by}."

    def _top_ops(self) -> list[dict[str, Any]]:
        """Of the typical host, for one step; or for the whole trace, without steps."""
        ops = (self._job.pace_setter or self._job.hosts[0]).facts["top_ops"]
        return [{"name": name, "self_ms": ns / 1e6} for name, ns in list(ops.items())[:_TOP_OPS]]

    def _finding_json(self, finding: Finding) -> dict[str, Any]:
        fields = asdict(finding)
        fields["range_ms"] = [(instant - self._job.origin_ns) / 1e6 for instant in fields.pop("range_ns")]
        return fields

    def _host_table(self) -> str:
        named = {name for finding in self.findings for name in finding.hosts[:3]}
        hosts = self._job.hosts
        if len(hosts) > _MOST_HOSTS_IN_TEXT:
            hosts = sorted(hosts, key=lambda host: host.name not in named)[:_MOST_HOSTS_IN_TEXT]
        shown = [part for part in PARTS if any(host.share(part) >= 0.005 for host in hosts)]
        rows = [
            {
                "host": host.name,
                "steps": len(host.durations) if host.has_steps else 0,
                "median": time_text(host.median_ns) if host.has_steps else "",
                **{"untraced" if part == "host" else part: f"{host.share(part):4.0%}" for part in shown},
            }
            for host in hosts
        ]
        hidden = len(self._job.hosts) - len(hosts)
        return Rows(pa.Table.from_pylist(rows)).to_text() + f"\nand {counted(hidden, 'more host')}" * bool(
            hidden
        )


def paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, _TEXT_WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _host_json(host: JobHost) -> dict[str, Any]:
    steps = host.facts["steps"] and {
        "count": len(host.durations),
        "median_ms": host.median_ns / 1e6,
        "mean_ms": float(host.durations[host.steady].mean()) / 1e6,
        **host.facts["steps"],
    }
    return {
        "name": host.name,
        "framework": host.info.framework,
        "steps": steps,
        "parts_ms": host.parts_ms(),
        "devices": host.facts["devices"],
        "clock_offset_ms": host.clock_offset_ns / 1e6,
    }
