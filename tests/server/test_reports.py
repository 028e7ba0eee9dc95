import contextlib
import http.client
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urlsplit

import psutil
import pytest

import jupyter_profiler as jp
from tests.support.processes import ROOT, wait_until
from tests.support.servers import jupyter_server

ZOO = ROOT / "tests/data/zoo"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    for run, program in (("slow", "keras_input_generator"), ("fast", "keras_healthy")):
        shutil.copytree(ZOO / program, root / "logs/plugins/profile" / run)
    # A user's file must not stand in for a module that the analysis imports.
    (root / "pyarrow.py").write_text("raise SystemExit")
    with jupyter_server(root) as running:
        yield running


def analysts(server):
    found = []
    for child in psutil.Process(server.process.pid).children():
        with contextlib.suppress(psutil.Error):
            found += [child] * child.cmdline()[-1:].count("jupyter_profiler.workbench.analyst")
    return found


@contextlib.contextmanager
def stuck_run(server):
    """A run whose reading never ends, since one of its files is a pipe that nobody writes."""
    folder = shutil.copytree(ZOO / "keras_healthy", server.root / "logs/plugins/profile/stuck")
    os.mkfifo(folder / "pipe.json")
    try:
        yield "captures/stuck/report"
    finally:
        shutil.rmtree(folder)


def stuck_analyst(server):
    def waits_on_the_pipe(analyst):
        with contextlib.suppress(OSError), open(f"/proc/{analyst.pid}/wchan") as place:
            return place.read() in ("wait_for_partner", "pipe_wait", "fifo_open")

    return wait_until(lambda: next(filter(waits_on_the_pipe, analysts(server)), None))


def test_reports_equal_the_librarys_and_are_made_outside_the_server(server):
    folder = server.root / "logs/plugins/profile/slow"
    assert server.api("captures/slow/report").json() == jp.load(folder).report().to_json()
    file = quote("logs/plugins/profile/slow/worker-0.xplane.pb", safe="")
    assert server.api(f"files/{file}/view").json()["findings"][0]["kind"] == "input_bound"
    assert server.api("compare?base=slow&new=fast").json()["verdict"] == "faster"
    assert server.api("captures/slow/timeline").status == 200
    page = server.api("captures/slow/report.html")
    assert page.headers["Content-Disposition"].startswith("attachment")
    assert b"Generator" in page.body
    assert "pyarrow" not in " ".join(area.path for area in psutil.Process(server.process.pid).memory_maps())


def test_bad_requests_name_their_cause(server):
    (server.root / "bad.xplane.pb").write_bytes(b"\xff" * 20)
    for route, status, cause in [
        ("files/bad.xplane.pb/report", 400, "bad.xplane.pb"),
        ("files/absent.xplane.pb/report", 404, "no file"),
        ("captures/absent/report", 404, "no run"),
        ("captures/slow/timeline?query=[", 400, "JSON"),
        ("compare?base=slow", 400, "two runs"),
    ]:
        reply = server.api(route)
        assert (reply.status, cause in reply.json()["error"]) == (status, True)


def test_no_path_leaves_its_root(server):
    outside = ZOO / "keras_healthy/worker-0.xplane.pb"
    (server.root / "link.xplane.pb").symlink_to(outside)
    (server.root / "linked").symlink_to(outside.parent)
    (server.root / "logs/plugins/profile/away").symlink_to(outside.parent)
    mixed = shutil.copytree(outside.parent, server.root / "logs/plugins/profile/mixed")
    (mixed / "other.xplane.pb").symlink_to(outside)
    upward = os.path.relpath(outside, server.root)
    paths = ["link.xplane.pb", "linked/worker-0.xplane.pb", upward, str(outside), f"file://{outside}"]
    routes = [f"files/{quote(path, safe='')}" for path in paths]
    routes += ["captures/away", "captures/mixed", f"captures/{quote(str(outside.parent), safe='')}"]
    assert {server.api(f"{route}/report").status for route in routes} == {403, 404}


def test_a_crash_costs_one_request(server):
    with stuck_run(server) as route, ThreadPoolExecutor() as pool:
        waiting = pool.submit(server.api, f"{route}?task=t")
        victim = stuck_analyst(server)
        assert server.api("tasks/t").json() == {"done": 0, "total": 0}
        assert server.api("captures/fast/report").status == 200
        victim.kill()
        assert (waiting.result().status, "crashed" in waiting.result().json()["error"]) == (500, True)
    assert server.api("captures/slow/report").status == 200


def test_closing_the_request_ends_its_work(server):
    url = urlsplit(server.url)
    with stuck_run(server) as route:
        connection = http.client.HTTPConnection(url.netloc)
        login = {"Authorization": f"token {server.token}"}
        connection.request("GET", f"{url.path}jupyter-profiler/api/{route}", headers=login)
        worker = stuck_analyst(server)
        connection.close()
        wait_until(lambda: not worker.is_running())
    assert json.loads(server.api("captures/slow/report").body)["findings"]
