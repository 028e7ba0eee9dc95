"""Holds the report on each recording to what was planted."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jupyter_profiler

RECORDINGS = Path(__file__).parents[2] / "tests" / "data" / "zoo"


@dataclass(frozen=True)
class Verdict:
    right: bool
    false_alarms: list[str]
    step_error: float | None
    """The worst host's median against the program's own, as a fraction. None if a host has no steps."""


def judge(expected: dict[str, Any], report: dict[str, Any]) -> Verdict:
    """`expected` is a recording's expected.json, and `report` is `Report.to_json()`."""
    found, planted = report["findings"], expected["findings"]
    right = bool(found) and _matches(planted[0], found[0]) if planted else not found
    allowed = {finding["kind"] for finding in planted} | set(expected["may_also"])
    steps = [host["steps"] for host in report["hosts"]]
    errors = [each["median_ms"] / expected["median_ms"] - 1 for each in steps] if all(steps) else []
    false_alarms = [finding["kind"] for finding in found if finding["kind"] not in allowed]
    return Verdict(right, false_alarms, max(errors, key=abs, default=None))


def _matches(planted: dict[str, Any], found: dict[str, Any]) -> bool:
    # Frameworks decorate names, as in jit(train_step), so a subject only has to contain the planted one.
    return (
        found["kind"] == planted["kind"]
        and found["host"] == planted.get("host", found["host"])
        and planted.get("subject", "").lower() in (found["subject"] or "").lower()
    )


def score(recordings: Path) -> None:
    print("| program | planted | found | right | false alarms | step error |\n|---|---|---|---|---|---|")
    verdicts = []
    for file in sorted(recordings.glob("*/expected.json")):
        expected = json.loads(file.read_text())
        report = jupyter_profiler.load(file.parent).report().to_json()
        verdicts.append(verdict := judge(expected, report))
        cells = (
            file.parent.name,
            _describe(expected["findings"]),
            _describe(report["findings"]),
            "yes" if verdict.right else "NO",
            ", ".join(verdict.false_alarms),
            "no steps" if verdict.step_error is None else f"{verdict.step_error:+.1%}",
        )
        print(f"| {' | '.join(cells)} |")
    close = sum(each.step_error is not None and abs(each.step_error) <= 0.05 for each in verdicts)
    print(
        f"\nRight: {sum(each.right for each in verdicts)} of {len(verdicts)}. "
        f"False alarms: {sum(len(each.false_alarms) for each in verdicts)}. "
        f"Median step within 5%: {close} of {len(verdicts)}."
    )


def _describe(findings: list[dict[str, Any]]) -> str:
    words = (filter(None, map(finding.get, ("kind", "host", "subject"))) for finding in findings)
    return "; ".join(map(" ".join, words)) or "nothing"
