"""Starts and stops the demo job's workers."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ..errors import ProfilerError, missing_extra

SLOW_WORKER = "worker-1"
START_TIMEOUT_SECONDS = 240


@dataclass(frozen=True)
class Worker:
    name: str
    address: str
    log: Path
    process: subprocess.Popen[bytes]


@dataclass(frozen=True)
class Job:
    workers: list[Worker]

    @property
    def hosts(self) -> str:
        """The workers as a host list: `worker-0=127.0.0.1:port,...`."""
        return ",".join(f"{worker.name}={worker.address}" for worker in self.workers)

    def wait_until_training(self) -> None:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while waiting := [worker for worker in self.workers if b"step 1:" not in worker.log.read_bytes()]:
            for worker in self.workers:
                if (status := worker.process.poll()) is not None:
                    raise ProfilerError(f"{worker.name} exited with status {status}.", f"See {worker.log}.")
            if time.monotonic() > deadline:
                raise ProfilerError(
                    f"{waiting[0].name} took no step in {START_TIMEOUT_SECONDS} s.", f"See {waiting[0].log}."
                )
            time.sleep(0.1)


@contextmanager
def demo_job(folder: Path, workers: int = 3) -> Iterator[Job]:
    """Run the job in `folder` until the block, or this process, ends. It is still starting on entry."""
    if find_spec("tensorflow") is None:
        raise missing_extra("tensorflow", "The demo")
    (folder / "workers").mkdir(parents=True, exist_ok=True)
    (folder / "settings.json").write_text(json.dumps({"python_loop_on": [SLOW_WORKER]}))
    addresses = _free_addresses(workers)
    with ExitStack() as stack:
        yield Job([stack.enter_context(_worker(folder, addresses, index)) for index in range(workers)])


def _free_addresses(count: int) -> list[str]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{held.getsockname()[1]}" for held in sockets]


@contextmanager
def _worker(folder: Path, addresses: list[str], index: int) -> Iterator[Worker]:
    name = f"worker-{index}"
    log = folder / "workers" / f"{name}.log"
    tf_config = {"cluster": {"worker": addresses}, "task": {"type": "worker", "index": index}}
    environment = {
        **os.environ,
        "TF_CONFIG": json.dumps(tf_config),
        "CUDA_VISIBLE_DEVICES": "-1",  # the machine's GPUs may be doing real work
        "no_grpc_proxy": "127.0.0.1",
    }
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [sys.executable, "-m", "jupyter_profiler.demo.worker"],
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,  # the lifeline
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # Ctrl-C is for the launcher
        ) as process,
    ):
        try:
            yield Worker(name, addresses[index], log, process)
        finally:
            process.kill()  # tf.distribute workers catch SIGTERM and carry on
