"""What limits the verdict."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .job import Job, JobHost
from .thresholds import FEW_STEPS, MS, UNEVEN_HOSTS, UNEVEN_STEPS
from .wording import listed, short, time_text

# Matched collectives end within a few milliseconds of each other even on one clock.
_NOTABLE_OFFSET_NS = 10 * MS
_FEW_OPS = 4


def notes_on(job: Job) -> list[str]:
    each_host = by_host(
        ((host.name, note) for host in job.hosts for note in _host_notes(host)), len(job.hosts)
    )
    return [*_job_notes(job), *each_host]


def by_host(notes: Iterable[tuple[str, str]], host_count: int) -> list[str]:
    """Each note once, naming its hosts unless it holds for all."""
    sources: dict[str, list[str]] = {}
    for host, note in notes:
        sources.setdefault(note, []).append(host)
    return [
        note if len(names) == host_count else f"{listed(names)}: {note}" for note, names in sources.items()
    ]


def _job_notes(job: Job) -> Iterator[str]:
    ranks = {host.info.rank for host in job.hosts if host.info.rank is not None}
    expected = max(host.info.world_size or host.facts["group_size"] or 0 for host in job.hosts)
    if (absent := expected - len(ranks or job.hosts)) > 0:
        yield f"{absent:,} of the job's {expected:,} ranks are absent, so a straggler among them cannot be named."
    if job.repeats_ranks:
        yield "Some ranks were recorded more than once. Only their last recordings are set beside each other."
    offsets = [host.clock_offset_ns for host in job.hosts]
    if (apart := max(offsets) - min(offsets)) > _NOTABLE_OFFSET_NS:
        yield f"The hosts' clocks differ by up to {time_text(apart)}; the timeline is aligned to correct that."
    if len(job.hosts) > 1 and not job.groups:
        yield "No collectives match across the hosts, so waiting for one another cannot be measured."
        if (usual := job.pace_setter) is not None:
            slowest = max((host for host in job.hosts if host.has_steps), key=lambda host: host.median_ns)
            fastest = min(host.median_ns for host in job.hosts if host.has_steps)
            if slowest.median_ns > UNEVEN_HOSTS * min(usual.median_ns, fastest):
                yield f"{slowest.name} takes {slowest.median_ns / fastest:.1f} times as long a step as the fastest."
    if (host := job.pace_setter) and (
        mean := host.durations[host.steady].mean()
    ) > UNEVEN_STEPS * host.median_ns:
        longest = time_text(host.durations[host.steady].max())
        yield f"Steps are uneven: their mean is {time_text(mean)}, and the longest took {longest}."


def _host_notes(host: JobHost) -> Iterator[str]:
    facts = host.facts
    if not facts["events"]:
        yield "The trace has no events. Capture while the job is training."
        return
    if not host.has_steps:
        yield "No whole step was seen, so shares are of the whole trace; capture for longer."
    elif facts["steps"]["source"] == "inferred":
        yield f"There are no step markers, so steps are inferred from {facts['steps']['basis']}."
        if facts["ops_per_step"] < _FEW_OPS and host.median_ns < MS:
            yield "These steps hold so few ops that a real one may be many of them. jp.step() marks it."
    if host.has_steps and len(host.durations) < FEW_STEPS:
        yield f"With so few steps ({len(host.durations)}), the figures are rough; capture for longer."
    if facts["gpu_unseen"]:
        yield (
            "The job uses a GPU, but the trace has no device events, so its compute is not seen. Set the "
            "device tracer level to 1, and check that CUPTI is installed and allowed to profile."
        )
    elif host.info.devices and not facts["devices"]:
        yield "The trace names a GPU or TPU but has no device events, so this is a verdict on the host alone."
    elif not facts["top_ops"]:
        yield "The trace has no compute ops, so untraced time may be compute. Raise the host tracer level."
    if once := [function for function in facts["compiled"] if not function["recurs"]]:
        names = listed([short(function["name"]) for function in once])
        yield f"A warm-up compile of {names} is in the trace. It does not recur, so it is no finding."
