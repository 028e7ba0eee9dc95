"""The file that an export goes to."""

from __future__ import annotations

import contextlib
import errno
import os
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...errors import InputError, ProfilerError, quoted
from ..files import TraceFile

_SUFFIXES = (".json", ".json.gz", ".parquet")


def checked_target(file: str | os.PathLike[str], inputs: Sequence[TraceFile]) -> Path:
    name = os.fspath(file) if isinstance(file, str | os.PathLike) else ""
    if "://" in name or "\0" in name:
        raise InputError(f"{quoted(name)} is not a local path.", "Export to a local file, then copy it.")
    if not name.lower().endswith(_SUFFIXES):
        raise InputError(
            f"The name {quoted(name or file)} does not say which format to export.",
            "End it with .json or .json.gz for Perfetto, or with .parquet for a table of events.",
        )
    target = Path(os.path.abspath(os.path.expanduser(name)))
    for source in inputs:
        with contextlib.suppress(OSError):
            if target.samefile(source.location.removeprefix("file://")):
                raise InputError(f"{target} is one of the traces being exported.", "Choose another name.")
    return target


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A draft, which takes the place of `target` if the block succeeds."""
    real = Path(os.path.realpath(target))
    draft = real.with_name(f".{uuid.uuid4().hex}.part")
    try:
        if real.exists() and not real.is_file():
            raise OSError(errno.EISDIR, "it is not a plain file")
        if real.exists() and not os.access(real, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        draft.touch()
    except OSError as error:
        raise InputError(
            f"{target} cannot be written: {error.strerror}.",
            "Choose a file in a folder that you can write to.",
        ) from error
    try:
        yield draft
        draft.replace(real)
    except OSError as error:
        raise ProfilerError(
            f"{target} cannot be written: {error.strerror or error}.", "Check the free space there."
        ) from error
    finally:
        draft.unlink(missing_ok=True)
