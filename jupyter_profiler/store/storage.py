"""Opening a path or URL with fsspec, and what is particular to buckets."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import fsspec
from fsspec import AbstractFileSystem
from fsspec.exceptions import FSTimeoutError

from ..errors import SetupError, missing_extra
from . import layout

_T = TypeVar("_T")
_R = TypeVar("_R")
_EXTRAS = {"s3": "s3", "gs": "gcs", "gcs": "gcs"}
_CLIENT_VARIABLES = ("AWS_", "GOOGLE_", "STORAGE_EMULATOR_")
_ANSWER_WITHIN_S = 10
_REQUESTS_AT_ONCE = 8


def open_filesystem(location: str) -> tuple[AbstractFileSystem, str]:
    """The file system, which remembers no listing, and the path on it."""
    protocol = _bucket_protocol(location)
    try:
        if protocol is None:
            fs, path = fsspec.url_to_fs(location, skip_instance_cache=True)
            # Not as an argument, which some file systems hand on to their client.
            fs.dircache.use_listings_cache = False
            return fs, path
        settings = frozenset(item for item in os.environ.items() if item[0].startswith(_CLIENT_VARIABLES))
        fs = _client(protocol, settings, os.getpid())
        return fs, fs._strip_protocol(location)
    except Exception as error:  # Each storage library has its own errors.
        if protocol and isinstance(error, ImportError):
            raise missing_extra(_EXTRAS[protocol], f"The path {location}") from error
        raise SetupError(f"{location} cannot be opened: {error}.", "Give a path or an fsspec URL.") from error


def check_bucket(location: str) -> None:
    """Refuses a dead endpoint, wrong keys and a missing bucket, which some servers would make on a write."""
    if _bucket_protocol(location) is None:
        return
    fs, path = open_filesystem(location)
    bucket = path.partition("/")[0]
    try:
        try:
            fs.ls(f"{path.rstrip('/')}/{layout.STAGING}", timeout=_ANSWER_WITHIN_S)
        except FileNotFoundError:
            # Keys may be good for one prefix only.
            with contextlib.suppress(PermissionError):
                fs.info(bucket, timeout=_ANSWER_WITHIN_S)
    except FileNotFoundError as error:
        raise SetupError(
            f"The bucket of {location} does not exist.", "Create it, or correct its name."
        ) from error
    except Exception as error:  # Each storage library has its own errors.
        # The next try reads the credentials afresh, since the user may have mended their file.
        _client.cache_clear()
        silent = isinstance(error, FSTimeoutError)
        cause = f"its server did not answer within {_ANSWER_WITHIN_S} s" if silent else str(error).rstrip(".")
        raise SetupError(
            f"{location} cannot be reached: {cause}.", "Check the endpoint and your credentials."
        ) from error


def identity_of(fs: AbstractFileSystem, info: Mapping[str, Any]) -> str:
    """Changes when the file does, and is the same whether `info` comes from a listing or from the file."""
    version = [key for key in ("generation", "ETag") if info.get(key)] or ["mtime", "created", "ino"]
    stamps = [info.get(key) for key in ("name", "size", *version)]
    return hashlib.sha256(repr([fs.protocol, stamps]).encode()).hexdigest()[:32]


def for_each(request: Callable[[_T], _R], items: Iterable[_T]) -> list[_R]:
    """A few requests at a time. fsspec's own bulk calls would read `exp[1]` in a path as a pattern."""
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
        return list(threads.map(request, items))


def _bucket_protocol(location: str) -> str | None:
    return next((protocol for protocol in _EXTRAS if location.startswith(f"{protocol}://")), None)


@functools.lru_cache(maxsize=4)
def _client(protocol: str, settings: object, pid: int) -> AbstractFileSystem:
    """One for each state of the environment: fsspec's shared instance would keep the first keys for good."""
    options: dict[str, Any] = {"skip_instance_cache": True, "use_listings_cache": False}
    if protocol == "s3":
        configured = fsspec.config.conf.get("s3", {}).get("config_kwargs", {})
        # Few tries, so that a refused connection is reported as that; few parts, since each is held in memory.
        options |= {
            "config_kwargs": {"retries": {"total_max_attempts": 3}, **configured},
            "max_concurrency": 2,
        }
    return fsspec.filesystem(protocol, **options)
