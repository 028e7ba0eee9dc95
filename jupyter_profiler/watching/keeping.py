"""Which of a watch's runs stay in the log dir."""

from __future__ import annotations

import contextlib
import uuid

from ..errors import NotFoundError
from ..store import layout
from ..store.logdir import LogDir


class Keeper:
    """Marks this watch's runs by an id in their manifests, and touches no others."""

    def __init__(self, location: str, keep: int) -> None:
        self.watch_id = uuid.uuid4().hex[:12]
        self._location = location
        self._keep = keep
        self._unpinned: list[str] = []

    def add(self, run_id: str) -> None:
        self._unpinned.append(run_id)

    def pin(self, run_id: str, reason: str) -> None:
        if run_id not in self._unpinned:
            return
        self._unpinned.remove(run_id)
        logdir = LogDir(self._location)
        manifest = logdir.run(run_id).manifest
        manifest.metadata["pinned"] = reason
        target = logdir.path(layout.RUNS, run_id, layout.MANIFEST)
        if logdir.is_local:
            draft = logdir.path(layout.RUNS, run_id, f".{layout.MANIFEST}.part")
            logdir.fs.pipe_file(draft, manifest.to_bytes())
            logdir.fs.mv(draft, target)
        else:
            logdir.fs.pipe_file(target, manifest.to_bytes())

    def prune(self, spared: str | None) -> list[str]:
        """Removes the oldest unpinned runs beyond the limit, and returns their ids."""
        logdir = LogDir(self._location)
        removed = [run_id for run_id in self._unpinned[: -self._keep] if run_id != spared]
        for run_id in removed:
            with contextlib.suppress(NotFoundError):
                metadata = logdir.run(run_id).manifest.metadata
                if metadata.get("watch") == self.watch_id and not metadata.get("pinned"):
                    logdir.delete(run_id)
            self._unpinned.remove(run_id)
        return removed
