"""The extension and its one table of routes."""

from __future__ import annotations

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING, Any

from jupyter_server.extension.application import ExtensionApp

from ..config import Profiler, load_profiler
from ..errors import ProfilerError
from ..recording import loop
from . import handlers, kernel_handlers, report_handlers
from .tensorboard import TensorBoard, TensorBoardProxy

if TYPE_CHECKING:
    from ..workbench import Workbench
    from .kernels import Notebooks

_QUESTION = r"(report|view|timeline|report\.html)"
# A run id may hold slashes, so the routes below a capture come before the capture's own.
API_ROUTES: list[tuple[str, type[handlers.ProfilerHandler]]] = [
    ("capture_profile", handlers.CaptureProfileHandler),
    ("api/settings", handlers.SettingsHandler),
    ("api/hosts", handlers.HostsHandler),
    ("api/hosts/(.+)", handlers.HostHandler),
    ("api/captures", handlers.CapturesHandler),
    ("api/captures/(.+)/stop", handlers.StopHandler),
    ("api/captures/(.+)/cancel", handlers.CancelHandler),
    ("api/captures/(.+)/download", handlers.DownloadHandler),
    (f"api/captures/(.+)/{_QUESTION}", report_handlers.RunReportHandler),
    ("api/captures/(.+)", handlers.CaptureHandler),
    (f"api/files/(.+)/{_QUESTION}", report_handlers.FileReportHandler),
    ("api/compare", report_handlers.CompareHandler),
    ("api/tasks/(.+)", report_handlers.TaskHandler),
    ("api/notebooks", kernel_handlers.NotebooksHandler),
    ("api/notebooks/look", kernel_handlers.LookHandler),
    ("api/notebooks/(.+)/capture", kernel_handlers.NotebookCaptureHandler),
    ("api/watch", handlers.WatchHandler),
    ("api/tensorboard", handlers.TensorBoardHandler),
]


class ProfilerApp(ExtensionApp):
    name = "jupyter_profiler"
    profiler: Profiler
    board: TensorBoard
    _workbench: Workbench | None = None
    _notebooks: Notebooks | None = None

    def initialize_handlers(self) -> None:
        assert self.serverapp is not None
        try:
            self.profiler = load_profiler(overrides=self.config)
        except ProfilerError as error:
            # Running on defaults could drop the administrator's allowed_hosts.
            self.log.error("jupyter_profiler is off. %s", error)
            return
        self.profiler.root = self.serverapp.root_dir
        self.board = TensorBoard(self.profiler.find_logdir().value, self.serverapp.base_url)
        routes: list[tuple[str, type, dict[str, Any]]] = [
            *((pattern, handler, {"app": self}) for pattern, handler in API_ROUTES),
            ("tensorboard/(.*)", TensorBoardProxy, {"board": self.board}),
        ]
        self.handlers.extend((f"/jupyter-profiler/{pattern}", *rest) for pattern, *rest in routes)

    async def workbench(self) -> Workbench:
        """Imported on first use and off the event loop, so that gRPC costs the server's start nothing."""
        if self._workbench is None:
            module = await asyncio.to_thread(import_module, "jupyter_profiler.workbench")
            clusters = (await self.notebooks()).clusters
            self._workbench = self._workbench or module.Workbench(self.profiler, clusters=clusters)
        return self._workbench

    async def notebooks(self) -> Notebooks:
        if self._notebooks is None:
            module = await asyncio.to_thread(import_module, "jupyter_profiler.server.kernels")
            self._notebooks = self._notebooks or module.Notebooks(self.serverapp, self.profiler)
        return self._notebooks

    async def stop_extension(self) -> None:
        if self._workbench is not None:
            await loop.call(self._workbench.close())
        if self.handlers:
            await self.board.stop()
