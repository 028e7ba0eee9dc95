"""The sidebar's view as an ipywidget, served by the kernel instead of the server extension."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import anywidget
import traitlets

from ..api import Capture
from ..config import load_profiler
from ..errors import ProfilerError
from ..recording import loop
from ..workbench import Workbench

_STATIC = Path(__file__).parent.parent / "static"

# The Workbench methods that the page may call.
_METHODS = {
    *("settings", "hosts", "add_hosts", "remove_host"),
    *("captures", "start", "capture", "stop", "cancel", "delete", "archive", "verdict"),
}

# A download crosses the kernel, the server and the page as one message held in memory.
_LARGEST_DOWNLOAD_MB = 256
_PROGRESS_EVERY_S = 0.25


class ProfilerPanel(anywidget.AnyWidget):
    """List hosts, capture them and browse past runs, from a cell's output.

    The work runs on a background thread, so the kernel stays free, and observers of `hosts`,
    `status` and `last_capture` are called on that thread.
    """

    _esm = _STATIC / "panel.js"
    _css = _STATIC / "panel.css"

    selected = traitlets.List(
        traitlets.Unicode(),
        default_value=None,
        allow_none=True,
        help="Names of the checked hosts, or None for every host.",
    ).tag(sync=True)
    duration = traitlets.Unicode("2s", help="How long the next capture records.").tag(sync=True)
    hosts = traitlets.List(
        traitlets.Dict(), read_only=True, help="The hosts as last probed, each with name, address and status."
    )
    status = traitlets.Unicode(
        "idle",
        read_only=True,
        help="idle, then the newest capture's: running, complete, partial, failed or cancelled.",
    )
    last_capture = traitlets.Instance(
        Capture, allow_none=True, read_only=True, help="The newest capture that this panel saved."
    )

    def __init__(
        self,
        hosts: str | Sequence[str] | None = None,
        logdir: str | os.PathLike[str] | None = None,
        **traits: Any,
    ) -> None:
        self._workbench = Workbench(load_profiler(hosts=hosts, logdir=logdir), on_change=self._show_change)
        super().__init__(**traits)
        self.on_msg(self._receive)

    def __repr__(self) -> str:
        saved = f", last_capture={str(self.last_capture.path)!r}" if self.last_capture else ""
        selected = "all" if self.selected is None else self.selected
        return (
            f"ProfilerPanel(status={self.status!r}, selected={selected}, duration={self.duration!r}{saved})"
        )

    def _receive(self, _widget: object, request: dict[str, Any], _buffers: object) -> None:
        # Without this the page could not tell slow work from a busy kernel.
        self.send({"kind": "received", "id": request["id"]})
        loop.submit(self._answer(request))

    async def _answer(self, request: dict[str, Any]) -> None:
        try:
            value, buffers = await self._call(request["method"], request["args"])
            self.send({"kind": "result", "id": request["id"], "value": value}, buffers)
        except Exception as error:
            if not isinstance(error, ProfilerError):
                self.log.exception("ProfilerPanel could not answer %r", request)
            self.send({"kind": "error", "id": request["id"], "message": str(error)})

    async def _call(self, method: str, args: list[Any]) -> tuple[Any, list[bytes]]:
        if method not in _METHODS:
            raise ProfilerError(f"The panel has no action {method!r}.", "Reload the page.")
        if method == "verdict":
            report = await self._workbench.analyse("report", *args)
            return {"verdict": report["verdict"], "findings": report["findings"]}, []
        value = await getattr(self._workbench, method)(*args)
        if method == "archive":
            return None, [await asyncio.to_thread(_read_download, value)]
        if method == "hosts":
            self._publish("hosts", value)
        if method == "start":
            loop.submit(self._push_progress(value["id"]))
        return value, []

    async def _push_progress(self, capture_id: str) -> None:
        """The page cannot poll a busy kernel."""
        while (capture := await self._workbench.capture(capture_id))["status"] == "running":
            self.send({"kind": "capture", "capture": capture})
            await asyncio.sleep(_PROGRESS_EVERY_S)

    def _show_change(self, capture: dict[str, Any]) -> None:
        self.send({"kind": "capture", "capture": capture})
        # Before `status`, so that an observer of "complete" finds the capture.
        if capture["status"] in ("complete", "partial"):
            self._publish("last_capture", Capture(capture))
        self._publish("status", capture["status"])

    def _publish(self, trait: str, value: object) -> None:
        try:
            self.set_trait(trait, value)
        except Exception:
            # A user's observer must not break the capture that it is watching.
            self.log.exception("An observer of ProfilerPanel.%s failed", trait)


def _read_download(archive: IO[bytes]) -> bytes:
    with archive:
        if archive.seek(0, os.SEEK_END) > _LARGEST_DOWNLOAD_MB * 1_000_000:
            raise ProfilerError(
                f"This run is over the {_LARGEST_DOWNLOAD_MB} MB that a widget can download.",
                "Download it from the Profiler sidebar, or copy its folder from the log dir.",
            )
        archive.seek(0)
        return archive.read()
