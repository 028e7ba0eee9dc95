"""What changed between two runs, for each step."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from ..traces.rows import Rows
from .breakdown import PARTS
from .job import Job, JobHost
from .report import Report, paragraph
from .thresholds import CONFIDENCE, FEW_STEPS, LARGE_CHANGE, RUN_TO_RUN_NOISE, SAME_WITHIN, UNEVEN_STEPS
from .wording import short, time_text

_RESAMPLES = 1000
_MOST_RESAMPLED_STEPS = 2000
_BLOCKS = 5
_FEWEST_STEPS = 3
_ROWS_IN_TEXT = 8
_SUBJECT_FACTS = {"communication": "collective", "copy": "copy_op", "host": "gap_filler"}
OpTimes = Mapping[tuple[str, str], float]
"""Milliseconds a step on the average host, by name and type."""


class Comparison:
    """`verdict` is faster, slower, same or inconclusive. A `step_change` of 0.25 is 25% slower."""

    def __init__(self, base: Report, new: Report, base_ops: OpTimes, new_ops: OpTimes) -> None:
        self._base, self._new = base, new
        self.notes = [
            f"{side}: {note}" for side, report in (("Base", base), ("New", new)) for note in report.notes
        ]
        self.verdict = "inconclusive"
        self.step_change: float | None = None
        self.interval: list[float] | None = None
        self.causes: list[dict[str, Any]] = []
        self.ops: list[dict[str, Any]] = []
        before, after = base._job.pace_setter, new._job.pace_setter
        if before and after:
            self._judge(before, after)
            self.causes = self._explaining(_part_changes(base._job, new._job))
            self.ops = sorted(
                _op_changes(base_ops, new_ops), key=lambda op: (-abs(op["change_ms"]), op["name"])
            )
        kinds = [{finding.kind for finding in report.findings} for report in (base, new)]
        self.findings_fixed = [
            finding for finding in base.to_json()["findings"] if finding["kind"] not in kinds[1]
        ]
        self.findings_new = [
            finding for finding in new.to_json()["findings"] if finding["kind"] not in kinds[0]
        ]
        self.message = self._message(before, after)

    def is_regression(self, allowed: float) -> bool:
        """Whether steps are slower by more than this fraction, and beyond doubt."""
        if self.step_change is None or self.interval is None or self._too_few_steps():
            return False
        return self.step_change > allowed and (self.verdict == "slower" or self.interval[0] > allowed)

    def to_json(self) -> dict[str, Any]:
        sides = {
            side: {
                "path": report.path,
                "step_ms": pace and pace.median_ns / 1e6,
                "parts_ms": job.mean_parts_ms(),
            }
            for side, report in (("base", self._base), ("new", self._new))
            for job, pace in [(report._job, report._job.pace_setter)]
        }
        return {key: value for key, value in vars(self).items() if not key.startswith("_")} | sides

    def to_text(self) -> str:
        blocks = [paragraph(self.message)]
        for title, rows in (("part", self.causes), ("op", self.ops)):
            columns = [
                {title: row["name"], **{key: row[key] for key in ("base_ms", "new_ms", "change_ms")}}
                | {"": row["status"] if row.get("status") in ("added", "gone") else ""}
                for row in rows[:_ROWS_IN_TEXT]
            ]
            blocks += [Rows(pa.Table.from_pylist(columns)).to_text()] if rows else []
        lines = [f"Fixed: {finding['kind']}. {finding['message']}" for finding in self.findings_fixed]
        lines += [f"New finding: {finding['kind']}. {finding['message']}" for finding in self.findings_new]
        lines += [f"Note: {note}" for note in self.notes]
        return "\n\n".join(filter(None, [*blocks, "\n".join(paragraph(line, "      ") for line in lines)]))

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return import_module("jupyter_profiler.display.outputs").comparison_output(self)

    def _too_few_steps(self) -> bool:
        paces = (report._job.pace_setter for report in (self._base, self._new))
        return any(pace is None or pace.steady.sum() < _FEWEST_STEPS for pace in paces)

    def _judge(self, before: JobHost, after: JobHost) -> None:
        # Hosts step together, so one host's steps are all the evidence there is.
        base, new = before.durations[before.steady], after.durations[after.steady]
        self.step_change = after.median_ns / before.median_ns - 1
        if np.array_equal(base, new):
            self.verdict, self.interval = "same", [0.0, 0.0]
            return
        chance = np.random.default_rng(0)
        changes = _resampled_medians(new, chance) / _resampled_medians(base, chance) - 1
        tail = 0 if min(len(base), len(new)) < FEW_STEPS else (1 - CONFIDENCE) / 2
        low, high = np.quantile(changes, [tail, 1 - tail]).tolist()
        self.interval = [min(low, self.step_change), max(high, self.step_change)]
        margin = 0 if abs(self.step_change) >= LARGE_CHANGE else RUN_TO_RUN_NOISE
        if self._too_few_steps():
            self.notes.append(f"A run has fewer than {_FEWEST_STEPS} steps, which cannot show its noise.")
        elif low > margin or high < -margin:
            self.verdict = "slower" if low > 0 else "faster"
        elif max(-low, high) <= SAME_WITHIN:
            self.verdict = "same"
        of_means = new.mean() / base.mean()
        if not 1 / UNEVEN_STEPS < of_means / (1 + self.step_change) < UNEVEN_STEPS:
            self.notes.append(f"The mean step changed by {of_means - 1:+.0%}: occasional slow steps differ.")

    def _explaining(self, changes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Those that moved the same way as the step come first."""
        direction = -1 if (self.step_change or 0) < 0 else 1
        return sorted(changes, key=lambda change: -direction * change["change_ms"])

    def _message(self, before: JobHost | None, after: JobHost | None) -> str:
        if not (before and after and self.interval):
            side = "base" if before is None else "new"
            return f"Inconclusive: the {side} run has no whole step. Capture for longer."
        message = (
            f"{self.verdict.capitalize()}: a step went from {time_text(before.median_ns)} to "
            f"{time_text(after.median_ns)}, {self.step_change:+.1%} "
            f"({CONFIDENCE:.0%} interval {self.interval[0]:+.1%} to {self.interval[1]:+.1%})."
        )
        if self.verdict in ("faster", "slower"):
            cause = self.causes[0]
            change = (
                f"{time_text(abs(cause['change_ms']) * 1e6)} {'more' if cause['change_ms'] > 0 else 'less'}"
            )
            return f"{message} The main cause is {cause['name']}, which takes {change}."
        return message + " Capture for longer to narrow the interval." * (self.verdict == "inconclusive")


def _resampled_medians(durations: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    """Steps are drawn in long blocks, since a machine's speed drifts and neighbouring steps are alike."""
    durations = durations[:: -(-len(durations) // _MOST_RESAMPLED_STEPS)]
    length = max(1, len(durations) // _BLOCKS)
    firsts = chance.integers(len(durations), size=(_RESAMPLES, len(durations) // length, 1))
    return np.median(durations[(firsts + np.arange(length)).reshape(_RESAMPLES, -1) % len(durations)], axis=1)


def _part_changes(base: Job, new: Job) -> list[dict[str, Any]]:
    before, after = base.mean_parts_ms(), new.mean_parts_ms()
    changes = []
    for part, words in PARTS.items():
        if before[part] or after[part]:
            subject = _subject(base if before[part] > after[part] else new, part)
            changes.append(
                {
                    "part": part,
                    "subject": subject,
                    "name": words + f" ({short(subject or '')})" * bool(subject),
                }
                | _change(before[part], after[part])
            )
    return changes


def _subject(job: Job, part: str) -> str | None:
    if part == "waiting":
        return max(job.hosts, key=lambda host: host.blame_ns).name
    facts = max(job.hosts, key=lambda host: host.mean_ns(part)).facts
    if part == "input":
        return facts["input_source"]["stage"]
    if part == "compile":
        return facts["compiled"][0]["name"]
    return facts[_SUBJECT_FACTS[part]] if part in _SUBJECT_FACTS else None


def _op_changes(base: OpTimes, new: OpTimes) -> list[dict[str, Any]]:
    return [
        {
            "name": op[0],
            "type": op[1],
            "status": "added" if op not in base else "kept" if op in new else "gone",
        }
        | _change(base.get(op, 0.0), new.get(op, 0.0))
        for op in {**base, **new}
    ]


def _change(before: float, after: float) -> dict[str, float]:
    return {"base_ms": before, "new_ms": after, "change_ms": after - before}


def op_times(hosts: list[pa.Table]) -> OpTimes:
    """From each stepping host's `cached_step_ops`."""
    times: dict[tuple[str, str], float] = defaultdict(float)
    for table in hosts:
        for name, op_type, time in zip(*table.to_pydict().values(), strict=True):
            times[name, op_type] += time / len(hosts) / 1e6
    return dict(times)
