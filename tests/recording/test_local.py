import json
import subprocess
import sys
from pathlib import Path

import pytest

import jupyter_profiler as jp


@pytest.fixture(scope="module", params=["tensorflow", "jax", "pytorch"])
def framework(request):
    return request.param


@pytest.fixture(scope="module")
def runs(framework, tmp_path_factory):
    program = Path(__file__).with_name("local_programs.py")
    output = subprocess.check_output([sys.executable, program, framework, tmp_path_factory.mktemp("logs")])
    return json.loads(output)


def count(run, word):
    return sum(row["count"] for row in jp.load(run).ops() if word in row["name"].lower())


def names(run):
    return " ".join(row["name"] for row in jp.load(run).sql("select distinct name from events"))


def test_the_framework_imported_in_the_block_is_the_one_traced(runs, framework):
    assert jp.load(runs["imported inside"]).report().hosts[0]["framework"] == framework
    assert count(runs["imported inside"], "tanh") == 1


def test_each_recording_starts_from_zero_with_exact_counts(runs):
    assert runs["plain"] != runs["again"]
    for run in (runs["plain"], runs["again"]):
        assert (count(run, "sqrt"), count(run, "add"), count(run, "tanh")) == (1, 2, 0)


def test_options_take_effect(runs, framework):
    assert "my_own_function" in names(runs["python"])
    assert "my_own_function" not in names(runs["plain"])
    if framework != "jax":
        assert jp.load(runs["memory"]).memory()[0]["peak_bytes"] >= 600 * 600 * 4


def test_what_runs_while_paused_is_left_out(runs):
    assert (count(runs["paused"], "sqrt"), count(runs["paused"], "tanh")) == (3, 0)
    query = "select start_ns from events where op ilike '%sqrt%' order by 1"
    first, second, third = (row["start_ns"] for row in jp.load(runs["paused"]).sql(query))
    assert min(second - first, third - second) >= 50e6


def test_steps_and_spans(runs):
    profile = jp.load(runs["marked"])
    steps = profile.report().hosts[0]["steps"]
    assert (steps["source"], steps["count"]) == ("markers", 6)
    (spans,) = profile.sql(
        "select count(*) n, min(duration_ns) least from events where name like 'augment _1'"
    )
    assert (spans["n"], spans["least"] >= 50e6) == (6, True)


def test_an_interrupt_saves_the_trace_and_nesting_is_refused(runs):
    assert (runs["interrupt"], count(runs["interrupted"], "sqrt")) == ("raised", 1)
    assert "cannot nest" in runs["nested"]


def test_stripping_leaves_a_readable_trace_without_paths_or_users(runs):
    (file,) = (file for file in Path(runs["stripped"]).iterdir() if file.name != "capture.json")
    for secret in ("/home", "secret project", sys.prefix, str(Path(__file__).parent), "/tmp/"):
        assert secret.encode() not in file.read_bytes()
    assert "data.csv by user" in names(runs["stripped"])
    assert (count(runs["stripped"], "sqrt"), count(runs["stripped"], "add")) == (1, 2)


def test_plain_python_warns_and_marks_are_harmless_when_idle(tmp_path):
    program = """
import sys, jupyter_profiler as jp
with jp.step(), jp.span("a"):
    print(jp.span("b")(lambda: 7)(), [name for name in ("numpy", "grpc", "traitlets") if name in sys.modules])
with jp.profile() as recording:
    pass
print(recording.path)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, "Nothing was recorded" in done.stderr) == ("7 []\nNone\n", True)
    assert list(tmp_path.glob("logs/*/*/*")) == []
