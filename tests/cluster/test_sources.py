"""Plug-ins, and what needs no server. tests/cluster_tier has the real Kubernetes and Slurm."""

import importlib
import json
import sys

import pytest

import jupyter_profiler as jp
from jupyter_profiler.cluster import sources
from jupyter_profiler.cluster.discovery import discover
from jupyter_profiler.cluster.text import split_entries
from jupyter_profiler.config import load_profiler
from jupyter_profiler.errors import ForbiddenError, InputError, ProfilerError, SetupError
from jupyter_profiler.workbench.roster import Roster
from tests.support.processes import free_port

PLUGIN = """
import threading

jobs, calls, released = {}, [], threading.Event()

def find(text):
    calls.append(text)
    if text == "hang":
        released.wait()
    return jobs[text]
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """A distribution as pip leaves it, which adds fleet://."""
    info = tmp_path / "site" / "fleet_hosts-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: fleet-hosts\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[jupyter_profiler.host_sources]\nfleet = fleet_hosts:find\n")
    (info.parent / "fleet_hosts.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(info.parent)
    module = importlib.import_module("fleet_hosts")
    yield module
    module.released.set()
    del sys.modules["fleet_hosts"]


def found(hosts, **arguments):
    return [(h.name, h.address, h.role, h.index) for h in discover(load_profiler(hosts, **arguments))]


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("k8s://ml/a=b,c!=d, e in (f, g)", ["k8s://ml/a=b,c!=d, e in (f, g)"]),
        ("x,k8s://ml/a = b,c,y:1 z", ["x", "k8s://ml/a=b,c", "y:1", "z"]),
        ("k8s://ml/a=b, w=gpu[1,2]", ["k8s://ml/a=b", "w=gpu[1,2]"]),
        ("k8s://ml/a=b; x", ["k8s://ml/a=b", "x"]),
        ("k8s://ml/a=b,k8s://ml/c # both\nx", ["k8s://ml/a=b", "k8s://ml/c", "x"]),
        ('"K8S://ml/a,b", "x"', ["K8S://ml/a,b", "x"]),
        ("slurm://1,slurm://2+1 x", ["slurm://1", "slurm://2+1", "x"]),
    ],
)
def test_where_a_source_ends_in_a_list(text, entries):
    assert split_entries(text) == entries


def test_a_plugin_gives_text_or_records(plugin):
    plugin.jobs["a/b"] = ["g[1-2]", "n=h:1", {"address": "i", "name": "w", "role": "Worker", "index": 3}]
    assert found("fleet://a/b, other", port=7) == [
        ("g1_7", "g1:7", None, None),
        ("g2_7", "g2:7", None, None),
        ("n", "h:1", None, None),
        ("w", "i:7", "worker", 3),
        ("other_6009", "other:6009", None, None),
    ]


def test_a_source_works_in_a_file_the_environment_and_the_config(plugin, tmp_path, monkeypatch):
    plugin.jobs.update(file=["a"], variable=["b"], config=["c"])
    (tmp_path / "hosts").write_text("fleet://file\n")
    assert found(tmp_path / "hosts")[0][1] == "a:6009"
    monkeypatch.setenv("JUPYTER_PROFILER_HOSTS", "fleet://variable")
    assert found(None)[0][1] == "b:6009"
    (tmp_path / "jupyter_config.json").write_text(json.dumps({"Profiler": {"hosts": "fleet://config"}}))
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    assert found(None)[0][1] == "c:6009"


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("fleet://absent", "'fleet://absent' failed with KeyError"),
        ("fleet://empty", "has no hosts"),
        ("fleet://odd", "gave a bad host. 7 is not a host"),
        ("flet://a", "no source is named flet://.*k8s://, slurm://, fleet://"),
    ],
)
def test_a_plugin_that_fails(plugin, entry, message):
    plugin.jobs.update(empty=[], odd=[7])
    with pytest.raises(ProfilerError, match=message):
        found(entry)


def test_a_source_that_hangs_is_left_waiting_and_asked_once(plugin, monkeypatch):
    monkeypatch.setattr(sources, "TIME_LIMIT", 0.1)
    while not plugin.calls:
        with pytest.raises(ProfilerError, match="gave no answer"):
            found("fleet://hang")
    with pytest.raises(ProfilerError, match="gave no answer"):
        found("fleet://hang")
    assert plugin.calls == ["hang"]


def test_allowed_hosts_hold_for_a_source(plugin, mock_host, tmp_path, monkeypatch):
    host = mock_host()
    plugin.jobs["a"] = [host.address]
    (tmp_path / "jupyter_config.json").write_text(json.dumps({"Profiler": {"allowed_hosts": ["127.0.0.2"]}}))
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    with pytest.raises(ForbiddenError):
        jp.capture("fleet://a", "50ms", tmp_path)
    with pytest.raises(ForbiddenError):
        Roster(load_profiler()).add("fleet://a")
    assert not host.requests


def test_an_added_source_is_remembered_as_written_and_asked_again(plugin):
    def shown():
        return [
            (s.entry, [h.name for h in s.hosts], bool(s.error)) for s in Roster(load_profiler()).sources()
        ]

    roster = Roster(load_profiler())
    plugin.jobs["a"] = ["one=h1"]
    roster.add("solo=s:1, fleet://a w=g[1-2]")
    others = ("solo=s:1", ["solo"], False), ("w=g[1-2]", ["w-0", "w-1"], False)
    plugin.jobs["a"] = ["two=h2", "three=h3"]
    assert shown() == [others[0], ("fleet://a", ["two", "three"], False), others[1]]
    plugin.jobs.clear()
    assert shown() == [others[0], ("fleet://a", [], True), others[1]]
    assert [host.name for host in roster.select(None)] == ["solo", "w-0", "w-1"]
    for entry, *_ in others:
        roster.remove(entry)
    with pytest.raises(ProfilerError, match="fleet://a"):
        roster.select(None)


def test_the_name_of_a_host_that_left_is_not_dialled(plugin):
    roster = Roster(load_profiler("fleet://a"))
    plugin.jobs["a"] = ["gpu1=10.0.0.1:7"]
    assert [host.address for host in roster.select(["gpu1"])] == ["10.0.0.1:7"]
    plugin.jobs["a"] = ["gpu2=10.0.0.2:7"]
    with pytest.raises(InputError, match="'gpu1' has left"):
        roster.select(["gpu1"])
    roster.add("gpu1")
    assert roster.hosts()[-1].address == "gpu1:6009"


@pytest.mark.parametrize("job", ["", "--help", "-u", "1$(id)", "1|2", "name", "1:0", "0"])
def test_only_a_job_id_reaches_slurm(job):
    with pytest.raises(InputError, match="not a Slurm job id"):
        found(f"slurm://{job}")


@pytest.mark.parametrize("text", ["", "ml", "ml/", "/a=b", "../secrets/a", "ml?watch=1/a"])
def test_kubernetes_needs_a_namespace_and_a_selector(text):
    with pytest.raises(InputError, match="a namespace and a label selector"):
        found(f"k8s://{text}")


def test_missing_tools(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "kubernetes", None)
    with pytest.raises(SetupError, match="squeue, which is not on PATH"):
        found("slurm://1")
    with pytest.raises(SetupError, match=r"jupyter_profiler\[kubernetes\]"):
        found("k8s://ml/a=b")


def test_kubernetes_that_is_not_set_up_or_is_down(monkeypatch, tmp_path):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    with pytest.raises(SetupError, match=r"No Kubernetes cluster is set up.*does not exist"):
        found("k8s://ml/a=b")
    server = f"https://127.0.0.1:{free_port()}"
    (tmp_path / "config").write_text(
        "current-context: a\ncontexts: [{name: a, context: {cluster: a}}]\n"
        f"clusters: [{{name: a, cluster: {{server: '{server}'}}}}]\n"
    )
    with pytest.raises(ProfilerError, match=f"API at {server} cannot be reached.*refused"):
        found("k8s://ml/a=b")
