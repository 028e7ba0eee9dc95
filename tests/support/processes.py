import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, timeout=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout} s"
        time.sleep(0.05)
    return value


def cli_command(*arguments):
    return [sys.executable, "-m", "jupyter_profiler", *map(str, arguments)]


def run_cli(*arguments, **settings):
    return subprocess.run(cli_command(*arguments), capture_output=True, text=True, timeout=200, **settings)
