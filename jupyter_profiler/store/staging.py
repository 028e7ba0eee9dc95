"""A run while it is being written, out of TensorBoard's sight.

A workspace holds `capture.json` (the plan), `lock` (held by its writer), `incoming/` (for workers that write
their own files) and `run/`, which becomes the run folder.
"""

from __future__ import annotations

import contextlib
import json
import logging
import os
import shutil
import time
from collections.abc import Container, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from filelock import FileLock

from ..config import location_key, private_folder
from ..errors import ProfilerError, SetupError
from . import layout
from .hooks import Hook, HookChain, HookFailed
from .logdir import LogDir, read_manifest
from .manifest import HostResult, Manifest
from .publishing import publisher_for
from .rescue import Rescue
from .storage import check_bucket, open_filesystem

_log = logging.getLogger(__name__)
# A workspace with no plan may be one that another process made a moment ago.
_UNPLANNED_GRACE_S = 60


class StagedRun:
    """Use `begin`; then `save` each host's trace, from any thread; then `publish` or `discard`."""

    def __init__(self, logdir: LogDir, manifest: Manifest, hooks: Sequence[Hook] = ()) -> None:
        self.manifest = manifest
        self._chain = HookChain(hooks, manifest.metadata)
        self._logdir = logdir
        self._publisher = publisher_for(logdir)
        self._claims: list[str] = []
        names = [host.name for host in manifest.hosts]
        self.stems = dict(zip(names, layout.safe_stems(names), strict=True))

    @classmethod
    def begin(
        cls, logdir: LogDir, manifest: Manifest, taken: Container[str] = (), hooks: Sequence[Hook] = ()
    ) -> StagedRun:
        """Gives the manifest an id that is not `taken`, and proves the log dir writable."""
        check_bucket(logdir.location)
        recover(logdir)
        run = cls(logdir, manifest, hooks)
        try:
            run._claim_id(taken)
            run._lock_workspace()
            run._write_plan()
        except Exception as error:  # Each storage library has its own errors.
            for claim in run._claims:
                run._publisher.release(claim)
            raise SetupError(
                f"The log dir {logdir.location} cannot be written: {str(error).rstrip('.')}.",
                "Choose another log dir, or mend its permissions or free space.",
            ) from error
        return run

    @property
    def incoming(self) -> str:
        """Where a worker that cannot send its trace is asked to write it. Hooks keep that out of the log dir."""
        return (
            str(self._private_incoming()) if self._chain.hooks else self._publisher.incoming(self._claims[0])
        )

    def take_delivery(self, session_id: str, host: HostResult) -> bytes | None:
        """The file that a worker wrote under `incoming`, if it is there."""
        fs, folder = open_filesystem(self.incoming)
        try:
            return fs.cat_file(f"{folder}/{session_id}/{self.stems[host.name]}{layout.XSPACE}")
        except FileNotFoundError:
            return None

    def save(self, host: HostResult, data: bytes, suffix: str = layout.XSPACE) -> None:
        """Runs the hooks, and records the outcome on `host`. A trace that is not staged is kept elsewhere."""
        name = self.stems[host.name] + suffix
        try:
            data = self._chain.apply(host.name, name, data)
        except HookFailed as error:
            # The hook may be a redaction, so what it was given must not be published.
            host.fail("error", f"{error}, so the trace was not published. {self._keep(name, data)}")
            return
        unfinished = self._workspace / f"{name}.part"
        try:
            self._staged.mkdir(parents=True, exist_ok=True)
            unfinished.write_bytes(data)
            unfinished.rename(self._staged / name)
        except OSError as error:
            with contextlib.suppress(OSError):
                unfinished.unlink()
            host.fail("error", f"Its trace could not be saved: {error}. {self._keep(name, data)}")
        else:
            host.status, host.message, host.file, host.bytes = "ok", "", name, len(data)

    def publish(self) -> str | None:
        """The run folder, or None when there is no trace to publish."""
        for host in self.manifest.hosts:
            if host.file and not (self._staged / host.file).exists():
                host.fail("lost", "Its trace was removed from staging during the capture. Capture again.")
        self.manifest.settle_status()
        if self.manifest.status == "failed":
            self.discard()
            return None
        try:
            self._move_into_place()
        except Exception as error:  # Each storage library has its own errors.
            self.manifest.status = "failed"
            raise ProfilerError(
                f"The run could not be saved in {self._logdir.location}: {error}.", self._keep_for_later()
            ) from error
        self.discard()
        return self._logdir.url(layout.RUNS, self.manifest.id)

    def discard(self) -> None:
        # The plan goes first, so that nobody recovers what is being removed.
        with contextlib.suppress(OSError):
            (self._workspace / layout.MANIFEST).unlink()
        self._lock.release()
        with contextlib.suppress(OSError):
            shutil.rmtree(self._private_incoming())
        for claim in self._claims:
            self._publisher.release(claim)
        self._claims.clear()

    def _private_incoming(self) -> Path:
        return private_folder("incoming") / location_key(self._workspace)

    def _claim_id(self, taken: Container[str] = ()) -> None:
        second = datetime.now()
        while True:
            run_id = second.strftime(layout.RUN_ID_FORMAT)
            if run_id not in taken:
                with contextlib.suppress(FileExistsError):
                    self._publisher.claim(run_id)
                    break
            second += timedelta(seconds=1)
        self._claims.append(run_id)
        self.manifest.id = run_id

    def _lock_workspace(self) -> None:
        self._workspace = self._publisher.workspaces / self._claims[0]
        self._staged = self._workspace / "run"
        self._rescue = Rescue(self._claims[0])
        self._lock = FileLock(self._workspace / "lock", blocking=False, thread_local=False)
        # Some cluster file systems have no locks. Nobody can take one there, so nobody recovers this run.
        with contextlib.suppress(NotImplementedError):
            self._lock.acquire()

    def _write_plan(self) -> None:
        (self._workspace / layout.MANIFEST).write_bytes(self.manifest.to_bytes())

    def _move_into_place(self) -> None:
        while True:
            (self._staged / layout.MANIFEST).write_bytes(self.manifest.to_bytes())
            try:
                return self._publisher.publish(self.manifest.id, self._staged)
            except FileExistsError:
                self._claim_id()

    def _keep(self, name: str, data: bytes) -> str:
        try:
            return f"It is kept in {self._rescue.keep_bytes(name, data)}."
        except OSError as error:
            return f"No local disk could keep it either ({error}). Free some space and capture again."

    def _keep_for_later(self) -> str:
        """Says where the traces are."""
        if self._logdir.is_local:
            return f"The traces are kept in {self._keep_staged()}; copy or open them from there."
        self._lock.release()
        return f"The traces are kept in {self._staged}, and the next capture or listing uploads them."

    def _keep_staged(self) -> str:
        try:
            traces = [self._staged / host.file for host in self.manifest.hosts if host.file]
            folders = {self._rescue.keep_file(file) for file in traces}
        except OSError:
            self._lock.release()
            return str(self._staged)
        self.discard()
        return " and ".join(sorted(map(str, folders)))

    def _resume(self, run_id: str) -> None:
        """Publishes what a writer had received before it died."""
        self._claims.append(run_id)
        self._lock_workspace()
        if not self._lock.is_locked or not (self._workspace / layout.MANIFEST).exists():
            self._lock.release()
            return
        if final := read_manifest(*open_filesystem(str(self._staged))):
            self.manifest = replace(final, id=run_id)
        else:
            self._account_for_received()
        self.publish()

    def _account_for_received(self) -> None:
        received = {layout.trace_stem(file.name): file for file in self._staged.glob("*")}
        for host in self.manifest.hosts:
            if file := received.get(self.stems[host.name]):
                host.status, host.file, host.bytes = "ok", file.name, file.stat().st_size
            else:
                host.fail("lost", "The capturing process ended before this trace arrived. Capture again.")


def recover(logdir: LogDir) -> None:
    """Publishes or clears this user's workspaces whose writers are gone."""
    publisher = publisher_for(logdir)
    workspaces = publisher.workspaces
    if workspaces.is_symlink() or not os.access(workspaces, os.R_OK) or not workspaces.is_dir():
        return
    for workspace in workspaces.iterdir():
        try:
            if workspace.is_symlink() or not os.access(workspace, os.W_OK):
                continue
            try:
                plan = Manifest.from_json(json.loads((workspace / layout.MANIFEST).read_bytes()))
            except (FileNotFoundError, ValueError):
                if time.time() - workspace.stat().st_mtime > _UNPLANNED_GRACE_S:
                    publisher.release(workspace.name)
                continue
            plan.id = workspace.name
            check_bucket(logdir.location)
            StagedRun(logdir, plan)._resume(workspace.name)
        except (TimeoutError, FileNotFoundError):
            continue  # Its writer is alive, or has just finished.
        except SetupError:
            return  # The bucket is out of reach, as the caller is about to learn.
        except (OSError, ProfilerError) as error:
            _log.warning("The unfinished capture %s could not be recovered: %s", workspace, error)
