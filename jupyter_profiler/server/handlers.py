"""Thin handlers: each checks access, calls the workbench and sends its JSON."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from tornado import web
from tornado.iostream import StreamClosedError

from ..errors import ForbiddenError, InputError, ProfilerError
from ..recording import loop

if TYPE_CHECKING:
    from ..workbench import Workbench
    from .app import ProfilerApp

_T = TypeVar("_T")
Action = Callable[["Workbench"], Coroutine[Any, Any, _T]]


class ProfilerHandler(APIHandler):
    auth_resource = "jupyter_profiler"

    def initialize(self, app: ProfilerApp) -> None:
        self.app = app

    async def ask(self, action: Action[_T]) -> _T:
        return await loop.call(action(await self.app.workbench()))

    async def answer(self, action: Action[Any], status: int = 200) -> None:
        result = await self.ask(action)
        self.set_status(204 if result is None else status)
        self.finish(None if result is None else json.dumps(result))

    def json_body(self) -> dict[str, Any]:
        try:
            body = json.loads(self.request.body or b"{}")
        except (ValueError, RecursionError) as error:
            raise InputError(f"The body is not JSON: {error}.", "Send a JSON object.") from error
        if not isinstance(body, dict):
            raise InputError("The body is not a JSON object.", "Send a JSON object.")
        return body

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        error = kwargs["exc_info"][1] if "exc_info" in kwargs else None
        if isinstance(error, ProfilerError):
            self.set_status(error.http_status)
            message = str(error)
        elif status_code == 500:
            message = "The profiler failed unexpectedly. See the Jupyter server's log."
        else:
            message = self._reason
        self.finish(json.dumps({"error": message}))

    def log_exception(self, typ: Any, value: BaseException | None, tb: Any) -> None:
        if isinstance(value, ProfilerError):
            self.log.info("jupyter_profiler: %s", value)
        else:
            super().log_exception(typ, value, tb)


class CaptureProfileHandler(ProfilerHandler):
    @web.authenticated
    @authorized("write")
    async def get(self) -> None:
        # Any web page can make a browser send a GET with its cookies.
        if not self.token_authenticated:
            raise ForbiddenError("A GET can start a capture only with a token.", "Send a token, or use POST.")
        await self._capture()

    @web.authenticated
    @authorized
    async def post(self) -> None:
        await self._capture()

    async def _capture(self) -> None:
        query = {name: self.get_argument(name) for name in self.request.arguments}
        if self.request.body.lstrip().startswith(b"{"):
            for name, value in self.json_body().items():
                if value is not None:
                    query[name] = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        await self.answer(lambda bench: bench.capture_for_tensorboard(query))


class SettingsHandler(ProfilerHandler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        await self.answer(lambda bench: bench.settings())


class HostsHandler(ProfilerHandler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        await self.answer(lambda bench: bench.hosts())

    @web.authenticated
    @authorized
    async def post(self) -> None:
        await self.answer(lambda bench: bench.add_hosts(self.json_body().get("hosts")))


class HostHandler(ProfilerHandler):
    @web.authenticated
    @authorized
    async def delete(self, entry: str) -> None:
        await self.answer(lambda bench: bench.remove_host(entry))


class CapturesHandler(ProfilerHandler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        await self.answer(lambda bench: bench.captures())

    @web.authenticated
    @authorized
    async def post(self) -> None:
        await self.answer(lambda bench: bench.start(self.json_body()), status=202)


class CaptureHandler(ProfilerHandler):
    @web.authenticated
    @authorized
    async def get(self, capture_id: str) -> None:
        await self.answer(lambda bench: bench.capture(capture_id))

    @web.authenticated
    @authorized
    async def delete(self, capture_id: str) -> None:
        await self.answer(lambda bench: bench.delete(capture_id))


class StopHandler(ProfilerHandler):
    @web.authenticated
    @authorized
    async def post(self, capture_id: str) -> None:
        await self.answer(lambda bench: bench.stop(capture_id))


class CancelHandler(ProfilerHandler):
    @web.authenticated
    @authorized
    async def post(self, capture_id: str) -> None:
        await self.answer(lambda bench: bench.cancel(capture_id))


class DownloadHandler(ProfilerHandler):
    @web.authenticated
    @authorized
    async def get(self, capture_id: str) -> None:
        with await self.ask(lambda bench: bench.archive(capture_id)) as archive:
            self.set_attachment_header(f"{capture_id.replace('/', '_')}.zip")
            self.set_header("Content-Type", "application/zip")
            try:
                while chunk := await asyncio.to_thread(archive.read, 1 << 20):
                    self.write(chunk)
                    await self.flush()
            except StreamClosedError:
                return
        self.finish(set_content_type="application/zip")


class WatchHandler(ProfilerHandler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        await self.answer(lambda bench: bench.watch.state())

    @web.authenticated
    @authorized
    async def post(self) -> None:
        await self.answer(lambda bench: bench.watch.turn_on(self.json_body()), status=202)

    @web.authenticated
    @authorized
    async def delete(self) -> None:
        await self.answer(lambda bench: bench.watch.turn_off())


class TensorBoardHandler(ProfilerHandler):
    @web.authenticated
    @authorized
    async def post(self) -> None:
        run = await self.ask(lambda bench: bench.run(str(self.json_body().get("run", ""))))
        self.finish(json.dumps({"url": await self.app.board.url_of(run.manifest.id)}))
