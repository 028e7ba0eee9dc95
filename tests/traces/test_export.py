import dataclasses
import json
from collections import Counter
from itertools import combinations

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jupyter_profiler as jp
from jupyter_profiler.errors import InputError, ProfilerError
from jupyter_profiler.traces.export import perfetto
from jupyter_profiler.traces.export.lanes import lanes_of
from tests.support.chrome import attributes, complete, read, spans
from tests.support.processes import run_cli

TIMES = "SELECT name, start_ns, duration_ns FROM events ORDER BY ALL"


@pytest.fixture
def skewed(tmp_path):
    """Two hosts that did the same at the same instant. The clock of `b` is 5 us ahead."""
    for name, start in ("a", 100), ("b", 105):
        (tmp_path / f"{name}.json").write_text(json.dumps([complete("work", start, 10)]))
    profile = jp.load(tmp_path)
    profile._run.files[1] = dataclasses.replace(profile._run.files[1], clock_offset_ns=5000)
    return profile


@pytest.mark.parametrize("folder", ["tf_v100", "jax_tpu_v6e", "torch_dlrm_8rank", "mxnet_cpu"])
def test_an_export_reads_back_with_the_same_events(shared_traces, tmp_path, folder):
    profile = jp.load(shared_traces / "public" / folder)
    again = jp.load(profile.export(tmp_path / "merged.json.gz"))
    offsets = " ".join(f"WHEN '{host}' THEN {offset}" for host, offset in profile._clock_offsets().items())
    aligned = TIMES.replace("start_ns", f"start_ns - CASE host {offsets} END AS start_ns")
    assert again.sql(TIMES).to_arrow() == profile.sql(aligned).to_arrow()
    assert again.notes == []


def test_processes_counters_and_flows(shared_traces, tmp_path):
    profile = jp.load(shared_traces / "public/tf_v100")
    records = json.loads(profile.export(tmp_path / "merged.json").read_text())["traceEvents"]
    processes = {r["pid"]: r["args"]["name"] for r in records if r["name"] == "process_name"}
    assert list(processes.values()) == ["host0 CPU", "host0 GPU:1", "host0 GPU:4", "host0 GPU:6"]
    kernels = Counter(processes[r["pid"]] for r in records if r.get("cat") == "kernel")
    assert kernels == {"host0 GPU:4": 665, "host0 GPU:6": 665}
    assert max(r["args"]["value"] for r in records if r["ph"] == "C") == 6210111488
    phases = Counter(r["ph"] for r in records)
    assert phases["s"] == phases["f"] == profile.sql("SELECT count(launch) AS n FROM events")[0]["n"] > 1000


def test_any_text_and_number_survives(tmp_path, monkeypatch):
    monkeypatch.setattr(perfetto, "_BATCH", 2)
    odd = 'a"b\\c\n\x00\x1f é😀</script>'
    records = [complete(odd, 9 - n + 0.001, 0.5, **{odd: odd, "n": 2**62 + n, "x": 1e-7}) for n in range(5)]
    source = tmp_path / "odd.json"
    source.write_text(json.dumps([*records, complete("bare", 20, 0)]))
    exported = jp.load(source).export(tmp_path / "merged.json").read_bytes()
    json.loads(exported)
    before, after = read(source.read_bytes()), read(exported)
    assert (spans(after), attributes(after)) == (spans(before), attributes(before))


def test_a_trace_without_events_exports(tmp_path):
    (tmp_path / "empty.json").write_text('{"traceEvents": []}')
    profile = jp.load(tmp_path / "empty.json")
    assert json.loads(profile.export(tmp_path / "merged.json").read_text())["traceEvents"] == []
    assert len(pq.read_table(profile.export(tmp_path / "merged.parquet"))) == 0


def test_exports_are_aligned_and_sql_is_as_recorded(skewed, tmp_path):
    assert spans(read(skewed.export(tmp_path / "out.json").read_bytes())) == [("work", 100_000, 10_000)] * 2
    events = skewed.sql("FROM events ORDER BY host")
    assert [row["start_ns"] for row in events] == [100_000, 105_000]
    table = pq.read_table(skewed.export(tmp_path / "it's.PARQUET")).sort_by("host")
    assert table.to_pylist() == [row | {"start_ns": 100_000} for row in events]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 15), st.integers(1, 2)), min_size=1, max_size=40)
)
def test_events_in_one_lane_nest(events):
    trace = read([complete("e", start, duration, tid=tid) for start, duration, tid in events])
    lane, tracks = lanes_of(trace)
    start, end = trace.start, trace.start + trace.duration
    pairs = combinations(range(len(lane)), 2)
    crossing = [(a, b) for a, b in pairs if tracks[lane[a]] == tracks[lane[b]] and start[b] < end[a] < end[b]]
    assert [tracks[n] for n in lane] == trace.track.tolist()
    assert all(lane[a] != lane[b] for a, b in crossing)
    assert crossing or len(tracks) == len(trace.tracks)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("out.csv", "which format"),
        ("a.json", "one of the traces"),
        ("link.json", "one of the traces"),
        ("missing/out.json", "cannot be written"),
        ("folder.json", "not a plain file"),
    ],
)
def test_a_bad_target_is_refused_before_the_work(skewed, tmp_path, name, cause):
    (tmp_path / "link.json").symlink_to("a.json")
    (tmp_path / "folder.json").mkdir()
    skewed._progress = lambda *_: pytest.fail("the traces were read")
    with pytest.raises(InputError, match=cause):
        skewed.export(tmp_path / name)


def test_a_failed_export_keeps_the_earlier_file(skewed, tmp_path):
    target = skewed.export(tmp_path / "out.json")
    before = target.read_bytes()
    (tmp_path / "b.json").unlink()
    with pytest.raises(ProfilerError, match=r"b\.json"):
        skewed.export(target)
    assert target.read_bytes() == before
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.json", "out.json"]


def test_the_export_command(skewed, tmp_path):
    done = run_cli("export", skewed.path, "-o", "out.parquet", "--json", cwd=tmp_path)
    assert len(pq.read_table(json.loads(done.stdout)["path"])) == 2
    assert run_cli("export", skewed.path, "-o", tmp_path / "out.txt").returncode == 2
