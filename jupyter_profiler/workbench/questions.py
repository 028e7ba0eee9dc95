"""What an analyst process can be asked."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ..analysis.profile import Profile, compare, load
from ..analysis.timeline import Timeline
from ..display.page import report_html
from ..display.views import comparison_view, report_view
from ..traces.executors import Scheduler
from ..traces.mapping import Progress

# A run's files are looked at again this often while its timeline is in use.
_RECHECK_S = 10


@dataclass
class _OpenTimeline:
    path: str
    identities: list[str]
    timeline: Timeline
    checked: float


class Questions:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._open: _OpenTimeline | None = None

    def answer(self, question: str, paths: list[str], query: dict[str, Any], scheduler: str) -> bytes:
        if question == "timeline":
            return _encode(self._timeline(paths[0], scheduler).answer(query))
        profiles = [self._load(path, scheduler) for path in paths]
        try:
            if question == "report.html":
                return report_html(profiles[0]).encode(errors="replace")
            if question == "compare":
                return _encode(comparison_view(compare(*profiles)))
            return _encode(report_view(profiles[0]) if question == "view" else profiles[0].report().to_json())
        finally:
            pa.default_memory_pool().release_unused()

    def _load(self, path: str, scheduler: str) -> Profile:
        profile = load(path, executor=Scheduler(scheduler) if scheduler else None)
        profile._progress = self._progress
        return profile

    def _timeline(self, path: str, scheduler: str) -> Timeline:
        known = self._open if self._open and self._open.path == path else None
        if known and time.monotonic() - known.checked < _RECHECK_S:
            return known.timeline
        profile = self._load(path, scheduler)
        identities = [file.identity for file in profile._run.files]
        self._open = None
        timeline = known.timeline if known and known.identities == identities else Timeline(profile)
        self._open = _OpenTimeline(path, identities, timeline, time.monotonic())
        return timeline


def _encode(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()
