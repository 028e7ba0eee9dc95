"""A 1 s capture of up to 1,000 stand-in hosts that return 1 MB each, and the report over them.

Run with `python -m benchmarks.scale`.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from benchmarks.measure import compile_bytecode, hardware, measure, print_table, spread
from tests.support.farm import STRAGGLER, Farm

COUNTS = (100, 300, 1000)
ROUNDS = 3
OPS_A_STEP = 2200
# In a process of its own, which keeps this one small.
WRITE_TRACES = f"""
import pathlib, sys
from tests.support.farm import write_job_traces
write_job_traces(pathlib.Path(sys.argv[1]), {OPS_A_STEP})
"""
CLI = Path(sys.executable).with_name("jupyter-profiler")


def capture_row(farm: Farm, count: int, logdir: Path) -> list[str]:
    runs, margins = [], []
    for _ in range(ROUNDS):
        shutil.rmtree(logdir, ignore_errors=True)
        hosts = " ".join(farm.hosts(count))
        runs.append(
            measure([CLI, "capture", "--hosts", hosts, "--duration", "1s", "--logdir", logdir, "--json"])
        )
        margins += farm.margins()
    assert len(margins) == count * ROUNDS
    sizes = [host["bytes"] for host in json.loads(runs[-1].stdout)["hosts"]]
    return [
        f"{count:,}",
        f"{sum(sizes) / 1e6:,.0f}",
        spread(run.seconds for run in runs),
        f"{(median(run.seconds for run in runs) - 1) / count * 1000:.1f}",
        f"{seconds_to_write(sizes, logdir):.2f}",
        f"{max(run.peak_mb for run in runs):.0f}",
        f"{sum(margin <= 0 for margin in margins)} of {len(margins):,}",
        f"{min(margins) * 1000:.0f}",
    ]


def seconds_to_write(sizes: list[int], folder: Path) -> float:
    data = memoryview(os.urandom(max(sizes)))
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        started = time.perf_counter()
        for at, size in enumerate(sizes):
            Path(scratch, str(at)).write_bytes(data[:size])
        return time.perf_counter() - started


def report_row(count: int, logdir: Path) -> list[str]:
    seconds, peak_mb, report = run_report(logdir)
    assert len(report["hosts"]) == count
    named = [host for found in report["findings"] if found["kind"] == "straggler" for host in found["hosts"]]
    assert named == [STRAGGLER], report["findings"]
    return [
        f"{count:,}",
        f"{seconds:.1f}",
        f"{seconds / count * 1000:.0f}",
        f"{peak_mb:.0f}",
        f"{run_report(logdir)[0]:.1f}",
        named[0],
    ]


def run_report(logdir: Path) -> tuple[float, float, dict]:
    """The seconds, the peak of the resident sizes summed over its processes in MB, and the report."""
    with tempfile.TemporaryFile() as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen([CLI, "report", logdir, "--json"], stdout=output)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        seconds = time.perf_counter() - started
        output.seek(0)
        return seconds, peak / 1e6, json.load(output)


def benchmark(folder: Path) -> None:
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    subprocess.run([sys.executable, "-c", WRITE_TRACES, folder / "traces"], check=True)
    with Farm(max(COUNTS), folder / "traces") as farm:
        rows = [capture_row(farm, count, folder / str(count)) for count in COUNTS]
    print_table(
        [
            "hosts",
            "received, MB",
            "whole process, s",
            "beyond the window, ms a host",
            "only writing the files, s",
            "peak memory, MB",
            "late requests",
            "least margin, ms",
        ],
        rows,
    )
    print_table(
        ["hosts", "report, s", "ms a host", "peak memory, MB", "again, s", "straggler named"],
        [report_row(count, folder / str(count)) for count in COUNTS],
    )


if __name__ == "__main__":
    compile_bytecode()
    print(hardware(), end="\n\n")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark(Path(scratch))
