"""`with jp.profile():`, which traces this process into the log dir."""

from __future__ import annotations

import os
import socket
import sys
import time
import warnings
from collections.abc import Collection
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ..config import PathLike, load_profiler
from ..errors import ProfilerError
from ..store.hooks import active_hooks
from ..store.logdir import LogDir
from ..store.manifest import HostResult, Manifest, timestamp
from ..store.staging import StagedRun
from .backends import ProfilerBusy, Session, TraceOptions, framework_in_use
from .backends.awaiting import ImportWatch
from .backends.choosing import MODULES, framework_named, is_framework_package, packages_of
from .options import CaptureOptions

if TYPE_CHECKING:
    from ..analysis.profile import Profile

_open: list[Recording] = []


class Recording:
    """Made by `jp.profile`. After the block, `path` is the run folder."""

    def __init__(
        self,
        logdir: PathLike | None,
        framework: str | None,
        given: dict[str, object],
        mentioned: Collection[str],
    ) -> None:
        self.path: Path | str | None = None
        self._profiler = load_profiler(logdir=logdir)
        self._framework = framework and framework_named(framework)
        self._mentioned = mentioned
        checked = CaptureOptions.parse(given, self._profiler)
        self._label = checked.label
        levels = (checked.host_tracer_level, checked.device_tracer_level, checked.python_tracer_level)
        self._options = TraceOptions(*levels, memory=bool(given["memory"]))
        self._session: Session | None = None
        self._watch: ImportWatch | None = None
        self._paused = False
        self._failure: ProfilerError | None = None

    def __enter__(self) -> Recording:
        if _open:
            raise ProfilerBusy
        self.path, self._paused, self._failure, self._began = None, False, None, time.time()
        rank = os.environ.get("RANK", "")
        host = HostResult(f"rank-{rank}" if rank.isdigit() else socket.gethostname(), status="recording")
        manifest = Manifest(
            "", self._label, timestamp(self._began), options=asdict(self._options), hosts=[host]
        )
        logdir = LogDir(self._profiler.find_logdir().value)
        self._staged = StagedRun.begin(logdir, manifest, hooks=active_hooks(self._profiler))
        try:
            self._start_if_ready()
        except BaseException:
            self._staged.discard()
            raise
        if self._session is None:
            self._watch = ImportWatch(self._after_import)
        _open.append(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self._finish()
        except ProfilerError as error:
            # The block's own exception matters more, and code that ran well is not failed for being plain.
            if kind is None and not isinstance(error, NothingRecorded):
                raise
            warnings.warn(str(error), RuntimeWarning, stacklevel=2)

    def pause(self) -> None:
        """Leaves what follows out of the trace, until `resume`."""
        self._paused = True
        if self._session:
            self._session.pause()

    def resume(self) -> None:
        self._paused = False
        if self._session:
            self._session.resume()

    def load(self) -> Profile:
        if self.path is None:
            raise ProfilerError("This recording has saved nothing.", "Call load() after its block has ended.")
        return import_module("jupyter_profiler.analysis.profile").load(self.path)

    def __repr__(self) -> str:
        return f"<Recording {self.path or 'not saved'}>"

    def _start_if_ready(self) -> None:
        """A framework that the code is about to import is waited for, though another be imported already."""
        if self._framework:
            framework = self._framework if MODULES[self._framework] in sys.modules else None
        else:
            mentioned = set(filter(is_framework_package, self._mentioned))
            is_coming = mentioned and not mentioned & sys.modules.keys()
            framework = None if is_coming else framework_in_use(mentioned)
        if framework:
            self._session = Session(framework, self._options)
            if self._paused:
                self._session.pause()

    def _after_import(self, package: str) -> None:
        if self._watch is None or self._session:
            return
        self._mentioned = {*self._mentioned, package}
        try:
            self._start_if_ready()
        except ProfilerError as error:
            self._failure = error  # Raising here would break the user's import.

    def _finish(self) -> None:
        _open.remove(self)
        session, self._session = self._session, None
        if self._watch:
            self._watch.close()
            self._watch = None
        manifest = self._staged.manifest
        manifest.duration_ms = round((time.time() - self._began) * 1000)
        try:
            if session is None:
                raise self._failure or NothingRecorded
            self._staged.save(manifest.hosts[0], *session.stop())
        except BaseException:
            self._staged.discard()
            raise
        location = self._staged.publish()
        if location is None:
            raise ProfilerError(manifest.hosts[0].message)
        self.path = location if "://" in location else Path(location)


class NothingRecorded(ProfilerError):
    def __init__(self, *_: str) -> None:
        super().__init__(
            "Nothing was recorded, since the code used none of TensorFlow, JAX and PyTorch.",
            "For plain Python, use %%prun or cProfile.",
        )


def profile(
    logdir: PathLike | None = None,
    *,
    framework: str | None = None,
    label: str = "",
    memory: bool = False,
    host_tracer_level: int = 2,
    device_tracer_level: int = 1,
    python_tracer_level: int = 0,
) -> Recording:
    """Traces this process while the block runs, and saves the trace even if the block raises.

    `framework` is tensorflow, jax or pytorch; by default, the one that the calling code uses.
    """
    given = dict(locals())
    caller = sys._getframe(1)
    namespace = {**caller.f_globals, **caller.f_locals}
    names = [*caller.f_code.co_names, *caller.f_code.co_varnames]
    return Recording(logdir, framework, given, packages_of(namespace.get(name) for name in names))
