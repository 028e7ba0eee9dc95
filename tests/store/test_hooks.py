import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import jupyter_profiler as jp
from jupyter_profiler.hooks import git_commit, strip_paths
from jupyter_profiler.store.hooks import TraceToSave
from tests.support.mock_host import EMPTY_XSPACE
from tests.support.processes import run_cli

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(autouse=True)
def no_hooks_left():
    yield
    jp.clear_pre_save_hooks()


@pytest.fixture
def capture(mock_host, tmp_path):
    hosts = f"a={mock_host().address} b={mock_host().address}"
    return lambda: jp.capture(hosts, "10ms", tmp_path / "logs")


def configure(hooks):
    folder = Path(os.environ["JUPYTER_CONFIG_DIR"])
    folder.mkdir(parents=True)
    (folder / "jupyter_config.json").write_text(json.dumps({"Profiler": {"pre_save_hooks": hooks}}))


def test_hooks_run_in_order_once_a_host_and_change_what_is_saved(capture):
    def assign(trace):
        trace.data += b"1"
        trace.metadata.setdefault("seen", []).append(trace.host)

    first = jp.register_pre_save_hook(assign)
    jp.register_pre_save_hook(lambda trace: trace.data + b"2")
    jp.register_pre_save_hook(assign)
    result = capture()
    assert (result.path / "a.xplane.pb").read_bytes() == EMPTY_XSPACE + b"12"
    assert result.hosts[0].bytes == len(EMPTY_XSPACE) + 2
    assert sorted(json.loads((result.path / "capture.json").read_text())["metadata"]["seen"]) == ["a", "b"]
    first.remove()
    first.remove()
    assert (capture().path / "a.xplane.pb").read_bytes() == EMPTY_XSPACE + b"2"
    jp.clear_pre_save_hooks()
    assert (capture().path / "a.xplane.pb").read_bytes() == EMPTY_XSPACE


@pytest.mark.parametrize(
    "fault", [lambda trace: 1 / 0, lambda trace: "text", lambda trace: trace.metadata.update(x=object())]
)
def test_a_trace_whose_hook_fails_is_kept_privately_and_not_published(capture, tmp_path, fault):
    jp.register_pre_save_hook(lambda trace: fault(trace) if trace.host == "b" else None)
    result = capture()
    assert (result.status, result.hosts[1].status) == ("partial", "error")
    assert list(tmp_path.rglob("b.*")) == []
    kept = Path(re.search(r"kept in (\S+)\.$", result.hosts[1].message)[1])
    assert ((kept / "b.xplane.pb").read_bytes(), kept.stat().st_mode & 0o077) == (EMPTY_XSPACE, 0)


def test_old_workers_are_not_sent_to_the_log_dir_ahead_of_the_hooks(mock_host, tmp_path):
    jp.register_pre_save_hook(lambda trace: None)
    host = mock_host()
    jp.capture(host.address, "10ms", tmp_path)
    assert not Path(host.requests[0].repository_root).is_relative_to(tmp_path)


def test_configured_hooks_run_in_the_command_line(mock_host, tmp_path):
    configure(["jupyter_profiler.hooks.git_commit", "jupyter_profiler.hooks:strip_paths"])
    author = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
    for command in (["init", "-q"], [*author, "commit", "-q", "--allow-empty", "-m", "x"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True)
    done = run_cli("capture", "--hosts", mock_host().address, "--duration", "10ms", "--json", cwd=tmp_path)
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=tmp_path, text=True).strip()
    assert json.loads(done.stdout)["metadata"] == {"git_commit": commit, "git_dirty": False}


def test_a_hook_that_cannot_be_loaded_stops_the_capture_before_it_begins(capture):
    configure(["no_such.module"])
    with pytest.raises(jp.ProfilerError, match=r"no_such\.module.*pre_save_hooks"):
        capture()


def test_outside_a_checkout_no_commit_is_recorded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    git_commit(trace := TraceToSave("a", b"x", {}, "a.xplane.pb"))
    assert trace.metadata == {}


@pytest.mark.parametrize(
    ("text", "stripped"),
    [
        ("/home/ada/my work/train.py(12): step", "train.py(12): step"),
        ("C:\\Users\\ada\\train.py:3", "train.py:3"),
        ("read gs://bucket/ada/shard-1 for /Users/ada", "read shard-1 for user"),
        ("/job:worker/replica:0/device:CPU:0", None),
        ("jit(f)/transpose(jvp(g))/dense/adam/Mul:Mul", None),
    ],
)
def test_stripping_spares_op_and_device_names(text, stripped):
    strip_paths(trace := TraceToSave("a", json.dumps([{"name": text}]).encode(), {}, "a.pt.trace.json"))
    assert json.loads(trace.data) == [{"name": stripped or text}]
