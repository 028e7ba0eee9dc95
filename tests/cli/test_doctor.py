import json
import os
from pathlib import Path

from tests.support.processes import free_port, run_cli


def test_all_passes_say_where_the_settings_came_from(mock_host, tmp_path, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": {"worker": [mock_host().address]}}))
    done = run_cli("doctor", cwd=tmp_path)
    assert (done.returncode, "FAIL" in done.stdout, list(tmp_path.iterdir())) == (0, False, [])
    for expected in ("from: TF_CONFIG", "from: default", "tensorflow 2.", "worker-0"):
        assert expected in done.stdout


def test_each_failure_has_a_remedy(tmp_path):
    config = Path(os.environ["JUPYTER_CONFIG_DIR"])
    for file, content in {
        "jupyter_server_config.d/off.json": {
            "ServerApp": {"jpserver_extensions": {"jupyter_profiler": False}}
        },
        "labconfig/page_config.json": {"disabledExtensions": {"jupyter-profiler": True}},
        "jupyter_config.json": {"Profiler": {"pre_save_hooks": ["no.such"]}},
    }.items():
        (config / file).parent.mkdir(parents=True, exist_ok=True)
        (config / file).write_text(json.dumps(content))
    (tmp_path / "file").touch()
    arguments = ("--hosts", f"gone=127.0.0.1:{free_port()}", "--logdir", tmp_path / "file/logs", "--json")
    done = run_cli("doctor", *arguments, env={**os.environ, "JUPYTER_PREFER_ENV_PATH": "0"})
    failures = {check["name"]: check["remedy"] for check in json.loads(done.stdout) if not check["ok"]}
    assert list(failures) == ["Server extension", "Lab extension", "Pre-save hooks", "Log dir", "gone"]
    assert (done.returncode, all(failures.values())) == (1, True)
