import json
import os
from pathlib import Path

import pytest

from jupyter_profiler.cluster.discovery import discover
from jupyter_profiler.config import load_profiler
from jupyter_profiler.errors import SetupError


def write(variable, name, text):
    file = Path(os.environ[variable], name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def addresses(**arguments):
    return [host.address for host in discover(load_profiler(**arguments))]


def test_the_first_source_of_hosts_wins(monkeypatch):
    assert addresses() == []
    for port, variable in enumerate(("TF_CONFIG", "CLUSTER_SPEC"), 1):
        monkeypatch.setenv(variable, json.dumps({"cluster": {"worker": [f"a:{port}"]}}))
        assert addresses() == [f"a:{port}"]
    monkeypatch.setenv("JUPYTER_PROFILER_HOSTS", "a:3")
    assert addresses() == ["a:3"]
    write("JUPYTER_CONFIG_DIR", "jupyter_server_config.py", "c.Profiler.hosts = 'a:4, b:4'")
    assert addresses() == ["a:4", "b:4"]
    assert addresses(hosts="a:5") == ["a:5"]


def test_the_first_source_of_a_port_wins(monkeypatch):
    write("JUPYTER_CONFIG_DIR", "jupyter_config.py", "c.Profiler.hosts = {'worker': ['a:1']}")
    assert addresses() == ["a:1"]
    monkeypatch.setenv("AIP_TF_PROFILER_PORT", "2")
    assert addresses() == ["a:2"]
    write("JUPYTER_CONFIG_DIR", "jupyter_profiler_config.json", '{"Profiler": {"port": 3}}')
    assert addresses() == ["a:3"]
    assert addresses(port=4) == ["a:4"]
    assert addresses(hosts="plain:9") == ["plain:9"]


def test_the_first_source_of_a_log_dir_wins(monkeypatch, tmp_path):
    def logdir(**arguments):
        return load_profiler(**arguments).find_logdir().value

    monkeypatch.chdir(tmp_path)
    assert logdir() == str(tmp_path / "logs")
    write("JUPYTER_RUNTIME_DIR", "jpserver-7.json", '{"root_dir": "/srv/lab"}')
    monkeypatch.setenv("JPY_PARENT_PID", "7")
    assert logdir() == "/srv/lab/logs"
    monkeypatch.setenv("AIP_TENSORBOARD_LOG_DIR", "gs://bucket/logs")
    assert logdir() == "gs://bucket/logs"
    monkeypatch.setenv("JUPYTER_PROFILER_LOGDIR", "/b")
    assert logdir() == "/b"
    write("JUPYTER_CONFIG_DIR", "jupyter_config.py", "import pathlib; c.Profiler.logdir = pathlib.Path('/c')")
    assert logdir() == "/c"
    assert logdir(logdir="d") == str(tmp_path / "d")


@pytest.mark.parametrize(
    ("text", "cause"), [("c.Profiler.port = 'x'", "port"), ("c.Profiler.(", "config.py")]
)
def test_a_broken_config_is_named(text, cause):
    write("JUPYTER_CONFIG_DIR", "jupyter_config.py", text)
    with pytest.raises(SetupError, match=cause):
        load_profiler()
