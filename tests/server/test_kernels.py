"""Reaching into real kernels, through a real server."""

import json
import os
import sys
import time

import pytest

from tests.support.notebooks import running_notebook
from tests.support.processes import ROOT, wait_until
from tests.support.servers import jupyter_server

LAUNCH = "from ipykernel.kernelapp import launch_new_instance; launch_new_instance()"
# Set it to a Python that has ipykernel 6 to test the real thing instead of the mask.
OLD_KERNEL_PYTHON = os.environ.get("IPYKERNEL_6_PYTHON")
MASK = "from ipykernel.kernelbase import Kernel; Kernel._supports_kernel_subshells = False"
KERNELS = {
    "old": {"argv": [OLD_KERNEL_PYTHON or sys.executable, "-c", f"{MASK}; {LAUNCH}"]},
    "bare": {"argv": [sys.executable, "-c", f"import sys; sys.modules['jupyter_profiler'] = None; {LAUNCH}"]},
    "other": {"argv": [sys.executable, "-c", LAUNCH], "language": "R"},
}
WAIT = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.01)\nos.remove('go')\n"


def server_with(folder, *arguments):
    for name, spec in KERNELS.items():
        (folder / "kernels" / name).mkdir(parents=True)
        argv = [*spec["argv"], "-f", "{connection_file}"]
        spec = {"display_name": name, "language": "python", **spec, "argv": argv}
        (folder / "kernels" / name / "kernel.json").write_text(json.dumps(spec))
    return jupyter_server(
        folder / "root", *arguments, env={"JUPYTER_PATH": str(folder), "PYTHONPATH": str(ROOT)}
    )


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with server_with(
        tmp_path_factory.mktemp("kernels"),
        "--ServerApp.authorizer_class=tests.support.authorizer.ReadOnlyOnRequest",
        "--Profiler.allowed_hosts=local-agents",
        "--Profiler.allowed_hosts=127.0.0.1",
    ) as running:
        yield running


def look(server):
    assert server.api("notebooks/look", "POST").status == 204


def hosts(server):
    return [(host["name"], host["source"]) for host in server.api("hosts").json()]


def set_cluster(*workers):
    return f"import os; os.environ['TF_CONFIG'] = {json.dumps({'cluster': {'worker': workers}})!r}\n"


@pytest.mark.parametrize(
    "wait", [WAIT, WAIT.replace("time.sleep", "await asyncio.sleep")], ids=["sync", "async"]
)
def test_the_running_cell_is_untouched(server, wait):
    with running_notebook(server) as notebook:
        notebook.run(
            "import asyncio, os, threading, time\nexec = eval = None\nevents = []\nkernel = get_ipython().kernel\n"
            "get_ipython().events.register('post_execute', lambda: events.append(1))"
        )
        cell = notebook.start(
            f"events.clear(); names = None; names = set(globals())\n{wait}"
            "print(events, set(globals()) - names)\n"
            "thread = threading.Thread(target=print, args=['from a thread']); thread.start(); thread.join()\n"
            "print(kernel._allow_stdin, kernel.shell_channel_thread.manager.list_subshell())"
        )
        look(server)
        capture = notebook.capture()
        assert "has not imported TensorFlow" in capture["hosts"][0]["message"]
        assert (capture["label"], capture["hosts"][0]["name"]) == ("train", "train")
        assert notebook.model()["execution_state"] == "busy"

        (server.root / "go").touch()
        assert notebook.finish(cell) == "[] set()\nfrom a thread\nTrue []\n"
        assert notebook.run("print(len(In) - 1)") == "3\n"


def test_only_the_users_own_agent_is_a_host(server):
    with running_notebook(server) as notebook:
        notebook.run("pass")
        notebook.capture()
        assert notebook.model()["execution_state"] == "idle"
        assert hosts(server) == []
        notebook.run("import jupyter_profiler as jp; jp.serve(name='mine')")
        notebook.capture()
        assert hosts(server) == [("mine", "agent")]


def test_a_kernels_cluster_is_listed_while_it_lives(server, mock_host):
    first, second = mock_host(), mock_host()
    with running_notebook(server, "a.ipynb") as a, running_notebook(server, "b.ipynb") as b:
        a.run(set_cluster(first.address, "127.0.0.2:1"))
        b.run(set_cluster(second.address))
        assert not any(
            row["wants_look"] for row in server.api("notebooks", headers={"X-Read-Only": "1"}).json()
        )
        assert a.row()["wants_look"]
        assert hosts(server) == []

        look(server)
        assert hosts(server) == [("worker-0", "a.ipynb"), ("b.ipynb worker-0", "b.ipynb")]
        assert "allowed_hosts leaves out 1" in a.row()["message"]
        assert not a.row()["wants_look"]
        server.request(f"api/kernels/{a.id}/restart", "POST")
        assert hosts(server) == [("worker-0", "b.ipynb")]
    assert hosts(server) == []


def test_a_busy_kernel_without_subshells_needs_load_ext(server):
    with running_notebook(server, kernel="old") as notebook:
        cell = notebook.start(WAIT)
        look(server)
        refusal = notebook.begin_capture()
        assert refusal.status == 409
        assert "%load_ext jupyter_profiler" in refusal.json()["error"] == notebook.row()["message"]
        assert notebook.model()["execution_state"] == "busy"
        (server.root / "go").touch()
        notebook.finish(cell)

        assert notebook.run("%load_ext jupyter_profiler") == ""
        cell = notebook.start(WAIT)
        assert notebook.capture()["hosts"][0]["status"] == "idle"
        assert (hosts(server), notebook.row()["message"]) == ([], "")
        (server.root / "go").touch()
        notebook.finish(cell)


def test_an_idle_kernel_without_subshells_needs_nothing(server):
    with running_notebook(server, kernel="old") as notebook:
        notebook.run("pass")
        assert notebook.capture()["hosts"][0]["status"] == "idle"
        assert notebook.model()["execution_state"] == "idle"


def test_what_cannot_be_traced_says_why(server):
    with (
        running_notebook(server, kernel="bare") as bare,
        running_notebook(server, "r.ipynb", "other") as other,
    ):
        bare.run("import os; os.environ['TF_CONFIG'] = '{broken'")
        look(server)
        assert "In its TF_CONFIG" in bare.row()["message"]
        assert "-m pip install jupyter_profiler" in bare.begin_capture().json()["error"]
        assert bare.begin_capture(duration="soon").status == 400
        assert "Only Python kernels" in other.begin_capture().json()["error"] == other.row()["message"]
    assert bare.begin_capture().status == 404


def test_the_culler_spares_the_busy_kernel_and_takes_the_idle_one(tmp_path):
    culling = ("--MappingKernelManager.cull_idle_timeout=4", "--MappingKernelManager.cull_interval=1")
    with server_with(tmp_path, *culling) as server, running_notebook(server) as busy:
        busy.start(WAIT)
        assert busy.begin_capture().status == 202
        with running_notebook(server, "idle.ipynb") as idle:
            idle.run("pass")

            def culled_though_watched():
                look(server)
                return server.request(f"api/kernels/{idle.id}").status == 404

            wait_until(culled_though_watched, 30)
            time.sleep(1)
            assert busy.model()["execution_state"] == "busy"
