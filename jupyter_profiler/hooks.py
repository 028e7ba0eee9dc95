"""Ready-made pre-save hooks.

c.Profiler.pre_save_hooks = ["jupyter_profiler.hooks.git_commit", "jupyter_profiler.hooks.strip_paths"]
"""

from __future__ import annotations

import getpass
import re
import subprocess
from collections.abc import Callable
from functools import cache
from typing import Any

from .store.hooks import TraceToSave
from .store.layout import XSPACE
from .xspace_schema import XSpace

__all__ = ["git_commit", "strip_paths"]

# The folders of an absolute path or URL. Names such as /job:worker/replica:0 and scope/dense/MatMul are not.
_FOLDER = r"[^\s/\\:\"'<>|,;()\[\]{}=]{1,255}(?: [\w.-]{1,80}){0,4}"
_FOLDERS = re.compile(
    rf"(?:(?<![\w)\]>/.*-])~?|\b[a-z0-9]{{1,10}}:/{{1,2}})/(?:{_FOLDER}/)+"
    rf"|\b[A-Za-z]:\\{{1,2}}(?:{_FOLDER}\\{{1,2}})+(?=\w)"
)
_HOME = re.compile(rb"[/\\](?:home|Users)[/\\]+([\w.-]+)")
_JSON_STRING = re.compile(r'("(?:[^"\\]|\\.)*")(\s*:)?')


def git_commit(trace: TraceToSave) -> None:
    """Records the commit of the working directory, and whether it has changes. Outside a checkout, nothing."""
    if "git_commit" in trace.metadata:
        return
    try:
        commit, changes = (
            subprocess.run(["git", *command], capture_output=True, check=True, timeout=10).stdout
            for command in (["rev-parse", "HEAD"], ["--no-optional-locks", "status", "--porcelain", "-uno"])
        )
    except (OSError, subprocess.SubprocessError):
        return
    trace.metadata.update(git_commit=commit.decode().strip(), git_dirty=bool(changes))


def strip_paths(trace: TraceToSave) -> None:
    """Cuts absolute paths down to their file names, and replaces user names by `user`.

    The user names are this process's and those in the trace's home folders. A binary attribute that holds
    a path or a user name, such as an HLO graph, is emptied, since it cannot be edited safely.
    """
    users = {getpass.getuser(), *(name.decode() for name in set(_HOME.findall(trace.data)))}
    user_names = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, users))})(?![^\W_])")

    @cache
    def clean(text: str) -> str:
        return user_names.sub("user", _FOLDERS.sub("", text))

    if trace.file.endswith(XSPACE):
        space = XSpace.FromString(trace.data)
        _clean_message(space, clean)
        trace.data = space.SerializeToString()
    else:
        text = trace.data.decode(errors="replace")
        # Keys are left alone: a user may be called `name`.
        trace.data = _JSON_STRING.sub(lambda found: found[0] if found[2] else clean(found[1]), text).encode()


def _clean_message(message: Any, clean: Callable[[str], str]) -> None:
    for field, value in message.ListFields():
        if isinstance(value, str):
            setattr(message, field.name, clean(value))
        elif isinstance(value, bytes):
            text = re.sub(r"[^ -~]", "\n", value.decode("latin-1"))
            if clean(text) != text or re.search(r"/[\w.-]+/[\w.-]+\.py", text):
                setattr(message, field.name, b"")
        elif field.type == field.TYPE_STRING:
            value[:] = [clean(text) for text in value]
        elif field.message_type:
            for item in [value] if hasattr(value, "ListFields") else value:
                if field.name != "events" or item.stats:
                    _clean_message(item, clean)
