"""Reports, timelines and comparisons of the runs and files that a page may read."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Sequence
from typing import Any

from ..config import Profiler
from ..errors import ForbiddenError, NotFoundError, quoted
from ..store.confining import check_inside, confined_run_path
from ..store.layout import MANIFEST
from .analysts import Analysts


class Reports:
    def __init__(self, profiler: Profiler) -> None:
        self._profiler = profiler
        self.analysts = Analysts()
        self._tasks: dict[str, dict[str, int]] = {}

    async def of_runs(self, question: str, run_ids: Sequence[str], query: dict[str, Any], task: str) -> bytes:
        logdir = self._profiler.find_logdir().value
        paths = [await asyncio.to_thread(confined_run_path, logdir, run_id) for run_id in run_ids]
        return await self._ask(question, paths, query, task, self._profiler.scheduler)

    async def of_file(self, question: str, path: str, query: dict[str, Any], task: str) -> bytes:
        return await self._ask(question, [await asyncio.to_thread(self._file_path, path)], query, task)

    async def progress(self, task: str) -> dict[str, int]:
        """Hosts read so far. A task that has not begun or has ended has none."""
        return self._tasks.get(task, {"done": 0, "total": 0})

    async def _ask(
        self, question: str, paths: list[str], query: dict[str, Any], task: str, scheduler: str = ""
    ) -> bytes:
        state = self._tasks[task] = {"done": 0, "total": 0}
        try:
            request = {"question": question, "paths": paths, "query": query, "scheduler": scheduler}
            return await self.analysts.ask(request, lambda done, total: state.update(done=done, total=total))
        finally:
            self._tasks.pop(task, None)

    def _file_path(self, path: str) -> str:
        root = self._profiler.root
        if "\0" in path or any(part.startswith(".") for part in path.split("/")):
            raise ForbiddenError(f"{quoted(path)} is hidden or leads upward.", "Name a file below the root.")
        file = os.path.join(root, path.lstrip("/"))
        for read in (file, os.path.join(os.path.dirname(file), MANIFEST)):
            check_inside(read, root)
        if not os.path.isfile(file):
            raise NotFoundError(f"There is no file {quoted(path)}.", "It may have been moved or deleted.")
        return file
