"""The command line and the Python API, as installed."""

import json
from pathlib import Path

import pytest

from tests.installs.environments import run
from tests.support.runs import ZOO

WITH_TENSORFLOW = ["oldest", "beside_tensorflow"]
in_each = pytest.mark.parametrize("environment", [*WITH_TENSORFLOW, "newest"], indirect=True)


@in_each
def test_a_tensorflow_2_15_worker_is_captured_and_read(worker, environment, tmp_path):
    capture = environment.json("capture", "--hosts", worker.address, "--duration", "1s", "--logdir", tmp_path)
    assert capture["status"] == "complete"
    assert [each["path"] for each in environment.json("list", tmp_path)] == [capture["path"]]

    (host,) = environment.json("report", tmp_path)["hosts"]
    assert host["steps"]["count"] > 1
    (tanh,) = (op for op in environment.json("ops", tmp_path) if op["type"] == "Tanh")
    (row,) = environment.json("query", tmp_path, "select count(*) n from events where name like 'Tanh%'")
    assert row["n"] == tanh["count"] > 1

    environment.cli("export", tmp_path, "-o", tmp_path / "exported.json")
    counts = {op["name"]: op["count"] for op in environment.json("ops", tmp_path / "exported.json")}
    assert counts["Tanh:Tanh"] == tanh["count"]


@in_each
def test_recorded_runs_are_explained_and_compared(environment, tmp_path):
    for case, kind in [("torch_straggler", "straggler"), ("keras_input_generator", "input_bound")]:
        assert environment.json("report", ZOO / case)["findings"][0]["kind"] == kind
    assert "input" in environment.cli("report", ZOO / "keras_input_generator").lower()
    environment.cli("report", ZOO / "torch_straggler", "--html", tmp_path / "report.html")
    assert "holds up the other hosts" in (tmp_path / "report.html").read_text()
    change = environment.json("compare", ZOO / "keras_input_generator", ZOO / "keras_healthy")
    assert change["verdict"] == "faster"


@pytest.mark.parametrize("environment", WITH_TENSORFLOW, indirect=True)
def test_a_block_the_agent_and_a_hook_work_in_a_training_process(environment, tmp_path):
    output = run(environment.python, Path(__file__).with_name("tour.py"), cwd=tmp_path)
    found = json.loads(output.splitlines()[-1])
    assert Path(found["package"]).is_relative_to(environment.folder)
    assert found["status"] == "complete"
    assert found["block"] > 1
    assert found["agent"] > 1
    assert len(found["hooked"]) == 2
    assert all(found["hooked"])
