"""TensorBoard inside Lab: one process on a private Unix socket, proxied behind Jupyter's login."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlencode

from jupyter_server.auth.decorator import authorized
from jupyter_server.utils import url_path_join
from jupyter_server_proxy.handlers import ProxyHandler
from tornado import web

from ..errors import ForbiddenError, InputError, ProfilerError, missing_extra

ROUTE = "jupyter-profiler/tensorboard/"
START_TIMEOUT_SECONDS = 120


class TensorBoard:
    """The server's TensorBoard process: started on demand, and again if it has died."""

    def __init__(self, logdir: str, base_url: str) -> None:
        self.logdir = logdir if "://" in logdir else os.path.abspath(logdir)
        self._base_url = base_url
        self._process: _Process | None = None
        self._lock = asyncio.Lock()

    async def url_of(self, run_id: str) -> str:
        """The path of the page that shows this run in the profile plugin."""
        await self.socket()
        # XProf's default page is all zeros for a job without step markers, and needs the internet.
        query = urlencode({"run": run_id, "tag": "trace_viewer@"})
        return f"{url_path_join(self._base_url, ROUTE)}?{query}#profile"

    async def socket(self) -> Path:
        """Where TensorBoard listens, once it does."""
        if "://" in self.logdir and not self.logdir.startswith("gs://"):
            raise ProfilerError(
                f"TensorBoard's profiler reads only disks and gs://, so it cannot open {self.logdir}.",
                "Download the run, unpack it, and run `tensorboard --logdir` on that folder.",
            )
        async with self._lock:
            if self._process is None or not self._process.is_alive():
                await self.stop()
                if not (find_spec("tensorboard") and find_spec("tensorboard_plugin_profile")):
                    raise missing_extra("tensorboard", "TensorBoard")
                self._process = _Process(self.logdir)
            process = self._process
        await process.wait_until_listening()
        return process.socket

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            await asyncio.to_thread(process.stop)


class _Process:
    def __init__(self, logdir: str) -> None:
        # Any user of the machine can connect to a TCP port; only its owner can enter this folder.
        self._folder = Path(tempfile.mkdtemp(prefix="tensorboard-"))
        self.socket = self._folder / "socket"
        self._log = self._folder / "log"
        with self._log.open("wb") as log:
            self._child = subprocess.Popen(
                [sys.executable, "-m", "jupyter_profiler.server.tensorboard_process", logdir, self.socket],
                cwd=self._folder,  # keeps the user's files from shadowing modules
                stdin=subprocess.PIPE,  # the lifeline
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # a Ctrl-C that the user takes back must not end it
            )

    def is_alive(self) -> bool:
        return self._child.poll() is None

    async def wait_until_listening(self) -> None:
        for _ in range(START_TIMEOUT_SECONDS * 10):
            if not self.is_alive():
                raise ProfilerError(
                    f"TensorBoard exited with status {self._child.returncode}: {self._last_words()}",
                    "Run `tensorboard --logdir` on the log dir in a terminal to see more.",
                )
            try:
                _, writer = await asyncio.open_unix_connection(self.socket)
            except OSError:
                await asyncio.sleep(0.1)
            else:
                writer.close()
                return
        self._child.kill()
        raise ProfilerError(
            f"TensorBoard did not start in {START_TIMEOUT_SECONDS} s.", "Check that the log dir can be read."
        )

    def stop(self) -> None:
        with self._child:
            self._child.kill()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _last_words(self) -> str:
        text = self._log.read_text(errors="replace") if self._log.exists() else ""
        return text.strip().rpartition("\n")[2]


class TensorBoardProxy(ProxyHandler):
    auth_resource = "jupyter_profiler"
    SUPPORTED_METHODS = ("GET", "POST")

    def initialize(self, board: TensorBoard) -> None:
        self._board = board
        self.proxy_base = ROUTE

    @web.authenticated
    @authorized(action="read")
    async def get(self, path: str) -> None:
        await self._forward(path)

    @web.authenticated
    @authorized(action="read")  # TensorBoard posts its longer queries
    async def post(self, path: str) -> None:
        # TensorBoard's page knows nothing of Jupyter's XSRF token, so its origin has to vouch for it.
        if not self.check_origin():
            raise web.HTTPError(403)
        await self._forward(path)

    async def _forward(self, path: str) -> None:
        # XProf's own capture would dial any host, past `allowed_hosts`, on a mere GET.
        if "capture_profile" in path:
            self.set_status(403)
            await self.finish({"error": "Capture from the Profiler tab in JupyterLab's sidebar instead."})
            return
        try:
            await asyncio.to_thread(self._check_stays_in_the_log_dir, path)
            self.unix_socket = str(await self._board.socket())
        except ProfilerError as error:
            self.set_status(403 if isinstance(error, InputError) else 503)
            await self.finish({"error": str(error)})
            return
        await self.proxy("localhost", 0, path)

    def _check_stays_in_the_log_dir(self, path: str) -> None:
        """XProf reads whichever folder or file its parameters name."""
        if "plugin/profile" not in path:
            return
        given = {
            name: [value for value in self.get_arguments(name) if value] for name in self.request.arguments
        }
        files = [file for name in ("host", "hosts", "module_name") for file in given.get(name, ())]
        names_a_folder = any(given.get(name) for name in ("session_path", "run_path"))
        if names_a_folder or any(".." in file.split("/") for file in files):
            raise ForbiddenError("TensorBoard here reads only the log dir.", "Choose one of its runs.")
        from ..store.confining import confined_run_path

        for run_id in given.get("run", ()):
            confined_run_path(self._board.logdir, run_id)
