"""A cluster with known times: rank 1 comes 60 ms late to each all-reduce, and no two clocks agree."""

import json

from .chrome import complete, thread

STEP_US = 100_000
HOSTILE = "<img src=x onerror=alert(1)>"


def write_cluster(folder, hosts=3, steps=10, small_ops=200):
    folder.mkdir(parents=True, exist_ok=True)
    for rank in range(hosts):
        zero, late = 10**9 + 7_000 * rank, 60_000 * (rank == 1)
        events = [thread(1, 1, "trainer"), thread(1, 2, "heartbeat")]
        events.append(complete(HOSTILE, zero + 50, 5, "user_annotation", tid=2, note=HOSTILE))
        for step in range(steps):
            start = zero + step * STEP_US
            usage = {
                "Device Type": 0,
                "Device Id": -1,
                "Addr": step,
                "Bytes": 64,
                "Total Allocated": 4096 >> step,
            }
            events += [
                complete(f"ProfilerStep#{step}", start, STEP_US, "user_annotation"),
                complete("aten::mm", start + 1_000, 20_000, "cpu_op", batch=step),
                *(complete("aten::add", start + 2_000 + 90 * at, 1, "cpu_op") for at in range(small_ops)),
                complete("gloo:all_reduce", start + 25_000 + late, 70_000 - late, "user_annotation"),
                {"ph": "i", "name": "[memory]", "pid": 1, "tid": 1, "ts": start + 10, "args": usage},
            ]
        trace = {
            "schemaVersion": 1,
            "distributedInfo": {"rank": rank, "world_size": hosts},
            "traceEvents": events,
        }
        (folder / f"{rank}.pt.trace.json").write_text(json.dumps(trace))
    return folder
