"""Memory of a Binder session: the job, Lab, a kernel that runs the demo notebook, and TensorBoard.

Run with `python -m benchmarks.binder`, on Linux.
"""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import nbformat
import psutil
import requests
from nbclient import NotebookClient

from benchmarks.measure import hardware, print_table

START = Path(__file__).parents[1] / "binder" / "start"
PARTS = {"demo.worker": "workers", "tensorboard_process": "TensorBoard", "ipykernel": "kernel"}


def print_memory() -> None:
    """Proportional set size counts a library that several processes map once, as a container's limit does."""
    sizes: Counter[str] = Counter()
    for process in psutil.Process().children(recursive=True):
        command = " ".join(process.cmdline())
        part = next((title for word, title in PARTS.items() if word in command), "JupyterLab")
        sizes[part] += process.memory_full_info().pss
    rows = [*sizes.most_common(), ("total", sizes.total())]
    print_table(["part", "memory, MB"], ([part, f"{size / 1e6:.0f}"] for part, size in rows))


def use_session(demo: Path, url: str, token: str) -> None:
    def get(route: str, **query: str) -> requests.Response:
        response = requests.get(url + route, {"token": token, **query}, timeout=120)
        response.raise_for_status()
        return response

    deadline = time.monotonic() + 240
    while not any("step 1:" in log.read_text() for log in demo.glob("workers/*.log")):
        if time.monotonic() > deadline:
            raise TimeoutError("the job did not start")
        time.sleep(1)
    hosts = ",".join(f"{host['name']}={host['address']}" for host in get("api/hosts").json())
    os.environ["JUPYTER_PROFILER_HOSTS"] = hosts
    client = NotebookClient(nbformat.read(demo / "demo.ipynb", 4), resources={"metadata": {"path": demo}})
    with client.setup_kernel():
        client.execute(cleanup_kc=False)
        for run in get("tensorboard/data/plugin/profile/runs").json():
            for tool in "trace_viewer@", "overview_page":
                get("tensorboard/data/plugin/profile/data", run=run, tag=tool, host="worker-1")
        print_memory()


if __name__ == "__main__":
    print(hardware(), end="\n\n")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex(16)
    lab = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", f"--port={port}"]
    with tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, "JUPYTER_TOKEN": token}
        command = [sys.executable, START, *lab]
        with subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.DEVNULL) as server:
            try:
                demo = Path(home, "jupyter-profiler-demo")
                use_session(demo, f"http://127.0.0.1:{port}/jupyter-profiler/", token)
            finally:
                server.terminate()
