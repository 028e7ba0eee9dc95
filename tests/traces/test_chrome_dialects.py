"""What each framework's events mean."""

import json
from collections import Counter
from pathlib import Path

import pytest

from tests.support.chrome import attributes, complete, meanings, process, read, spans, thread

DATA = Path(__file__).parent / "data"


def op_counts(trace):
    return Counter(trace.kinds[kind].op for kind in trace.kind)


def test_pytorch():
    """Recorded with PyTorch 2.13: three batches through a compiled Linear(8, 2) and sqrt, on a CPU."""
    trace = read((DATA / "torch_cpu.pt.trace.json.gz").read_bytes())
    categories = Counter(trace.kinds[kind].category for kind in trace.kind)
    assert (trace.info.framework, trace.info.notes) == ("pytorch", [])
    assert (categories["step"], categories["input"], categories["function"]) == (4, 4, 3)
    assert {meanings(trace)[name][1] for name in ("dynamo", "gc", "entire_frame_compile")} == {"compile"}
    assert op_counts(trace)["aten::sqrt"] == 3
    assert meanings(trace)["forward"] == meanings(trace)["Optimizer.step#SGD.step"] == ("CPU", "annotation")
    assert trace.info.window_ns[0] <= trace.span_ns[0]
    made = [row["bytes"] for row in trace.allocations.to_pylist() if row["op"] == "aten::sqrt"]
    assert made == [4 * 2 * 4] * 3


@pytest.mark.parametrize(
    ("category", "name", "meaning"),
    [
        ("Operator", "ProfilerStep#3", ("CPU", "step")),
        ("gpu_user_annotation", "ProfilerStep#3", ("GPU:1", "annotation")),
        ("cuda_sync", "Stream Sync", ("GPU:1", "runtime")),
        ("cuda_driver", "cuLaunchKernel", ("CPU", "launch")),
        ("Runtime", "cudaLaunchKernel", ("CPU", "launch")),
        ("Kernel", "gemm", ("GPU:1", "kernel")),
        ("gpu_memset", "Memset (Device)", ("GPU:1", "fill")),
        ("python_function", "train.py(3): step", ("CPU", "python")),
        ("user_annotation", "nccl:all_reduce", ("CPU", "op")),
        ("user_annotation", "_compile.compile_inner (dynamo_timed)", ("CPU", "compile")),
        ("cpu_op", "Torch-Compiled Region: 0/0", ("CPU", "function")),
        ("cpu_op", "autograd::engine::evaluate_function: AddBackward0", ("CPU", "runtime")),
        ("cpu_op", "record_param_comms", ("CPU", "runtime")),
        ("overhead", "Activity Buffer Request", ("CPU", "runtime")),
    ],
)
def test_pytorch_categories(category, name, meaning):
    trace = read({"schemaVersion": 1, "traceEvents": [complete(name, 1, 1, category)]})
    assert meanings(trace) == {name: meaning}


def test_an_allocation_belongs_to_the_innermost_op_of_its_thread():
    def memory(ts, tid=1):
        args = {"Bytes": ts, "Device Type": 1, "Device Id": 2}
        return {"ph": "i", "name": "[memory]", "pid": 1, "tid": tid, "ts": ts, "args": args}

    ops = [complete("aten::mm", 10, 10, "cpu_op"), complete("aten::empty", 12, 2, "cpu_op")]
    launch = complete("cudaMalloc", 16, 2, "cuda_runtime")
    trace = read([*ops, launch, memory(5), memory(12), memory(13, tid=2), memory(14), memory(17)])
    assert trace.allocations["op"].to_pylist() == [None, "aten::empty", None, "aten::empty", "aten::mm"]
    assert set(trace.allocations["device"].to_pylist()) == {"GPU:2"}


def test_paddle():
    """Recorded with PaddlePaddle 3.3.1: two steps of tanh(Linear(8, 2)) on a CPU."""
    trace = read((DATA / "paddle_cpu.paddle_trace.json.gz").read_bytes())
    assert (trace.info.framework, trace.info.notes, len(trace.tracks)) == ("paddle", [], 1)
    assert [op_counts(trace)[op] for op in ("matmul", "tanh", "MatmulGradNode", "sgd_")] == [2, 2, 2, 4]
    assert meanings(trace)["_DataLoaderIterSingleProcess"] == ("CPU", "input")
    roots = trace.kind[trace.nesting.parent < 0]
    assert [trace.kinds[kind][:2] for kind in roots] == [("ProfileStep#1", "step"), ("ProfileStep#2", "step")]
    made = [row for row in trace.allocations.to_pylist() if row["op"] == "matmul"]
    assert [(row["device"], row["bytes"] > 0, row["address"] > 0) for row in made] == [
        ("CPU", True, True)
    ] * 2


def test_paddle_kernels_are_linked_to_their_launches():
    link = {"correlation id": 9}
    launch = complete("cudaLaunchKernel[5.000 us]", 1, 5, "CudaRuntime", 40, "40(C++)", **link)
    trace = read(
        {"span_index": "0", "traceEvents": [launch, complete("k[2.000 us]", 7, 2, "Kernel", 0, **link)]}
    )
    assert meanings(trace) == {"cudaLaunchKernel": ("CPU", "launch"), "k": ("GPU:0", "kernel")}
    assert trace.launches.tolist() == [-1, 0]


def test_jax():
    """Recorded with JAX 0.10: three marked steps of one jitted function on a CPU."""
    trace = read((DATA / "jax_cpu.trace.json.gz").read_bytes())
    assert (trace.info.framework, trace.info.notes) == ("jax", [])
    steps = trace.select(kind.category == "step" for kind in trace.kinds)
    assert trace.attribute_of(steps, "step_num", "integer").to_pylist() == [0, 1, 2]
    assert meanings(trace)["PjitFunction(<lambda>)"] == ("CPU", "function")
    assert meanings(trace)["ynn_fusion"] == ("CPU", "op")


def test_tensorflow_gpu_lines():
    trace = read(
        [
            process(1, "/host:CPU"),
            process(2, "/device:GPU:3"),
            thread(2, 1, "Stream #14(Compute)"),
            thread(2, 2, "TensorFlow Ops"),
            complete("MatMul", 1, 5, long_name="dense/MatMul:MatMul"),
            complete("cuLaunchKernel", 2, 1, correlation_id="7"),
            complete("gemm", 4, 2, pid=2, correlation_id="7", occupancy="0.5"),
            complete("dense/MatMul", 4, 2, pid=2, tid=2),
        ]
    )
    assert meanings(trace) == {
        "dense/MatMul:MatMul": ("CPU", "op"),
        "cuLaunchKernel": ("CPU", "launch"),
        "gemm": ("GPU:3", "kernel"),
        "dense/MatMul": ("GPU:3", "annotation"),
    }
    assert trace.launches.tolist() == [-1, -1, 1, -1]
    assert attributes(trace)[2] == {"correlation_id": 7, "occupancy": 0.5}


def test_the_tensorflow_1_timeline_counts_each_kernel_once():
    lines = [
        "/job:localhost/replica:0/task:0/device:GPU:0",
        "/device:GPU:0/stream:14",
        "/device:GPU:0/stream:all",
    ]
    records = [process(pid, f"{line} Compute") for pid, line in enumerate(lines)]
    args = {"name": "dense/MatMul", "op": "MatMul"}
    records += [{**complete("MatMul", 1, 2, "Op", pid), "args": args} for pid in range(3)]
    records.append({"ph": "C", "name": "GPU_0_bfc", "pid": 9, "ts": 1, "args": {"GPU_0_bfc": 256}})
    trace = read(json.dumps({"traceEvents": records}))
    assert [track.device for track in trace.tracks] == ["CPU", "GPU:0", "GPU:0"]
    assert [trace.kinds[kind].category for kind in trace.kind] == ["op", "kernel", "annotation"]
    assert trace.kinds[0][2:4] == ("dense/MatMul", "MatMul")
    assert trace.counters.to_pylist() == [
        {"device": "GPU:0", "name": "memory", "time_ns": 1000, "value": 256}
    ]


def test_mxnet_ops_may_overlap_on_one_thread():
    marks = [("B", "push", 1), ("E", "push", 5), ("B", "pull", 3), ("E", "pull", 9)]
    records = [{"ph": ph, "name": name, "ts": ts, "cat": "operator", "pid": 0} for ph, name, ts in marks]
    assert spans(read([process(0, "cpu/0"), *records])) == [("push", 1000, 4000), ("pull", 3000, 6000)]


@pytest.mark.parametrize("spell", [float, str])
def test_numbers_in_the_header_may_be_spelled_otherwise(spell):
    header = {"distributedInfo": {"rank": spell(3)}, "baseTimeNanoseconds": spell(10**18)}
    trace = read({**header, "traceEvents": [complete("gemm", 1, 1, "kernel", spell(0))], "schemaVersion": 1})
    assert (trace.info.rank, trace.tracks[0].device, trace.span_ns[0]) == (3, "GPU:0", 10**18 + 1000)
