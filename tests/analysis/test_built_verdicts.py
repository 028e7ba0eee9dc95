"""The rules, on traces built to show one thing exactly."""

import json
import random

import pytest

import jupyter_profiler as jp
from tests.support.processes import run_cli
from tests.support.xspaces import write_xspace

CALL = {"tf_function_call": "notTraced-nonXla"}


def loop(folder, durations, work=1.0, op="a:MatMul", name="w", extra=(), **settings):
    """Calls of train_step, each computing for a fraction of its step."""
    starts = [sum(durations[:at]) for at in range(len(durations))]
    steps = list(zip(starts, durations, strict=True))
    threads = {
        "python": [*(("train_step", start, length * work, CALL) for start, length in steps), *extra],
        "tf_Compute": [(op, start, length * work) for start, length in steps],
    }
    return write_xspace(folder / f"{name}.xplane.pb", threads, **settings)


def noisy(mean, spread, seed, count=40):
    chance = random.Random(seed)
    return [mean * (1 + chance.uniform(-spread, spread)) for _ in range(count)]


def report_of(tmp_path, threads, devices=None):
    return jp.load(write_xspace(tmp_path / "w.xplane.pb", threads, devices)).report()


def sequence(names, length=1.0):
    return [(name, at * length, length) for at, name in enumerate(names)]


def test_a_healthy_run_says_what_bounds_it(tmp_path):
    report = jp.load(loop(tmp_path, [50] * 10, warnings=["Buffer full."])).report()
    assert report.findings == []
    assert report.verdict == "No problem found. A step takes 50 ms and is bound by compute (100%), led by a."
    assert "Buffer full." in report.notes[0]
    assert "inferred from calls of train_step" in report.notes[1]


def test_with_no_whole_step_the_ops_are_still_there(tmp_path):
    profile = jp.load(loop(tmp_path, [900]))
    assert profile.report().hosts[0]["steps"] is None
    assert "capture for longer" in profile.report().verdict
    assert profile.report().to_json()["top_ops"] == [{"name": "a", "self_ms": 900}]
    assert profile.ops()[0]["total_ms"] == 900


def test_an_empty_trace(tmp_path):
    assert "no events" in report_of(tmp_path, {}).notes[0]


@pytest.mark.parametrize(
    ("turn", "prefix"),
    [
        (["MatMul", "Tanh"] * 9 + ["Mean"] + ["TanhGrad", "MatMul"] * 9, []),
        (["MatMul", "Tanh"] * 20 + ["Softmax"], []),
        (["MatMul", "ReluGrad", "AssignSubVariableOp"], ["RandomUniform"] * 3),
    ],
)
def test_eager_steps_are_turns_of_the_op_sequence_not_layers(tmp_path, turn, prefix):
    ops = [f"EagerLocalExecute: {op}" for op in [*prefix, *(turn * 12)[2:-1]]]
    assert report_of(tmp_path, {"python": sequence(ops)}).hosts[0]["steps"]["median_ms"] == len(turn)


@pytest.mark.parametrize(
    ("calls", "step_ms"),
    [
        (["d_step"] * 5 + ["g_step"], 6),
        (["train_step"] * 7 + ["eval_step"], 1),
        (["grads", "apply"], 2),
        (["train"] * 20 + ["evaluate"], 1),
    ],
)
def test_several_functions(tmp_path, calls, step_ms):
    events = [(*event, CALL) for event in sequence(calls * 6)]
    assert report_of(tmp_path, {"python": events}).hosts[0]["steps"]["median_ms"] == step_ms


def test_a_loop_of_one_op_is_cut_where_it_pauses_or_else_gets_a_note(tmp_path):
    ops = sequence(["EagerLocalExecute: Mul"] * 30, 0.1)
    pausing = [(name, start + 7 * turn, length) for turn in range(12) for name, start, length in ops]
    assert report_of(tmp_path, {"python": pausing}).hosts[0]["steps"]["median_ms"] == 7
    assert "jp.step()" in report_of(tmp_path, {"python": ops}).notes[-1]


def test_two_functions_of_one_name_make_one_step(tmp_path):
    calls = [(*event, CALL) for event in sequence(["<lambda>"] * 20)]
    threads = {"python": calls, "tf_Compute": sequence(["grad:MatMul", "update:Sub"] * 10)}
    assert report_of(tmp_path, threads).hosts[0]["steps"]["median_ms"] == 2


def test_calls_that_run_ahead_are_timed_by_their_work(tmp_path):
    calls = [("PjitFunction(step)", at * 0.1, 0.05) for at in range(10)]
    work = [(*event, {"hlo_op": event[0]}) for event in sequence(["dot", "tanh", "dot.1", "add"] * 10, 5)]
    report = report_of(tmp_path, {"python": calls, "tf_XLA": work})
    assert (report.hosts[0]["steps"]["median_ms"], report.findings) == (20, [])


def test_markers_are_measured_start_to_start_and_a_cut_one_is_left_out(tmp_path):
    short = [("train", at * 50, 2, {"step_num": at}) for at in range(6)]
    cut = [("train", at * 50, 50 if at < 5 else 1, {"step_num": at}) for at in range(6)]
    for markers in (short, cut):
        steps = report_of(tmp_path, {"python": markers}).hosts[0]["steps"]
        assert (steps["count"], steps["mean_ms"], steps["source"]) == (5, 50, "markers")


def test_one_compile_and_one_pause_are_no_findings(tmp_path):
    warm_up = jp.load(loop(tmp_path, [900] + [50] * 9, extra=[("backend_compile", 1, 800)])).report()
    assert (warm_up.findings, warm_up.hosts[0]["steps"]["mean_ms"]) == ([], 50)
    assert "warm-up compile of train_step" in warm_up.notes[-1]
    starts = [at * 50 + 900 * (at > 4) for at in range(10)]
    paused = report_of(
        tmp_path, {"python": [("f", s, 50, CALL) for s in starts], "ops": [("a:Mul", s, 50) for s in starts]}
    )
    assert paused.findings == []
    assert "uneven" in paused.notes[0]


def test_a_busy_machine_does_not_turn_small_ops_into_a_host_gap(tmp_path):
    chance, now, events = random.Random(0), 0, []
    for op in (["Mul", "AddV2"] * 50 + ["AssignVariableOp"]) * 100:
        inside, between = (length + 4 * (chance.random() < length / 4) for length in (0.01, 0.03))
        events.append((f"EagerLocalExecute: {op}", now, inside))
        now += inside + between
    assert [finding.kind for finding in report_of(tmp_path, {"python": events}).findings] == ["small_ops"]


def test_a_gap_is_named_by_the_python_function_in_it(tmp_path):
    python = [("$train.py:9 augment", at * 100 + 41, 58) for at in range(8)]
    (finding,) = jp.load(loop(tmp_path, [100] * 8, work=0.4, extra=python)).report().to_json()["findings"]
    assert (finding["kind"], finding["subject"], finding["share"]) == ("host_gap", "train.py:9 augment", 0.6)
    assert finding["range_ms"][1] - finding["range_ms"][0] == 100


def test_a_gpu_job_without_device_events_gets_a_note_not_a_guess(tmp_path):
    launches = [("cudaLaunchKernel", 0, 0.01, {"correlation_id": 1})]
    report = jp.load(loop(tmp_path, [100] * 8, work=0.1, extra=launches)).report()
    assert report.findings == []
    assert "no device events" in report.notes[-1]


@pytest.mark.parametrize(("op", "kind"), [("ncclAllReduce", "communication"), ("MemcpyH2D", "transfer")])
def test_only_what_compute_does_not_hide_counts(tmp_path, op, kind):
    def findings(start):
        calls = [("step", at * 100, 100, CALL) for at in range(8)]
        streams = {
            "Stream #1": [("gemm", at * 100, 60 if start else 100) for at in range(8)],
            "Stream #2": [(op, at * 100 + start, 50) for at in range(8)],
        }
        return [
            (f.kind, f.share) for f in report_of(tmp_path, {"python": calls}, {"GPU:0": streams}).findings
        ]

    assert (findings(0), findings(50)) == ([], [(kind, 0.4)])


def test_two_slow_nccl_hosts_among_eight_with_skewed_clocks_and_windows(tmp_path):
    ends = [sum(noisy(100, 0.1, 1, 20)[: at + 1]) for at in range(20)]
    for host in range(8):
        busy = 80 if host in (2, 5) else 30
        steps = list(zip([0, *ends], ends, strict=False))[host % 3 :]
        streams = {
            "Stream #1": [("gemm", start, busy) for start, _ in steps],
            "Stream #2": [("ncclAllReduce", start + busy, end - start - busy) for start, end in steps],
        }
        calls = [("step", start, end - start, CALL) for start, end in steps]
        write_xspace(
            tmp_path / f"h{host}.xplane.pb", {"python": calls}, {"GPU:0": streams}, clock_ms=host * 137
        )
    report = jp.load(tmp_path).report()
    assert len(report.findings) == 1, report
    finding = report.findings[0]
    assert (finding.kind, finding.hosts, finding.subject) == ("straggler", ["h2", "h5"], "gemm")
    assert finding.evidence["ms_per_step"] == pytest.approx(50, abs=1)
    assert [host["clock_offset_ms"] for host in report.hosts] == pytest.approx([137 * n for n in range(8)])


@pytest.mark.parametrize("seed", range(8))
def test_noise_is_never_a_change(tmp_path, seed):
    base, new = (loop(tmp_path, noisy(50, 0.2, seed * 2 + n, 25), name=f"r{n}") for n in range(2))
    comparison = jp.compare(base, new)
    assert comparison.verdict in ("same", "inconclusive")
    assert not comparison.is_regression(0.05)


def test_compare_is_for_each_step_and_gates_ci(tmp_path):
    base = loop(tmp_path, noisy(50, 0.02, 0), name="base")
    longer = loop(tmp_path, noisy(50, 0.02, 1, count=90), name="longer")
    slower = loop(tmp_path, noisy(62.5, 0.02, 2), op="b:Conv2D", name="slower")
    assert jp.compare(base, longer).verdict == "same"
    assert jp.compare(base, longer).ops[0]["change_ms"] == pytest.approx(0, abs=0.5)

    gate = run_cli("compare", base, slower, "--fail-above", "5%", "--json")
    result = json.loads(gate.stdout)
    assert (gate.returncode, result["verdict"], result["causes"][0]["part"]) == (4, "slower", "compute")
    assert result["interval"][0] < 0.25 < result["interval"][1]
    assert [(op["name"], op["status"]) for op in result["ops"]] == [("b", "added"), ("a", "gone")]
    allowed = run_cli("compare", base, slower, "--fail-above", "30%")
    assert (allowed.returncode, allowed.stdout[:7]) == (0, "Slower:")
    assert run_cli("compare", base, slower, "--fail-above", "5").returncode == 2
    assert run_cli("compare", base, loop(tmp_path, [50], name="cut"), "--fail-above", "5%").returncode == 1


def test_the_terminal_leads_with_the_verdict(tmp_path):
    loop(tmp_path / "plugins/profile/run", [100] * 8, work=0.4)
    text = run_cli("report", tmp_path).stdout
    assert text.startswith("The loop spends 60 ms a step (60%) in Python between calls.")
    assert text.splitlines()[-3].split() == ["w", "7", "100", "ms", "40%", "60%"]
