"""The report on real traces with known answers."""

import json
import shutil

import pytest

import jupyter_profiler as jp
from benchmarks.zoo.scoring import RECORDINGS, judge
from tests.support.xspaces import xplane_pb2

# Its steps last 2 ms, and the program's clock also counted some that the trace, which slows them, did not hold.
STEP_TOLERANCE = {"jax_small_ops": 0.06}


@pytest.mark.parametrize("folder", sorted(RECORDINGS.glob("*/")), ids=lambda folder: folder.name)
def test_the_zoo(folder):
    report = jp.load(folder).report()
    verdict = judge(json.loads((folder / "expected.json").read_text()), report.to_json())
    assert (verdict.right, verdict.false_alarms) == (True, []), report
    assert abs(verdict.step_error) <= STEP_TOLERANCE.get(folder.name, 0.05)
    for step in report.steps():
        parts = list(step.values())[4:]
        assert min(parts) >= 0
        assert sum(parts) == pytest.approx(step["duration_ms"])


@pytest.mark.parametrize(
    ("folder", "median_ms", "findings"),
    [
        ("planted/keras_slow_map", 90.5, [("input_bound", None, "MapAndBatch")]),
        ("planted/tf_retracing", 38.9, [("recompilation", None, "train_step")]),
        ("planted/tf_straggler", 110, [("straggler", "worker-1", "Python")]),
        ("planted/keras_healthy", 28.9, []),
        ("public/torch_resnet50_slow_loader", 1048.976 / 6, [("input_bound", None, "DataLoader")]),
        ("public/tf_v100", 21.31, []),
    ],
)
def test_known_answers(shared_traces, folder, median_ms, findings):
    report = jp.load(shared_traces / folder).report()
    assert [(finding.kind, finding.host, finding.subject) for finding in report.findings] == findings
    assert all(host["steps"]["median_ms"] == pytest.approx(median_ms, rel=0.05) for host in report.hosts)


def test_every_public_trace_gets_a_report(shared_traces):
    folders = [folder for folder in (shared_traces / "public").glob("*/") if folder.is_dir()]
    reports = {folder.name: jp.load(folder).report() for folder in folders if folder.name != "damaged"}
    for report in reports.values():
        json.dumps(report.to_json(), allow_nan=False)
        assert all(0 <= finding.share <= 1 and finding.advice for finding in report.findings)
    assert reports["mxnet_copy_bound"].findings[0].kind == "transfer"
    assert reports["torch_resnet50_fast_loader"].findings == []
    assert "126 of the job's 128 ranks are absent" in reports["torch_2_of_128_ranks"].notes[0]
    ranks = reports["torch_dlrm_8rank"].hosts
    assert [(host["name"], host["steps"]["count"]) for host in ranks] == [(f"rank-{n}", 1) for n in range(8)]
    assert all(12.45 <= host["steps"]["median_ms"] <= 19.95 for host in ranks)


@pytest.mark.parametrize("program", ["tf_straggler_rotating", "tf_straggler_slow_input", "jax_straggler"])
def test_clock_offsets_and_file_order_change_nothing(program, tmp_path):
    files = sorted(shutil.copytree(RECORDINGS / program, tmp_path / "run").glob("*.pb"))
    before = jp.load(files).report().to_json()
    space = xplane_pb2.XSpace.FromString(files[1].read_bytes())
    for plane in space.planes:
        for stat in plane.stats:
            if plane.stat_metadata[stat.metadata_id].name in ("profile_start_time", "profile_stop_time"):
                stat.uint64_value += 7_130_000_000
    files[1].write_bytes(space.SerializeToString())
    after = jp.load(files[::-1]).report().to_json()
    assert (after["verdict"], after["findings"]) == (before["verdict"], before["findings"])
    first, second, *_ = (host["clock_offset_ms"] for host in after["hosts"])
    assert second - first == pytest.approx(7130, abs=10)
    assert any("clocks differ by up to 7.1" in note for note in after["notes"])


def test_the_resnet_pair_puts_the_data_loader_first(shared_traces):
    slow, fast = (shared_traces / f"public/torch_resnet50_{speed}_loader" for speed in ("slow", "fast"))
    better, worse = jp.compare(slow, fast), jp.compare(fast, slow)
    assert (better.verdict, worse.verdict) == ("faster", "slower")
    assert better.causes[0]["subject"] == worse.causes[0]["subject"] == "DataLoader"
    assert better.findings_fixed == worse.findings_new == jp.load(slow).report().to_json()["findings"]
