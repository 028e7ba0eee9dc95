"""`ops` and `report` beside XProf, as whole processes, on the reference trace and one ten times larger."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from .measure import Measurement, compile_bytecode, hardware, measure, print_table, spread
from .reference_trace import reference_trace

ROUNDS = 3
XPROF = """
import sys
from xprof.convert.raw_to_tool_data import xspace_to_tool_data
assert xspace_to_tool_data([sys.argv[1]], sys.argv[2], {})[0]
"""
PEER_TOOLS = {"ops": "framework_op_stats", "report": "overview_page"}


def cold_and_warm(command: str, trace: Path) -> list[Measurement]:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        runs = [
            measure([sys.executable, "-m", "jupyter_profiler", command, trace, "--json"]) for _ in range(2)
        ]
    assert runs[0].stdout == runs[1].stdout
    assert "MatMul" in runs[0].stdout
    return runs


def xprof(tool: str, trace: Path) -> Measurement:
    """On a fresh copy, since XProf caches beside the trace."""
    with tempfile.TemporaryDirectory() as folder:
        return measure([sys.executable, "-c", XPROF, shutil.copy(trace, folder), tool])


def main() -> None:
    compile_bytecode()
    small, large = reference_trace(1), reference_trace(10)
    beside_peer, scaling = [], []
    for command, tool in PEER_TOOLS.items():
        rounds = [
            (*cold_and_warm(command, small), xprof(tool, small), cold_and_warm(command, large)[0])
            for _ in range(ROUNDS)
        ]
        cold, warm, peer, tenfold = zip(*rounds, strict=True)
        for label, runs in (
            (f"XProf `{tool}`", peer),
            (f"`{command}`, cold", cold),
            (f"`{command}`, warm", warm),
        ):
            faster = (theirs.seconds / ours.seconds for ours, theirs in zip(runs, peer, strict=True))
            memory = [median(run.peak_mb for run in side) for side in (runs, peer)]
            times = spread(run.seconds for run in runs)
            beside_peer.append(
                [label, times, spread(faster, 1), f"{memory[0]:.0f}", f"{memory[0] / memory[1]:.2f}"]
            )
        growth = (big.seconds / one.seconds for big, one in zip(tenfold, cold, strict=True))
        peak = max(run.peak_mb for run in tenfold)
        of_file = f"{peak * 1e6 / large.stat().st_size:.1f}"
        scaling.append(
            [
                f"`{command}`",
                spread(run.seconds for run in tenfold),
                spread(growth, 1),
                f"{peak:.0f}",
                of_file,
            ]
        )
    print(
        f"{hardware()}; traces of {small.stat().st_size / 1e6:.0f} and {large.stat().st_size / 1e6:.0f} MB\n"
    )
    print_table(["reader", "time, s", "times faster", "peak memory, MB", "to the peer"], beside_peer)
    print_table(
        ["cold, 10x trace", "time, s", "to the 1x trace", "peak memory, MB", "to the file's size"], scaling
    )


if __name__ == "__main__":
    main()
