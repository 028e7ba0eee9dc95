import io
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_profiler.traces.limits import UnreadableTrace
from jupyter_profiler.traces.xspace import read_xspace, reader
from tests.support.xspaces import write_xspace, xplane_pb2

IDS = st.sampled_from([0, 1, 2, 3, -5, 2**40])
VALUES = st.one_of(
    st.tuples(st.just("int64_value"), st.integers(-(2**63), 2**63 - 1)),
    st.tuples(st.just("uint64_value"), st.integers(0, 2**63 - 1)),
    st.tuples(st.just("double_value"), st.floats(allow_nan=False)),
    st.tuples(st.just("str_value"), st.text(max_size=5)),
    st.tuples(st.just("bytes_value"), st.binary(max_size=5)),
    st.tuples(st.just("ref_value"), st.integers(0, 4)),
).map(lambda pair: dict([pair]))
STATS = st.lists(st.builds(lambda key, value: {"metadata_id": key, **value}, IDS, VALUES), max_size=3)
TIMES = st.integers(0, 10**13)
EVENT = st.fixed_dictionaries({"metadata_id": IDS, "offset_ps": TIMES, "duration_ps": TIMES, "stats": STATS})
LINE = st.fixed_dictionaries(
    {"name": st.text(min_size=1, max_size=4), "timestamp_ns": TIMES, "events": st.lists(EVENT, max_size=6)}
)
NAMES = st.dictionaries(IDS, st.fixed_dictionaries({"name": st.text(max_size=5)}), max_size=5)
PLANE = st.fixed_dictionaries(
    {
        "name": st.sampled_from(["/host:CPU", "/device:GPU:0"]),
        "lines": st.lists(LINE, max_size=3),
        "event_metadata": NAMES,
        "stat_metadata": NAMES,
    }
)


def by_protobuf(space):
    def name(table, key):
        return table[key].name if key in table else "(unnamed)"

    def value(plane, stat):
        raw = getattr(stat, field := stat.WhichOneof("value"))
        if field == "ref_value":
            return name(plane.stat_metadata, raw)
        return f"{len(raw)} bytes" if field == "bytes_value" else raw

    return Counter(
        (
            line.display_name or line.name,
            name(plane.event_metadata, event.metadata_id),
            line.timestamp_ns + event.offset_ps // 1000,
            line.timestamp_ns + (event.offset_ps + event.duration_ps) // 1000,
            tuple((name(plane.stat_metadata, stat.metadata_id), value(plane, stat)) for stat in event.stats),
        )
        for plane in space.planes
        for line in plane.lines
        for event in line.events
    )


def by_us(trace):
    stats = [[] for _ in trace.kind]
    for row in trace.attributes.to_pylist():
        (value,) = (row[column] for column in ("integer", "real", "text") if row[column] is not None)
        stats[row["event"]].append((row["key"], value))
    return Counter(
        (trace.tracks[track].thread, trace.kinds[kind].name, start, start + duration, tuple(own))
        for track, kind, start, duration, own in zip(*trace.events.to_pydict().values(), stats, strict=True)
    )


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(PLANE, min_size=1, max_size=3))
def test_decoding_matches_protobufs_own_parser(planes):
    space = xplane_pb2.XSpace(planes=planes)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "_PIECE", 4)
        assert by_us(read_xspace(io.BytesIO(space.SerializeToString()))) == by_protobuf(space)


def test_a_mangled_file_is_read_or_refused_and_nothing_else(tmp_path):
    events = [("a:MatMul", 0, 2, {"step_num": 1}), ("MemoryAllocation", 1, 0, {"allocator_name": "x"})]
    whole = write_xspace(tmp_path / "t.pb", {"main": events}, {"TPU:0": {"XLA Ops": events}}).read_bytes()
    chance, outcomes = random.Random(0), Counter()
    for _ in range(400):
        data = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            outcomes[len(read_xspace(io.BytesIO(data)).nesting.depth) >= 0] += 1
        except UnreadableTrace:
            outcomes["refused"] += 1
    assert outcomes.keys() == {True, "refused"}


@pytest.fixture
def read(shared_traces):
    return lambda name: read_xspace(
        io.BytesIO((shared_traces / "public" / name / "host0.xplane.pb").read_bytes())
    )


def counts(trace, key):
    return Counter(key(trace.tracks[t], trace.kinds[k]) for t, k in zip(trace.track, trace.kind, strict=True))


def test_nvidia(read):
    trace = read("tf_v100")
    found = counts(trace, lambda track, kind: (track.device, kind.category))
    assert found["GPU:4", "kernel"] == found["GPU:6", "kernel"] == 665
    assert (found["GPU:1", "kernel"], found["GPU:1", "copy"] > 0) == (0, True)
    assert len(trace.info.devices.keys() - {device for device, _ in found}) == 5
    steps = trace.select(kind.category == "step" for kind in trace.kinds)
    on_devices = {trace.tracks[trace.track[i]].device: round(trace.duration[i] / 1e6, 2) for i in steps}
    assert (on_devices["GPU:4"], on_devices["GPU:6"]) == (19.87, 21.31)

    kernels = trace.select(kind.category == "kernel" for kind in trace.kinds)
    launches = trace.launches[kernels]
    assert (launches >= 0).all()
    assert {trace.kinds[kind].category for kind in trace.kind[launches]} == {"launch"}
    ids = [trace.attribute_of(events, "correlation_id", "integer") for events in (kernels, launches)]
    assert ids[0] == ids[1]


def test_tpu(read):
    trace = read("jax_tpu_v6e")
    found = counts(trace, lambda track, _: "host" if track.device == "CPU" else track)
    assert [found[f"TPU:{chip}", "XLA Modules"] for chip in range(4)] == [105, 103, 103, 103]
    assert [found[f"TPU:{chip}", "XLA Ops"] for chip in range(4)] == [1504, 1503, 1503, 1503]
    assert (found["host"], trace.info.hostname, trace.info.framework) == (19_270, "", "jax")
    assert "flops" in trace.kind_attributes["key"].to_pylist()


def test_amd(read):
    found = counts(read("jax_mi300_conv"), lambda _, kind: kind.category)
    assert (found["kernel"], found["copy"]) == (25, 53)
    trace = read("jax_mi300_8gpu")
    on_device = counts(trace, lambda track, _: track.device)
    assert [on_device[f"GPU:{index}"] for index in range(8)] == [60] + [25] * 7
    assert np.all(trace.start > trace.info.window_ns[0])
