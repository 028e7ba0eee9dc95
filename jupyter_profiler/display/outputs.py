"""Notebook outputs: our own MIME type, with static HTML and text beside it."""

from __future__ import annotations

import json
from collections.abc import Callable

from ..analysis.comparison import Comparison
from ..analysis.profile import Profile
from ..analysis.report import Report
from ..analysis.timeline import Timeline
from ..errors import ProfilerError
from .bounds import Limits, packed
from .static_html import static_comparison, static_report
from .views import Json, RunContents, comparison_view

MIME_TYPE = "application/vnd.jupyter-profiler+json"
_FORMAT = 1
# Under 500 kB, with room for the indentation of a saved notebook.
_OUTPUT_BYTES = 480_000
_VIEW_BYTES = 240_000
_MOST_TEXT = 10_000
# Before compression. The first that fits is kept.
_TIMELINE_BYTES = (2_500_000, 700_000, 150_000)
_LIMITS = Limits(hosts=1024, step_points=16_000, ops=2000, allocators=16, notes=32, characters=1024)


def profile_output(profile: Profile) -> Json:
    try:
        contents = RunContents(profile)
    except ProfilerError as error:
        return {"text/plain": f"{profile!r}\n{error}"}
    return _run_output(contents, f"{profile!r}\n\n{contents.report.to_text()}")


def report_output(report: Report) -> Json:
    try:
        contents = RunContents(report._profile)
    except ProfilerError as error:
        return {"text/plain": f"{report.to_text()}\n\nThe charts cannot be drawn. {error}"}
    return _run_output(contents, report.to_text())


def comparison_output(comparison: Comparison) -> Json:
    def output(limits: Limits) -> tuple[Json, Json]:
        view = comparison_view(comparison, limits)
        return view, _bundle({"comparison": view}, static_comparison(view), comparison.to_text())

    return _shrunk(output)[1]


def _run_output(contents: RunContents, text: str) -> Json:
    def output(limits: Limits) -> tuple[Json, Json]:
        view = contents.view(limits)
        return view, _bundle({"report": view, "timeline": None}, static_report(view), text)

    view, without_timeline = _shrunk(output)
    timeline = Timeline(contents.report._profile)
    for size in _TIMELINE_BYTES:
        bundle = _bundle({"report": view, "timeline": timeline.snapshot(size)}, static_report(view), text)
        if _size(bundle) <= _OUTPUT_BYTES:
            return bundle
    return without_timeline


def _shrunk(output: Callable[[Limits], tuple[Json, Json]]) -> tuple[Json, Json]:
    """The largest view whose bundle fits, and that bundle."""
    limits = _LIMITS
    while True:
        view, bundle = output(limits)
        if _size(bundle) <= _VIEW_BYTES or limits == limits.halved():
            return view, bundle
        limits = limits.halved()


def _bundle(content: Json, html: str, text: str) -> Json:
    return {
        MIME_TYPE: {"format": _FORMAT, "data": packed(content)},
        "text/html": html.encode(errors="replace").decode(),
        "text/plain": text[:_MOST_TEXT].encode(errors="replace").decode() + "…" * (len(text) > _MOST_TEXT),
    }


def _size(bundle: Json) -> int:
    return len(json.dumps(bundle))
