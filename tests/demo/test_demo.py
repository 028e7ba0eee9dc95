import contextlib
import json
import os
import signal
import subprocess

import nbformat
import psutil
import pytest
from nbclient import NotebookClient

from jupyter_profiler import ProfilerError, load
from jupyter_profiler.demo import job
from jupyter_profiler.demo.notebook import NOTEBOOK, copy_notebook
from tests.support.processes import cli_command, free_port, run_cli, wait_until
from tests.support.servers import Server
from tests.support.survivors import survivors

WORKERS = ["worker-0", "worker-1", "worker-2"]


@contextlib.contextmanager
def launcher(tmp_path):
    port, folder, log = free_port(), tmp_path / "demo", tmp_path / "demo.log"
    command = cli_command("demo", "--dir", folder, "--no-browser", "--port", port, "--ip=127.0.0.1")
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            env={**os.environ, "JUPYTER_TOKEN": "secret"},
            stdout=output,
            stderr=output,
            # A shell's background job starts with SIGINT ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    with process:
        try:
            yield Server(f"http://127.0.0.1:{port}/", "secret", folder, log, process)
        finally:
            process.kill()


def test_the_demo_from_start_to_ctrl_c(tmp_path, monkeypatch):
    with launcher(tmp_path) as lab:
        wait_until(lab._is_up, 240)
        assert "listen on all interfaces" in lab.log.read_text()
        assert "/lab/tree/demo.ipynb" in lab.log.read_text()
        hosts = lab.api("hosts").json()
        assert [(host["name"], host["status"]) for host in hosts] == [(name, "ok") for name in WORKERS]

        monkeypatch.setenv("JUPYTER_PROFILER_HOSTS", ",".join(f"{h['name']}={h['address']}" for h in hosts))
        notebook = nbformat.read(lab.root / "demo.ipynb", as_version=4)
        NotebookClient(notebook, resources={"metadata": {"path": lab.root}}).execute()

        slow, fixed = sorted(lab.root.glob("logs/plugins/profile/*"))
        for run in slow, fixed:
            assert json.loads((run / "capture.json").read_text())["status"] == "complete"
        report, comparison = (notebook.cells[at].outputs[0].data["text/plain"] for at in (5, 9))
        waits = {host["name"]: host["parts_ms"]["waiting"] for host in load(slow).report().hosts}
        assert min(waits, key=waits.get) == "worker-1"
        assert "A step takes" in " ".join(report.split())
        assert "a step went from" in comparison
        progress = lab.root / "workers" / "worker-1.log"
        assert "standardize_with_python_loop" in progress.read_text()
        wait_until(lambda: "standardize_with_numpy" in progress.read_text())

        assert lab.request("api/kernels", "POST", {}).status == 201
        children = psutil.Process(lab.process.pid).children(recursive=True)
        assert len(children) > len(WORKERS)
        lab.process.send_signal(signal.SIGINT)
        assert lab.process.wait(60) == 0
        assert survivors(children, timeout=0) == []


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name)
def test_ending_the_launcher_early_leaves_no_worker(tmp_path, ending):
    with launcher(tmp_path) as lab:
        wait_until(lambda: "Ctrl-C" in lab.log.read_text())
        workers = psutil.Process(lab.process.pid).children()
        assert len(workers) == len(WORKERS)
        lab.process.send_signal(ending)
        assert survivors(workers) == []


def test_the_users_edits_to_the_notebook_are_kept(tmp_path):
    copy = copy_notebook(tmp_path)
    assert copy.read_bytes() == NOTEBOOK.read_bytes()
    copy.write_text("edited")
    assert copy_notebook(tmp_path).read_text() == "edited"


def test_a_worker_that_cannot_start_is_reported_with_its_log(tmp_path):
    (tmp_path / "tensorflow.py").write_text("raise ImportError('a broken install')")
    expected = pytest.raises(ProfilerError, match=r"worker-0 exited with status 1\. See .*worker-0\.log")
    with job.demo_job(tmp_path, workers=1) as running, expected:
        running.wait_until_training()
    assert "a broken install" in running.workers[0].log.read_text()


def test_a_missing_extra_names_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setattr(job, "find_spec", lambda name: None)
    with pytest.raises(ProfilerError, match=r"jupyter_profiler\[tensorflow\]"), job.demo_job(tmp_path):
        pass


def test_an_unusable_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    result = run_cli("demo", "--dir", tmp_path / "file" / "demo")
    assert result.returncode == 2
    assert "cannot write to" in result.stderr
