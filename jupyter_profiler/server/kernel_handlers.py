"""The routes of running notebooks. Those that run code in a kernel need the right to do so."""

from __future__ import annotations

import json

from jupyter_core.utils import ensure_async
from jupyter_server.auth.decorator import authorized
from tornado import web

from .handlers import ProfilerHandler


class NotebooksHandler(ProfilerHandler):
    @web.authenticated
    @authorized
    @authorized(resource="sessions")
    async def get(self) -> None:
        may_look = await self._may("write", self.auth_resource) and await self._may("execute", "kernels")
        self.finish(json.dumps(await (await self.app.notebooks()).rows(may_look)))

    async def _may(self, action: str, resource: str) -> bool:
        return await ensure_async(self.authorizer.is_authorized(self, self.current_user, action, resource))


class LookHandler(ProfilerHandler):
    @web.authenticated
    @authorized
    @authorized(action="execute", resource="kernels")
    async def post(self) -> None:
        await (await self.app.notebooks()).look()
        self.set_status(204)
        self.finish()


class NotebookCaptureHandler(ProfilerHandler):
    @web.authenticated
    @authorized
    @authorized(action="execute", resource="kernels")
    async def post(self, kernel_id: str) -> None:
        options = await self.ask(lambda bench: bench.options(self.json_body()))
        host = await (await self.app.notebooks()).agent_of(kernel_id)
        await self.answer(lambda bench: bench.start_on(host, options), status=202)
