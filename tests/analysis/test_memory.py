import json
import subprocess
import sys
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jupyter_profiler as jp
from jupyter_profiler.analysis.memory import memory_profile, usage_series
from jupyter_profiler.traces.tables import ALLOCATIONS, Trace, TraceInfo

MIB = 1 << 20
TENSORFLOW_PROGRAM = """
import sys, tensorflow as tf
x = tf.ones((1024, 1024))
tf.profiler.experimental.start(sys.argv[1])
root = tf.sqrt(x)
tall = tf.concat([root, x], 0)
del root, tall
again = tf.sqrt(x)
tf.profiler.experimental.stop()
"""
TORCH_PROGRAM = """
import sys, torch
x = torch.ones(1024, 1024)
with torch.profiler.profile(profile_memory=True) as recording:
    root = torch.sqrt(x)
    tall = torch.cat([root, x])
    del root, tall
    again = torch.sqrt(x)
recording.export_chrome_trace(sys.argv[1] + "/host.pt.trace.json")
"""


def trace_of(changes):
    rows = [{"device": "GPU:0", "allocator": "a", "time_ns": n} | row for n, row in enumerate(changes)]
    return Trace(
        TraceInfo(), [], [], *np.empty((4, 0), int), allocations=pa.Table.from_pylist(rows, ALLOCATIONS)
    )


def bytes_by_op(rows):
    return {row["op"]: row["bytes"] for row in rows}


@pytest.mark.parametrize(
    ("program", "sqrt", "concat"),
    [(TENSORFLOW_PROGRAM, "Sqrt", "ConcatV2"), (TORCH_PROGRAM, "aten::sqrt", "aten::cat")],
    ids=["tensorflow", "torch"],
)
def test_a_real_recording_has_the_sizes_that_the_program_asked_for(tmp_path, program, sqrt, concat):
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)
    (profile,) = jp.load(tmp_path).memory()
    assert profile["peak_bytes"] - profile["earlier_bytes"] == 12 * MIB
    assert bytes_by_op(profile["live_at_peak"]) == {concat: 8 * MIB, sqrt: 4 * MIB}
    assert bytes_by_op(profile["by_op"]) == {concat: 8 * MIB, sqrt: 8 * MIB}


def test_each_gpu_of_a_tensorflow_trace_has_its_profile(shared_traces):
    profiles = jp.load(shared_traces / "public/tf_v100").memory()
    peaks = {profile["device"]: profile["peak_bytes"] for profile in profiles}
    assert peaks == {"CPU": 605952, "GPU:1": 4013344768, "GPU:4": 6208853760, "GPU:6": 6210111488}
    largest = profiles[-1]["live_at_peak"][0]
    assert (largest["shape"], largest["bytes"]) == ("[30522,1024]", pytest.approx(30522 * 1024 * 2, abs=256))
    assert json.loads(json.dumps(profiles)) == profiles
    assert repr(profiles).startswith("host0 GPU:6 (GPU_6_bfc): peak 6.2 GB\n  4.0 GB of it was allocated")


def test_mxnet_has_totals_only(shared_traces):
    profiles = jp.load(shared_traces / "public/mxnet_copy_bound").memory()
    assert [(p["device"], p["peak_bytes"], p["by_op"]) for p in profiles] == [
        ("CPU", 4e8, []),
        ("GPU:0", 8e8, []),
    ]
    assert "does not say which ops" in repr(profiles)


def test_a_run_without_memory_events_says_so(shared_traces):
    without = shared_traces / "public/torch_cpu_gloo"
    profiles = jp.load(without).memory()
    assert profiles == []
    assert "no memory events" in repr(profiles) and "profile_memory=True" in repr(profiles)
    assert "1 of 2 hosts have no memory" in repr(
        jp.load(without, shared_traces / "public/mxnet_cpu").memory()
    )


def test_thinning_keeps_the_ends_and_the_extremes():
    in_use = np.random.default_rng(0).integers(100, 200, 20_000)
    in_use[[7777, 12345]] = 900, 1
    trace = trace_of([{"bytes": 0, "in_use": total} for total in in_use.tolist()])
    (profile,) = memory_profile(trace)
    assert profile["thinned"] and len(profile["times_ns"]) <= 500
    assert {0, 7777, 12345, 19_999} <= set(profile["times_ns"])
    assert profile["in_use_bytes"] == in_use[profile["times_ns"]].tolist()
    assert usage_series(trace)[0][3].tolist() == in_use.tolist()


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 7), st.sampled_from("xyz")), min_size=1, max_size=60),
    st.sets(st.integers(0, 7)),
    st.booleans(),
)
def test_profiles_agree_with_a_plain_replay(moves, held_before, is_old_format):
    """Each move fills an empty address or empties a full one. The old format has only sizes."""
    held, changes = set(held_before), []
    for address, op in moves:
        held ^= {address}
        change = {"bytes": (1 + address % 3) * (1 if address in held else -1), "op": op}
        totals = {"address": address, "in_use": sum(1 + block % 3 for block in held)}
        changes.append(change if is_old_format else change | totals)
    live, history, unmatched = [], [], 0
    for change in changes:
        block = change.get("address", abs(change["bytes"]))
        if change["bytes"] > 0:
            live.insert(0, (block, change))
        elif match := next((entry for entry in live if entry[0] == block), None):
            live.remove(match)
        else:
            unmatched -= change["bytes"]
        history.append([held for _, held in live])
    summed = (unmatched + np.cumsum([change["bytes"] for change in changes])).tolist()
    in_use = summed if is_old_format else [change["in_use"] for change in changes]
    peak, expected = in_use.index(max(in_use)), Counter()
    for change in history[peak]:
        expected[change["op"]] += change["bytes"]

    (profile,) = memory_profile(trace_of(changes))
    assert (profile["in_use_bytes"], profile["peak_ns"]) == (in_use, peak)
    assert bytes_by_op(profile["live_at_peak"]) == expected
    assert profile["earlier_bytes"] == max(in_use) - expected.total()
    assert profile["estimated"] == is_old_format
