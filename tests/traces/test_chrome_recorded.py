"""Other people's traces, and the values known for them."""

import gzip
import json
from collections import Counter

import pytest

from tests.support.chrome import read, spans


@pytest.fixture
def files(shared_traces):
    return lambda folder: sorted((shared_traces / "public" / folder).glob("*.json*"))


def durations(trace, **wanted):
    chosen = (all(getattr(kind, field) == value for field, value in wanted.items()) for kind in trace.kinds)
    return trace.duration[trace.select(chosen)].tolist()


def test_eight_ranks(files):
    traces = [read(path.read_bytes()) for path in files("torch_dlrm_8rank")]
    assert [(t.info.rank, t.info.world_size) for t in traces] == [(rank, 8) for rank in range(8)]
    steps = [step for trace in traces for step in durations(trace, category="step")]
    assert (len(steps), round(min(steps) / 1e6, 1), round(max(steps) / 1e6, 1)) == (8, 12.5, 19.9)
    assert [len(durations(t, category="kernel", work="communication")) for t in traces] == [8] * 8


@pytest.mark.parametrize(
    ("folder", "step_us", "input_us"),
    [("torch_resnet50_slow_loader", 1_048_976, 415_791), ("torch_resnet50_fast_loader", 838_152, 8_522)],
)
def test_old_category_names(files, folder, step_us, input_us):
    trace = read(files(folder)[0].read_bytes())
    steps = durations(trace, category="step")
    assert (len(steps), sum(steps)) == (6, step_us * 1000)
    assert sum(durations(trace, category="input")) == input_us * 1000
    assert (trace.launches[~trace.on_host[trace.track]] >= 0).all()


def test_nanosecond_times(files):
    trace = read(files("torch_bert_h100")[0].read_bytes())
    assert trace.info.devices == {"GPU:0": "NVIDIA H100 80GB HBM3"}
    assert len(durations(trace, category="step")) == 1
    # The source's values come from doubles, which are a nanosecond or two off.
    assert sum(durations(trace, category="kernel")) == pytest.approx(307_198, abs=5)
    assert sum(durations(trace, category="copy")) == 2_240
    work = trace.select(kind.category in ("kernel", "copy") for kind in trace.kinds)
    assert (trace.start + trace.duration)[work].max() - trace.start[work].min() == 3_907_825
    assert len(trace.allocations) == 236


def test_two_ranks_of_a_larger_job(files):
    for rank, path in enumerate(files("torch_2_of_128_ranks")):
        trace = read(path.read_bytes())
        assert (trace.info.rank, trace.info.world_size) == (rank, 128)
        steps = {kind.name for kind in trace.kinds if kind.category == "step"}
        assert steps == {"ProfilerStep#551", "ProfilerStep#552"}


def test_a_cpu_only_rank(files):
    content = files("torch_cpu_gloo")[0].read_bytes()
    trace = read(content)
    assert (trace.info.rank, trace.info.world_size, trace.info.devices) == (34, 300, {})
    # Of its 30 records, 12 are metadata and 3 mark the profiler's window.
    phases = Counter(record["ph"] for record in json.loads(gzip.decompress(content))["traceEvents"])
    assert (phases.total(), phases["M"], len(trace.kind)) == (30, 12, 15)
    assert len(durations(trace, work="communication")) == 10


@pytest.mark.parametrize(("folder", "records"), [("mxnet_cpu", 3695), ("mxnet_copy_bound", 169)])
def test_every_mxnet_record_is_accounted_for(files, folder, records):
    content = files(folder)[0].read_bytes()
    trace = read(content)
    metadata = sum(record["ph"] == "M" for record in json.loads(content)["traceEvents"])
    assert metadata + 2 * len(trace.kind) + len(trace.counters) == records
    assert (trace.info.framework, trace.info.notes) == ("mxnet", [])


def test_mxnet_copies_and_memory_belong_to_the_gpu(files):
    trace = read(files("mxnet_copy_bound")[0].read_bytes())
    copies = trace.select(kind.op == "CopyCPU2GPU" and kind.work == "copy" for kind in trace.kinds)
    assert [trace.tracks[track].device for track in trace.track[copies]] == ["GPU:0"] * 2
    rows = [row for row in trace.counters.to_pylist() if row["name"] == "memory"]
    assert ("GPU:0", 800_000_000) in [(row["device"], row["value"]) for row in rows]


def test_tensorflow_json(files):
    trace = read(files("tf_legacy_json")[0].read_bytes())
    assert (trace.info.framework, trace.info.notes, len(spans(trace))) == ("tensorflow", [], 798)
    assert durations(trace, category="input")
    assert durations(trace, op="Adam/add", type="AddV2")
