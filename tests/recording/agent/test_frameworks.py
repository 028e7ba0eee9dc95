"""Agents in real training processes."""

import os
import signal
import sys

import psutil
import pytest

import jupyter_profiler as jp
from jupyter_profiler.api import RunningCapture
from jupyter_profiler.cluster import registry
from jupyter_profiler.config import load_profiler
from tests.support.processes import wait_until

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
RECORDING = "sys.modules['jupyter_profiler.recording.backends.session']._in_use.locked()"


@pytest.mark.parametrize("framework", ["pytorch", "jax", "tensorflow", "tensorflow 2.20"])
def test_a_trace_then_an_idle_spell_then_an_exit_during_a_capture(framework, served, request, tmp_path):
    framework, _, old = framework.partition(" ")
    python = request.getfixturevalue("old_tensorflow_python") if old else sys.executable
    job = served(framework, python, name="job")
    capture = jp.capture(None, "300ms", tmp_path, host_tracer_level=3)
    assert capture.status == "complete", capture
    work = "%aten::mm%" if framework == "pytorch" else "%train_step%"
    assert len(capture.load().sql(f"select name from events where name like '{work}'")) > 1

    job.ask(after="training = False")
    assert jp.capture(None, "50ms", tmp_path).hosts[0].status == "idle"

    job.ask(after="training = True")
    running = RunningCapture(load_profiler(logdir=tmp_path), {"duration": 60})
    wait_until(lambda: job.ask(RECORDING))
    assert job.finish() == 0, job.log()
    assert "Traceback" not in job.log()
    assert running.result().hosts[0].status == "lost"


def test_data_loader_workers_neither_take_the_agent_nor_keep_it(served, tmp_path):
    job = served("pytorch", address="127.0.0.1:0", token="t")
    loader = "torch.utils.data.DataLoader(range(8), num_workers=2, multiprocessing_context='fork')"
    running = RunningCapture(load_profiler(logdir=tmp_path), {"duration": 60, "memory": True})
    wait_until(lambda: job.ask("torch.autograd.profiler._is_profiler_enabled"))
    assert job.ask(f"[int(sum({loader})) for _ in range(3)]") == [28] * 3
    capture = running.stop_and_wait()
    assert b"Input Dims" in (capture.path / capture.hosts[0].file).read_bytes()
    assert "jp.profile(memory=True)" in capture.hosts[0].message
    assert not job.ask("'torch._inductor' in sys.modules")
    assert job.ask("os.wait()[1] >> 8", after="if not os.fork(): sys.exit(3)") == 3
    assert [agent.pid for agent in registry.local_agents()] == [job.pid]

    job.ask(after=f"batches = iter({loader}); next(batches); next(batches)")
    workers = psutil.Process(job.pid).children()
    assert len(workers) == 2
    try:
        for worker in workers:
            worker.suspend()
        job.process.kill()
        job.process.wait()
        assert registry.local_agents() == []
        assert "refused" in jp.capture(job.address, "10ms", tmp_path).hosts[0].message
    finally:
        for worker in workers:
            os.kill(worker.pid, signal.SIGKILL)
    assert "Traceback" not in job.log()
