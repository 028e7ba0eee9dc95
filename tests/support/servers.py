"""A real JupyterLab in its own process, under a base URL, with its own Jupyter folders."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import urllib.error
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from .processes import free_port, wait_until

BASE_URL = "/user/ada/"


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes

    def json(self):
        return json.loads(self.body)


@dataclass
class Server:
    url: str
    """Ends with the base URL and a slash."""
    token: str
    root: Path
    log: Path
    process: subprocess.Popen

    def request(self, path, method="GET", body=None, headers=None, anonymous=False):
        """`path` is below the base URL. Error statuses are returned, not raised."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        login = {} if anonymous else {"Authorization": f"token {self.token}"}
        request = urllib.request.Request(self.url + path, data, {**login, **(headers or {})}, method=method)
        try:
            response = urllib.request.urlopen(request, timeout=120)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return Reply(response.status, response.headers, response.read())

    def api(self, path, method="GET", body=None, **settings):
        return self.request(f"jupyter-profiler/api/{path}", method, body, **settings)

    def _is_up(self):
        assert self.process.poll() is None, self.log.read_text()
        with contextlib.suppress(OSError):
            return self.request("api/status").status == 200


def private_jupyter_folders(home):
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR", "XDG_CACHE_HOME")
    return {name: str(home / name.lower()) for name in names}


@contextlib.contextmanager
def jupyter_server(root, *arguments, env=None, python=sys.executable, app="jupyterlab"):
    """Its Jupyter folders are beside `root`, so a second server on that root finds them again."""
    root = Path(root)
    home = root.with_name(f"{root.name}-home")
    for folder in (root, home):
        folder.mkdir(parents=True, exist_ok=True)
    port, token = free_port(), secrets.token_hex(8)
    command = [
        *(python, "-m", app, "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
        *(f"--ServerApp.base_url={BASE_URL}", f"--ServerApp.root_dir={root}", "--ServerApp.port_retries=0"),
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        *arguments,
    ]
    environment = {**os.environ, **private_jupyter_folders(home), "JUPYTER_TOKEN": token, **(env or {})}
    with (home / "server.log").open("w") as log:
        process = subprocess.Popen(command, env=environment, cwd=root, stdout=log, stderr=log)
    server = Server(f"http://127.0.0.1:{port}{BASE_URL}", token, root, home / "server.log", process)
    try:
        wait_until(server._is_up, 120)
        yield server
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()
