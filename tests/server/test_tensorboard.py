import asyncio
import gzip
import json
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qs, quote, urlencode, urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

import jupyter_profiler as jp
from jupyter_profiler.server import tensorboard
from tests.support.processes import wait_until
from tests.support.servers import BASE_URL, jupyter_server
from tests.support.survivors import survivors

BOARD = "jupyter-profiler/tensorboard/"
PROFILE = BOARD + "data/plugin/profile/"
EXPERIMENT = "lr=0.1 & more"


def boards(server):
    children = psutil.Process(server.process.pid).children()
    running = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in running if "jupyter_profiler.server.tensorboard_process" in child.cmdline()]


def ask_xprof(server, route):
    reply = server.request(PROFILE + route)
    assert reply.status == 200
    return json.loads(gzip.decompress(reply.body))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with jupyter_server(tmp_path_factory.mktemp("lab")) as server:
        yield server


@pytest.fixture(scope="module")
def runs(server, tf_worker, jax_worker):
    """A run at the top of the log dir, and a nested one."""
    hosts, logs = f"tf={tf_worker.address},jax={jax_worker.address}", server.root / "logs"
    nested = jp.capture(hosts, "300ms", logs / EXPERIMENT)
    top = jp.capture(hosts, "300ms", logs)
    return top.path.name, f"{EXPERIMENT}/{nested.path.name}"


def test_tensorboard_lists_and_reads_our_runs(server, runs):
    assert set(ask_xprof(server, "runs")) == set(runs)
    for run in runs:
        query = urlencode({"run": run, "tag": "trace_viewer@"})
        hosts = ask_xprof(server, f"hosts?{query}")
        assert {host["hostname"] for host in hosts} == {"tf", "jax"}
    events = ask_xprof(server, f"data?{query}&host=tf&resolution=8000")["traceEvents"]
    assert any("MatMul" in event.get("name", "") for event in events)


@pytest.mark.parametrize("which", [0, 1], ids=["top", "nested"])
def test_the_page_opens_on_the_chosen_run(server, runs, which):
    url = server.api("tensorboard", "POST", {"run": runs[which]}).json()["url"]
    assert urlsplit(url).path == BASE_URL + BOARD
    assert parse_qs(urlsplit(url).query)["run"] == [runs[which]]


def test_chromium_shows_the_chosen_runs_timeline(server, runs):
    url = server.api("tensorboard", "POST", {"run": runs[1]}).json()["url"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda route: route.abort())
        page.request.get(f"{server.url}api/me?token={server.token}")  # sets the login cookie
        page.goto(server.url + url.removeprefix(BASE_URL))
        xprof = page.frame_locator("iframe").first
        expect(xprof.get_by_text(runs[1])).to_be_visible(timeout=60_000)
        track = xprof.frame_locator("iframe").get_by_text("/host:CPU").filter(visible=True)
        expect(track.first).to_be_visible(timeout=60_000)


def test_only_the_servers_user_can_reach_it(server):
    assert server.request(BOARD).status == 200
    (board,) = boards(server)
    assert board.net_connections("inet") == []
    assert board.children() == []
    (socket,) = {connection.laddr for connection in board.net_connections("unix")} - {""}
    assert stat.S_IMODE(Path(socket).parent.stat().st_mode) == 0o700


def test_tensorflow_is_not_loaded(server, runs):
    assert server.request(PROFILE + "runs").status == 200
    (board,) = boards(server)
    assert [region.path for region in board.memory_maps() if "/tensorflow/" in region.path] == []


def test_login_is_required(server):
    assert b'type="password"' in server.request(PROFILE + "runs", anonymous=True).body
    assert server.request(PROFILE + "runs", "POST", b"", anonymous=True).status == 403


def test_another_site_cannot_post_with_the_login_cookie(server):
    cookies = server.request(f"api/me?token={server.token}", anonymous=True).headers.get_all("Set-Cookie")
    cookie = "; ".join(cookie.split(";")[0] for cookie in cookies)

    def post_from(origin):
        headers = {"Cookie": cookie, "Origin": origin}
        return server.request(PROFILE + "runs", "POST", b"", headers, anonymous=True).status

    assert post_from(server.url.removesuffix(BASE_URL)) == 200
    assert post_from("http://elsewhere.invalid") == 403


def test_the_authorizer_is_asked(tmp_path):
    config = tmp_path / "config.py"
    config.write_text(
        "from jupyter_server.auth import Authorizer\n"
        "class NoProfiler(Authorizer):\n"
        "    def is_authorized(self, handler, user, action, resource):\n"
        "        return resource != 'jupyter_profiler'\n"
        "c.ServerApp.authorizer_class = NoProfiler\n"
    )
    with jupyter_server(tmp_path / "lab", f"--config={config}") as server:
        assert server.request(BOARD).status == 403
        assert server.request(BOARD, "POST", b"").status == 403
        assert boards(server) == []


@pytest.mark.parametrize(
    "route",
    [
        "data/plugin/profile/capture_profile",
        "data/plugin/profile/capture%5Fprofile/",
        "experiment/1/data/plugin/profile/capture_profile",
    ],
)
def test_xprofs_own_capture_is_refused(server, mock_host, route):
    reply = server.request(f"{BOARD}{route}?service_addr={mock_host().address}&duration=100")
    assert reply.status == 403
    assert "sidebar" in reply.json()["error"]


def test_xprof_is_kept_inside_the_log_dir(server, runs, tmp_path):
    (tmp_path / "a.xplane.pb").touch()
    (server.root / "logs/plugins/profile/away").symlink_to(tmp_path)
    outside = quote(str(tmp_path))
    queries = [f"session_path={outside}", f"run_path={outside}", f"run={outside}", "run=../..", "run=away"]
    try:
        for query in [*queries, "host=../../a"]:
            reply = server.request(f"{BOARD}data/plugin/profile/hosts?tag=x&{query}")
            assert (query, reply.status) == (query, 403)
    finally:
        (server.root / "logs/plugins/profile/away").unlink()


def test_it_starts_once_on_demand_and_again_after_dying(server):
    server.request(BOARD)
    (first,) = boards(server)
    first.kill()
    assert survivors([first]) == []
    with ThreadPoolExecutor() as pool:
        assert [reply.status for reply in pool.map(server.request, [BOARD] * 4)] == [200] * 4
    (second,) = boards(server)
    assert server.request(BOARD).status == 200
    assert boards(server) == [second]


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_it_ends_with_the_server(tmp_path, ending):
    with jupyter_server(tmp_path / "lab") as server:
        assert boards(server) == []
        assert server.request(BOARD).status == 200
        (board,) = boards(server)
        folder = Path(board.cwd())
        getattr(server.process, ending)()
        assert survivors([board]) == []
        wait_until(lambda: not folder.exists(), 10)


def test_a_missing_extra_names_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setattr(tensorboard, "find_spec", lambda name: None)
    with pytest.raises(jp.ProfilerError, match=r'pip install "jupyter_profiler\[tensorboard\]"'):
        asyncio.run(tensorboard.TensorBoard(str(tmp_path), "/").url_of("run"))


def test_a_failed_start_gives_tensorboards_own_words(tmp_path, monkeypatch):
    (tmp_path / "tensorboard.py").write_text("raise ImportError('a broken install')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    board = tensorboard.TensorBoard(str(tmp_path), "/")
    with pytest.raises(jp.ProfilerError, match="status 1: ImportError: a broken install"):
        asyncio.run(board.url_of("run"))
    asyncio.run(board.stop())
