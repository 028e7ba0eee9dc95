"""Runs the programs and traces them as a user would."""

import json
import multiprocessing
import shutil
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np

import jupyter_profiler

from . import traces
from .harness import CASES, Case, Job

FRAMEWORKS = ("tf", "keras", "jax", "torch")
ATTEMPTS = 4
# Steps that differ by more than this (interquartile range over median) were disturbed by other work.
MAX_SPREAD = 0.12
START_TIMEOUT_S = 90
SETTLE_S = 0.7

# Forking spares each program the import of its framework. Nothing that forks has started a runtime.
_processes = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Recording:
    files: dict[str, bytes]
    clocks: list[np.ndarray]
    """For each rank, the wall and processor nanoseconds of each whole step in the window."""

    @property
    def quartiles_ms(self) -> np.ndarray:
        return np.percentile(np.concatenate(self.clocks)[:, 0], [25, 50, 75]) / 1e6

    @property
    def spread(self) -> float:
        low, median, high = self.quartiles_ms
        return (high - low) / median

    def __str__(self) -> str:
        cores = " ".join(f"{clock[:, 1].sum() / clock[:, 0].sum():.2f}" for clock in self.clocks)
        return (
            f"{len(self.clocks[0])} steps of {self.quartiles_ms[1]:.1f} ms, spread {self.spread:.0%}, "
            f"cores {cores}, {sum(map(len, self.files.values())) // 1000} kB"
        )


def record(names: Sequence[str], into: Path) -> bool:
    """Whether all were recorded. A framework's name stands for all its programs."""
    outcomes = []
    for framework in FRAMEWORKS:
        if wanted := [name for name in names if name.split("_")[0] == framework]:
            outcomes.append(_in_child(_record_framework, framework, wanted, into))
    return all(outcomes)


def _in_child(function: Callable[..., None], *arguments: object) -> bool:
    process = _processes.Process(target=function, args=arguments)
    process.start()
    process.join()
    return process.exitcode == 0


def _record_framework(framework: str, names: list[str], into: Path) -> None:
    module = import_module(f"{__package__}.{framework}_programs")
    known = [name for name in CASES if name.startswith(framework)]
    if unknown := set(names) - {framework, *known}:
        sys.exit(f"There is no program {min(unknown)}. Choose from {', '.join(known)}.")
    names = known if framework in names else names
    outcomes = [_in_child(_record_case, CASES[name], module.start, into / name) for name in names]
    sys.exit(not all(outcomes))


def _record_case(case: Case, start: Callable[[Job], None], folder: Path) -> None:
    attempts = _trace_from_inside if case.name.startswith("torch") else _capture_from_outside
    recordings = []
    for recording in attempts(case, start):
        recordings.append(recording)
        if recording.spread <= MAX_SPREAD:
            break
    best = min(recordings, key=lambda each: each.spread)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, data in best.files.items():
        (folder / name).write_bytes(data)
    expected = {
        "findings": case.findings,
        "may_also": case.may_also,
        "median_ms": round(best.quartiles_ms[1] / case.steps_per_tick, 3),
        "planted": case.program.__doc__,
    }
    (folder / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")
    warning = " (uneven: record it again on a quieter machine)" if best.spread > MAX_SPREAD else ""
    print(f"{case.name}: {best}{warning}", flush=True)


def _capture_from_outside(case: Case, start: Callable[[Job], None]) -> Iterator[Recording]:
    with _running(case, start) as (jobs, processes):
        deadline = time.monotonic() + START_TIMEOUT_S
        while not all(job.ready.exists() for job in jobs):
            if time.monotonic() > deadline or not all(process.is_alive() for process in processes):
                sys.exit(f"{case.name} did not start training.")
            time.sleep(0.05)
        time.sleep(SETTLE_S)
        hosts = [f"worker-{job.rank}=127.0.0.1:{job.ports[job.rank]}" for job in jobs]
        for _ in range(ATTEMPTS if case.repeatable else 1):
            capture = jupyter_profiler.capture(hosts, case.seconds, jobs[0].folder / "logs")
            if capture.status != "complete":
                sys.exit(f"{case.name}: {capture}")
            files = {file.name: file.read_bytes() for file in sorted(capture.path.glob("*.xplane.pb"))}
            clocks = [
                _steps(job, *traces.window(data)) for job, data in zip(jobs, files.values(), strict=True)
            ]
            yield Recording({name: traces.publishable_xspace(data) for name, data in files.items()}, clocks)


def _trace_from_inside(case: Case, start: Callable[[Job], None]) -> Iterator[Recording]:
    for _ in range(ATTEMPTS):
        with _running(case, start) as (jobs, processes):
            for process in processes:
                process.join(START_TIMEOUT_S)
                if process.exitcode != 0:
                    sys.exit(f"{case.name} did not finish.")
            exported = jobs[0].folder.glob("*.json")
            files = {f"{file.name}.gz": traces.publishable_chrome_trace(file) for file in exported}
            yield Recording(files, [_steps(job, 0, time.time_ns()) for job in jobs])


def _steps(job: Job, start_ns: int, stop_ns: int) -> np.ndarray:
    ticks = np.loadtxt(job.clock, np.int64, ndmin=2)
    return np.diff(ticks[(ticks[:, 0] >= start_ns) & (ticks[:, 0] <= stop_ns)], axis=0)


@contextmanager
def _running(case: Case, start: Callable[[Job], None]) -> Iterator[tuple[list[Job], list]]:
    def run(job: Job) -> None:
        start(job)
        case.program(job)

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ports = _free_ports(case.ranks + 1)
        jobs = [Job(rank, ports, folder) for rank in range(case.ranks)]
        processes = [_processes.Process(target=run, args=(job,)) for job in jobs]
        for process in processes:
            process.start()
            stack.callback(process.join)
        for process in processes:
            stack.callback(process.kill)  # tf.distribute workers outlive SIGTERM.
        yield jobs, processes


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]
