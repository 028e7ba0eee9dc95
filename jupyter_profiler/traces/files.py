"""One host's trace file."""

from __future__ import annotations

import os
import posixpath
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

from ..errors import NotFoundError, ProfilerError
from ..store.storage import check_bucket, identity_of, open_filesystem
from .limits import MAX_XSPACE_BYTES, UnreadableTrace, too_large

if TYPE_CHECKING:
    from .tables import Trace


@dataclass(frozen=True)
class TraceFile:
    """Small and picklable: a worker on another machine opens the file by its location."""

    location: str
    size: int
    identity: str
    """Changes when the file does."""
    given_name: str | None = None
    """The host's name in the manifest."""
    clock_offset_ns: int = 0
    """How far the host's clock was ahead of the capturing machine's, where the manifest says."""

    @classmethod
    def at(cls, location: str, given_name: str | None = None, clock_offset_ns: int = 0) -> TraceFile:
        fs, path = open_filesystem(location)
        try:
            info = fs.info(path if "://" in location else os.path.realpath(path))
        except FileNotFoundError as error:
            raise NotFoundError(f"There is no file {location}.", "It may have been deleted.") from error
        except Exception as error:  # Each storage library has its own errors.
            raise ProfilerError(f"{location} cannot be opened: {error}.", "Check your access.") from error
        return cls(location, info["size"], identity_of(fs, info), given_name, clock_offset_ns)

    @property
    def file_name(self) -> str:
        return posixpath.basename(self.location)

    def read(self) -> Trace:
        fs, path = open_filesystem(self.location)
        try:
            with fs.open(path, "rb") as file:
                return self._parse(file)
        except UnreadableTrace as error:
            raise UnreadableTrace(f"{self.location} cannot be read: {error.cause}.", error.remedy) from error
        except OSError as error:
            raise UnreadableTrace(
                f"{self.location} cannot be read: {error.strerror or error}.",
                "Check that it is still there, and its permissions.",
            ) from error
        except Exception:
            # A bucket that has gone away is no fault of this file.
            check_bucket(self.location)
            raise

    def _parse(self, file: BinaryIO) -> Trace:
        name = self.file_name.lower()
        if name.endswith(".riegeli"):
            raise UnreadableTrace(
                "the .xplane.riegeli format, which workers use for traces over 2 GB, is not supported",
                "Capture for less time, or open it in XProf.",
            )
        if not self.size:
            raise UnreadableTrace(
                "it is empty", "A trace over 2 GB or a full disk leaves such a file. Capture for less time."
            )
        # Readers are imported late, since a cached result needs neither.
        if name.endswith(".pb"):
            from .xspace import read_xspace

            if self.size > MAX_XSPACE_BYTES:
                raise too_large(MAX_XSPACE_BYTES)
            return read_xspace(file)
        from .chrome import read_chrome

        return read_chrome(file)
