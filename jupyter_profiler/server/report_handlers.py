"""Handlers whose answers come from an analyst process, and pass through unparsed."""

from __future__ import annotations

import asyncio
import json
import posixpath
from typing import Any

from jupyter_server.auth.decorator import authorized
from tornado import web

from ..errors import InputError
from .handlers import Action, ProfilerHandler


class _AnalysisHandler(ProfilerHandler):
    _work: asyncio.Future[bytes] | None = None

    async def relay(self, action: Action[bytes], download_as: str = "") -> None:
        self._work = asyncio.ensure_future(self.ask(action))
        await asyncio.wait([self._work])
        if self._work.cancelled():
            return
        answer = self._work.result()
        if download_as:
            self.set_attachment_header(download_as)
        self.finish(
            answer, set_content_type="text/html; charset=utf-8" if download_as else "application/json"
        )

    def on_connection_close(self) -> None:
        if self._work is not None:
            self._work.cancel()

    @property
    def task(self) -> str:
        return self.get_argument("task", "")

    def timeline_query(self) -> dict[str, Any]:
        try:
            query = json.loads(self.get_argument("query", "{}"))
        except (ValueError, RecursionError):
            query = None
        if not isinstance(query, dict):
            raise InputError("The query is not a JSON object.", "Leave it out for the timeline's outline.")
        return query


def _download_name(question: str, source: str) -> str:
    return f"{posixpath.basename(source)}.html" if question == "report.html" else ""


class RunReportHandler(_AnalysisHandler):
    @web.authenticated
    @authorized
    async def get(self, run_id: str, question: str) -> None:
        query, task = self.timeline_query(), self.task
        await self.relay(
            lambda bench: bench.reports.of_runs(question, [run_id], query, task),
            _download_name(question, run_id),
        )


class FileReportHandler(_AnalysisHandler):
    @web.authenticated
    @authorized
    @authorized(resource="contents")
    async def get(self, path: str, question: str) -> None:
        query, task = self.timeline_query(), self.task
        await self.relay(
            lambda bench: bench.reports.of_file(question, path, query, task), _download_name(question, path)
        )


class CompareHandler(_AnalysisHandler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        run_ids, task = [self.get_argument(side, "") for side in ("base", "new")], self.task
        if not all(run_ids):
            raise InputError("A comparison needs two runs.", "Give their ids as base and new.")
        await self.relay(lambda bench: bench.reports.of_runs("compare", run_ids, {}, task))


class TaskHandler(ProfilerHandler):
    @web.authenticated
    @authorized
    async def get(self, task: str) -> None:
        await self.answer(lambda bench: bench.reports.progress(task))
