import json

import numpy as np
import pytest

import jupyter_profiler as jp
from jupyter_profiler.display.bounds import Limits, extremes, plain
from jupyter_profiler.display.views import RunContents, comparison_view, report_view
from tests.support.runs import ZOO, copy_run, write_steps


def test_the_view_has_the_reports_steps_on_the_reports_clock():
    profile = jp.load(ZOO / "tf_straggler_large_batch")
    view, report = report_view(profile), profile.report()
    assert view["verdict"] == report.verdict
    assert view["hosts"][0]["name"] == report.findings[0].host
    for host in view["hosts"]:
        steps = [step for step in report.steps() if step["host"] == host["name"]]
        for key in ("start_ms", "duration_ms"):
            assert host["series"][key] == pytest.approx([step[key] for step in steps], abs=1e-5)
    assert view["ops"]["name"] == [op["name"] for op in profile.ops("self")]


def test_memory_is_placed_within_the_window():
    profile = jp.load(ZOO / "torch_memory_growth")
    view = report_view(profile)
    largest = view["memory"][0]
    assert largest["peak_bytes"] == max(found["peak_bytes"] for found in profile.memory())
    assert largest["in_use_bytes"][largest["times_ms"].index(largest["peak_ms"])] == largest["peak_bytes"]
    assert 0 <= largest["times_ms"][0] < largest["peak_ms"] <= view["window_ms"]


def test_failed_hosts_and_the_label_come_from_the_manifest(tmp_path):
    view = report_view(jp.load(copy_run("keras_healthy", tmp_path, 0, "mine", [("ps-0", "Refused.")])))
    assert view["title"] == "mine"
    assert view["capture"]["failed"] == [
        {"name": "ps-0", "address": "", "status": "unreachable", "message": "Refused."}
    ]


def test_a_cut_view_keeps_the_outlier_and_the_spike_and_counts_the_rest(tmp_path):
    for host in range(12):
        steps = [90_000 if step == 77 else 1000 for step in range(200)]
        write_steps(tmp_path / f"h{host}.pt.trace.json", steps, ("a", "b", "c"), 600 if host == 9 else 0)
    view = RunContents(jp.load(tmp_path)).view(Limits(hosts=4, step_points=40, ops=2))
    first = view["hosts"][0]
    assert (len(view["hosts"]), view["host_count"], first["name"]) == (4, 12, "h9")
    assert len(first["series"]["step"]) <= 10 < first["steps"]["count"]
    assert first["series"]["duration_ms"][first["series"]["step"].index(77)] == 90
    assert (len(view["ops"]["name"]), view["op_count"]) == (2, 3)


@pytest.mark.parametrize("count", [101, 1000, 100_003])
def test_thinning_keeps_both_extremes(count):
    values = np.random.default_rng(count).random(count)
    kept = extremes(values, 100)
    assert len(kept) <= 100
    assert {values.argmin(), values.argmax()} <= set(kept)


def test_values_become_strict_json():
    assert plain({"a": [float("nan"), float("inf"), "abcdef"]}, 4) == {"a": [None, None, "abc…"]}


def test_a_comparison_names_its_runs():
    view = comparison_view(jp.compare(ZOO / "keras_input_generator", ZOO / "keras_healthy"))
    assert (view["base"]["title"], view["new"]["title"]) == ("keras_input_generator", "keras_healthy")
    assert [finding["kind"] for finding in view["findings_fixed"]] == ["input_bound"]
    assert json.loads(json.dumps(view, allow_nan=False)) == view
