"""Keeping what a web page asks for inside the folder that it may read."""

from __future__ import annotations

import os

from ..errors import ForbiddenError, quoted
from .logdir import LogDir


def confined_run_path(location: str, run_id: str) -> str:
    """The run's folder, unless a link in it leads out of the log dir."""
    logdir = LogDir(location)
    run = logdir.run(run_id)
    if logdir.is_local:
        with os.scandir(run.path) as entries:
            for entry in entries:
                if entry.is_symlink() and not entry.is_dir():
                    check_inside(entry.path, logdir.root)
    return run.path


def check_inside(path: str, root: str) -> None:
    root = os.path.realpath(root)
    if os.path.commonpath([os.path.realpath(path), root]) != root:
        raise ForbiddenError(
            f"{quoted(os.path.basename(path))} is reached by a link that leads out of {root}.",
            "Copy the file there, or open it with jupyter_profiler.load().",
        )
