import json

import pytest

from jupyter_profiler.cluster.discovery import discover
from jupyter_profiler.config import load_profiler
from jupyter_profiler.errors import InputError

SPEC = {"cluster": {"worker": ["a:1", "a:2"], "ps": {"1": "b:3"}}, "task": {"type": "worker", "index": 0}}
TASKS = [("worker-0", "a:1"), ("worker-1", "a:2"), ("ps-1", "b:3")]


def found(hosts, **arguments):
    return [(host.name, host.address) for host in discover(load_profiler(hosts, **arguments))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gpu1:7", ("gpu1_7", "gpu1:7")),
        ("GRPC://Gpu1:7", ("gpu1_7", "gpu1:7")),
        ("gpu1", ("gpu1_6009", "gpu1:6009")),
        ("[::1]:7", ("__1_7", "[::1]:7")),
        ("chief = 10.0.0.1:7", ("chief", "10.0.0.1:7")),
        ("cafe\u0301=münchen.example:7", ("café", "xn--mnchen-3ya.example:7")),
        ("gpu1 slots=8", ("gpu1_6009", "gpu1:6009")),
    ],
)
def test_forms_of_a_host(text, expected):
    assert found(text) == [expected]


@pytest.mark.parametrize(
    "text",
    ["a:", "a:x", "a:0", "a:70000", ":7", "::1:7", "[::x]:7", "http://a:7", "unix:/s", "=a:7", "6009", "a/b"],
)
def test_a_malformed_host_is_refused_by_name(text):
    with pytest.raises(InputError) as refusal:
        found(f"good:1 {text}" if text[0] != "=" else text)
    assert text in str(refusal.value)


def test_duplicates_merge_and_workers_on_one_machine_stay_apart():
    assert found("localhost:1, 127.0.0.1:1 main=grpc://LOCALHOST:1,localhost:2") == [
        ("main", "localhost:1"),
        ("localhost_2", "localhost:2"),
    ]


def test_one_name_for_two_hosts_is_refused():
    with pytest.raises(InputError, match="both a:1 and b:1"):
        found("x=a:1 x=b:1")


@pytest.mark.parametrize("spec", [SPEC, SPEC["cluster"], json.dumps(SPEC)])
def test_a_spec_names_tasks_by_role_and_index(spec):
    assert found(spec) == TASKS
    assert [(host.role, host.index) for host in discover(load_profiler(spec))][-1] == ("ps", 1)


def test_tasks_that_the_profiler_port_folds_together_are_reported():
    with pytest.warns(RuntimeWarning, match="worker-1 shares a machine with worker-0"):
        assert found(SPEC, port=9) == [("worker-0", "a:9"), ("ps-1", "b:9")]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + json.dumps(SPEC, indent=2).replace("\n", "\r\n"),
        '\n// ours\n{"Cluster": {"Worker": [" a:1 ", "grpc://a:2",], /* one */ "ps": {"1": "b:3"}}} # end',
        "\ufeff# the job\r\n\r\nworker-0=a:1  # first\r\n\tworker-1 = A:2,\r\nps-1=b:3;\r\n",
        f"```json\n{json.dumps(SPEC)}\n```\n",
        json.dumps([f"{name}={address}" for name, address in TASKS]),
    ],
)
def test_files_as_people_save_them(tmp_path, saved):
    (tmp_path / "cluster").write_bytes(saved.encode())
    assert found(tmp_path / "cluster") == TASKS


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b'{"cluster": {"worker": ["a:1"', "not valid JSON.*line 1"),
        (b"\n", "is empty"),
        (b'{"cluster": 3}', "not a mapping"),
        (b'{"worker": "a:1"}', "not a list"),
        (b'{"worker": [7]}', "not an address"),
        (b'{"worker": ["a:1"], "worker": ["b:1"]}', "twice"),
        ("a:1".encode("utf-16"), "UTF-8"),
        pytest.param(b"a:1 " * 1_100_000, "4 MB", id="huge"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_cause(tmp_path, saved, cause):
    (tmp_path / "cluster.json").write_bytes(saved)
    with pytest.raises(InputError, match=f"cluster.json.*{cause}"):
        found(tmp_path / "cluster.json")


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("TF_CONFIG", "{oops")
    with pytest.raises(InputError, match="In TF_CONFIG"):
        found(None)
