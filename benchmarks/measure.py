"""Wall time and peak memory of a whole process, shared by the benchmarks."""

import os
import platform
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

import jupyter_profiler


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mb: float
    stdout: str


def measure(command: Sequence[str | Path]) -> Measurement:
    """Run a command to its end. The peak is the resident size of its largest process.

    Linux starts a child's peak at its parent's size, so keep large imports and data out of the caller.
    """
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} exited with status {process.returncode}:\n{stderr.read()}")
        peak_bytes = usage.ru_maxrss * (1 if psutil.MACOS else 1024)
        return Measurement(seconds, peak_bytes / 1e6, stdout.read())


def compile_bytecode() -> None:
    """Imports take twice as long without bytecode, which some installers leave out."""
    folders = sysconfig.get_path("purelib"), Path(jupyter_profiler.__file__).parent
    # Unchecked: some packages ship sample files that do not compile.
    subprocess.run([sys.executable, "-m", "compileall", "-qq", "-j0", *folders], stderr=subprocess.DEVNULL)


def hardware() -> str:
    return (
        f"{os.cpu_count()} cores ({platform.machine()}), {psutil.virtual_memory().total / 1e9:.0f} GB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )


def spread(values: Iterable[float], digits: int = 2) -> str:
    """`median (least to most)`."""
    ordered = sorted(values)
    return f"{median(ordered):.{digits}f} ({ordered[0]:.{digits}f} to {ordered[-1]:.{digits}f})"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """As Markdown, ready for docs/benchmarks.md."""
    for row in header, ["---"] * len(header), *rows:
        print("| " + " | ".join(row) + " |")
    print(flush=True)
