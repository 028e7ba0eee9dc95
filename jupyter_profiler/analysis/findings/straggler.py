"""The hosts wait for one of them. It is the one that waits least."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..job import JobHost
from ..thresholds import CULPRIT_WAIT, MOVING_STRAGGLER_SHARE, STRAGGLER_SHARE
from ..wording import listed, short, time_text
from . import host_gap, input_bound, recompilation, small_ops, transfer
from .base import Finding, cost, from_series

_CAUSES = {
    "input": ("waiting for input", input_bound.describe),
    "compile": ("compiling", recompilation.describe),
    "copy": ("copying to and from its device", transfer.describe),
    "host": ("in Python between calls", host_gap.describe),
    "dispatch": ("dispatching ops", small_ops.describe),
}
_UNEVEN_COMPUTE = (
    "Check that every host gets batches of the same size and shape, and that this machine is not throttled, "
    "shared or of a slower type."
)


def judge(group: Sequence[JobHost]) -> Finding | None:
    usual_wait = np.quantile([host.share("waiting") for host in group], 0.75, method="higher")
    culprits = [host for host in group if host.share("waiting") <= CULPRIT_WAIT * usual_wait]
    victims = sorted((host for host in group if host not in culprits), key=lambda host: host.share("waiting"))
    if not victims:
        return None
    witness = victims[len(victims) // 2]
    if not witness.exceeds("waiting", STRAGGLER_SHARE if culprits else MOVING_STRAGGLER_SHARE):
        return None
    if culprits:
        return _steady(sorted(culprits, key=lambda host: -host.blame_ns), victims, witness)
    return _moving(group, witness)


def _steady(culprits: list[JobHost], victims: list[JobHost], witness: JobHost) -> Finding:
    culprit = culprits[0]
    excess = {
        part: culprit.mean_ns(part) - float(np.median([host.mean_ns(part) for host in victims]))
        for part in (*_CAUSES, "compute")
    }
    part = max(excess, key=lambda part: excess[part])
    if part == "compute" or excess[part] <= 0:
        ops, usual = culprit.facts["top_ops"], witness.facts["top_ops"]
        subject = max(ops, key=lambda op: ops[op] - usual.get(op, 0), default=None)
        doing, advice = (
            "computing" + f", most of it in {short(subject or '')}" * bool(subject),
            _UNEVEN_COMPUTE,
        )
    else:
        doing, describe = _CAUSES[part]
        cause = describe(culprit)
        subject, advice = cause.subject, cause.advice
        if subject and subject != "Python":
            doing += f" ({short(subject)})"
    names = [host.name for host in culprits]
    holds = "hold" if names[1:] else "holds"
    message = f"{listed(names)} {holds} up the other hosts, which wait {cost(witness, 'waiting')}."
    if excess[part] > 0:
        who = culprit.name if names[1:] else "It"
        message += f" {who} spends {time_text(excess[part])} more than they do {doing}."
    finding = from_series("straggler", witness, "waiting", subject, message, f"On {culprit.name}: {advice}")
    finding.host, finding.hosts = culprit.name, names
    finding.evidence |= {"cause": part, "excess_ms": excess[part] / 1e6, "witness": witness.name}
    return finding


def _moving(group: Sequence[JobHost], witness: JobHost) -> Finding:
    total = sum(host.blame_ns for host in group) or 1
    blamed = sorted(group, key=lambda host: -host.blame_ns)
    shares = [f"{host.name} {host.blame_ns / total:.0%}" for host in blamed if host.blame_ns]
    message = (
        f"The slowest host changes from step to step, and the others wait {cost(witness, 'waiting')}. "
        f"Their shares of the blame: {listed(shares or ['none'])}."
    )
    advice = (
        "No one machine is at fault, so even out the steps: bucket or pad batches to equal work, prefetch "
        "more input, and have all hosts log, checkpoint and collect garbage in the same step."
    )
    finding = from_series("straggler", witness, "waiting", None, message, advice)
    finding.hosts = [host.name for host in blamed]
    finding.evidence["witness"] = witness.name
    return finding
