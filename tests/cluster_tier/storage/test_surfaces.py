import asyncio
import io
import json
import subprocess
import sys
import zipfile

import pytest

import jupyter_profiler as jp
from jupyter_profiler.config import load_profiler
from jupyter_profiler.errors import ProfilerError
from jupyter_profiler.store.logdir import LogDir
from jupyter_profiler.workbench import Workbench
from tests.support.processes import run_cli
from tests.support.runs import ZOO
from tests.support.servers import jupyter_server
from tests.support.workers import Worker

TRACE = ZOO / "tf_input_slow_map" / "worker-0.xplane.pb"


def answer(*arguments):
    result = run_cli(*arguments, "--json")
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def test_the_command_line_captures_lists_and_reports(bucket, mock_host):
    host = mock_host(trace=TRACE.read_bytes())
    assert answer("list", bucket) == []
    captured = json.loads(
        run_cli(
            "capture", f"--hosts=worker-0={host.address}", "--duration=50ms", f"--logdir={bucket}", "--json"
        ).stdout
    )
    assert captured["path"] == f"{bucket}/plugins/profile/{captured['id']}"
    assert [run["path"] for run in answer("list", bucket)] == [captured["path"]]
    assert answer("report", bucket)["findings"] == jp.load(TRACE).report().to_json()["findings"] != []


def test_the_server_captures_reports_downloads_and_deletes(bucket, mock_host, tmp_path):
    host = mock_host(trace=TRACE.read_bytes())
    with jupyter_server(tmp_path / "root", f"--Profiler.logdir={bucket}") as server:
        reply = server.request(f"jupyter-profiler/capture_profile?service_addr={host.address}&duration=50")
        run_id = reply.json()["capture"]["id"]
        run = f"captures/{run_id}"
        assert run_id in server.api("captures").body.decode()
        assert server.api(f"{run}/report").json()["findings"][0]["kind"] == "input_bound"
        assert len(server.api(f"{run}/timeline").json()["hosts"]) == 1
        archive = zipfile.ZipFile(io.BytesIO(server.api(f"{run}/download").body))
        assert TRACE.read_bytes() in map(archive.read, archive.namelist())
        if bucket.startswith("s3://"):
            assert "Download the run" in server.api("tensorboard", "POST", {"run": run_id}).json()["error"]
        assert server.api(run, "DELETE").status == 204
        assert server.api(run).status == 404
    logdir = LogDir(bucket)
    assert not [
        entry for entry in logdir.fs.find(logdir.root, detail=True).values() if entry["type"] == "file"
    ]


def test_the_history_shows_a_failed_upload_as_one_run_once_it_is_finished(s3, mock_host):
    def reset(*_):
        raise ConnectionError("reset")

    async def history():
        bench = Workbench(load_profiler(logdir=s3))
        with (
            pytest.MonkeyPatch.context() as patch,
            pytest.raises(ProfilerError, match="listing uploads them"),
        ):
            patch.setattr(LogDir(s3).fs, "put_file", reset)
            await bench.capture_for_tensorboard({"service_addr": mock_host().address, "duration": "50"})
        try:
            return [await bench.capture(run["id"]) for run in await bench.captures()]
        finally:
            await bench.close()

    assert [run["status"] for run in asyncio.run(history())] == ["complete"]


def test_a_process_profiles_itself_into_a_bucket(s3):
    program = """
import sys, torch, jupyter_profiler as jp
with jp.profile(sys.argv[1]) as recording:
    torch.ones(8, 8) @ torch.ones(8, 8)
print(recording.path)
"""
    path = subprocess.check_output([sys.executable, "-c", program, s3], text=True).strip()
    assert path.startswith(f"{s3}/plugins/profile/")
    assert "aten::mm" in [op["name"] for op in jp.load(path).ops().to_json()]


def test_an_old_tensorflow_worker_on_this_machine_reaches_the_bucket(s3, old_tensorflow_python):
    with Worker("tensorflow", old_tensorflow_python) as worker:
        capture = jp.capture(worker.address, "500ms", s3)
    assert capture.status == "complete"
    assert capture.load().ops().to_json()
