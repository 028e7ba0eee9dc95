"""`ops` on PyTorch traces with a cold cache, beside HolisticTraceAnalysis loading them.

Run with `python -m benchmarks.pytorch_reader [FOLDER...]`. Each folder of your own adds a row.
"""

import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.measure import Measurement, compile_bytecode, hardware, measure, print_table, spread

ROUNDS = 3
PEER_REQUIREMENT = "HolisticTraceAnalysis==0.5.0"
PEER = "import sys; from hta.trace_analysis import TraceAnalysis; TraceAnalysis(trace_dir=sys.argv[1])"
OPS_A_STEP = 250
# Ranks and steps.
SIZES = {"8 ranks": (8, 3), "1 rank, large": (1, 300)}


def records_of(steps: int, rng: random.Random) -> Iterator[dict]:
    """As Kineto writes a GPU job with shapes: nested ops, launches, kernels, flows and memory events."""
    ids, now = count(1), 1_419_247_332_000.0

    def event(category: str, name: str, start: float, duration: float, args: dict, gpu: bool = False) -> dict:
        place = {"pid": 0, "tid": 7} if gpu else {"pid": 4037, "tid": 4037}
        times = {"ts": round(start, 3), "dur": round(duration, 3)}
        return {"ph": "X", "cat": category, "name": name, **place, **times, "args": args}

    for step in range(steps):
        yield event(
            "user_annotation", f"ProfilerStep#{step}", now, OPS_A_STEP * 50, {"External id": next(ids)}
        )
        for layer in range(OPS_A_STEP):
            start, size, link = now + rng.uniform(1, 5), 64 * (1 + layer % 24), next(ids)
            shapes = {"Input type": ["float", "float"], "Input Dims": [[256, size], [size, size]]}
            for depth, name in enumerate([f"aten::op{layer % 60}", "aten::empty"]):
                args = {"External id": next(ids), "Record function id": 0, **shapes, "Ev Idx": next(ids)}
                yield event("cpu_op", name, start + depth, rng.uniform(30, 40) / (1 + 9 * depth), args)
            memory = {"Total Allocated": link * 512, "Bytes": size, "Addr": 2**46 + link * 512}
            instant = event("cpu_instant_event", "[memory]", start + 2, 0, {**memory, "Device Type": 1})
            yield {**{key: value for key, value in instant.items() if key != "dur"}, "ph": "i"}
            linked = {"External id": link + 1, "correlation": link}
            launch = event(
                "cuda_runtime", "cudaLaunchKernel", start + 9, rng.uniform(4, 8), {**linked, "cbid": 211}
            )
            shape = {
                "device": 0,
                "stream": 7,
                "registers per thread": 32,
                "grid": [size, 1, 1],
                "block": [128, 1, 1],
            }
            name = f"void at::native::elementwise_kernel<128, {layer % 90}, at::native::Functor<float> >(int)"
            kernel = event("kernel", name, start + 20, rng.uniform(2, 40), {**linked, **shape}, gpu=True)
            for phase, linked_event in ("s", launch), ("f", kernel):
                yield linked_event
                place = {key: linked_event[key] for key in ("pid", "tid", "ts")}
                yield {"ph": phase, "id": link, **place, "cat": "ac2g", "name": "ac2g"}
            now += 50


def generate(folder: Path, ranks: int, steps: int) -> None:
    folder.mkdir()
    for rank in range(ranks):
        job = json.dumps({"backend": "nccl", "rank": rank, "world_size": ranks})
        with gzip.open(folder / f"rank{rank}.pt.trace.json.gz", "wt", compresslevel=1) as file:
            file.write(f'{{\n  "schemaVersion": 1,\n  "distributedInfo": {job},\n  "traceEvents": [')
            for n, record in enumerate(records_of(steps, random.Random(rank))):
                file.write(f"{',' if n else ''}\n  {json.dumps(record)}")
            file.write("\n  ]\n}")


def unpacked_mb(folder: Path) -> float:
    total = 0
    for path in folder.glob("*.json*"):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            total += sum(map(len, iter(lambda: file.read(1 << 20), b"")))
    return total / 1e6


def install_peer(folder: Path) -> Path:
    python = folder / "bin" / "python"
    subprocess.run(["uv", "venv", "-q", "-p", sys.executable, folder], check=True)
    subprocess.run(
        ["uv", "pip", "install", "-q", "--compile-bytecode", "-p", python, PEER_REQUIREMENT], check=True
    )
    return python


def ours(folder: Path) -> Measurement:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        result = measure([sys.executable, "-m", "jupyter_profiler", "ops", folder, "--json"])
    assert "aten::" in result.stdout
    return result


def compare(label: str, folder: Path, peer_python: Path) -> list[str]:
    rounds = [(ours(folder), measure([peer_python, "-c", PEER, folder])) for _ in range(ROUNDS)]
    sides = list(zip(*rounds, strict=True))
    return [
        f"{label}, {unpacked_mb(folder):.0f} MB",
        *(spread(run.seconds for run in side) for side in sides),
        spread((peer.seconds / own.seconds for own, peer in rounds), 1),
        *(f"{median(run.peak_mb for run in side):.0f}" for side in sides),
    ]


def main() -> None:
    compile_bytecode()
    with tempfile.TemporaryDirectory() as scratch:
        peer_python = install_peer(Path(scratch, "peer"))
        folders = {label: Path(scratch, f"traces{n}") for n, label in enumerate(SIZES)}
        for label, folder in folders.items():
            generate(folder, *SIZES[label])
        folders |= {Path(folder).name: Path(folder) for folder in sys.argv[1:]}
        rows = [compare(label, folder, peer_python) for label, folder in folders.items()]
    print(f"{hardware()}; {PEER_REQUIREMENT}\n")
    print_table(["traces, unpacked", "`ops`, s", "HTA, s", "times faster", "`ops`, MB", "HTA, MB"], rows)


if __name__ == "__main__":
    main()
