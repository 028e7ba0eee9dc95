"""The names of things in a log dir."""

from __future__ import annotations

import re
from collections.abc import Iterable

RUNS = "plugins/profile"
STAGING = ".staging"
MANIFEST = "capture.json"
# Present in a run folder on object storage until every file is confirmed.
UPLOADING = ".uploading"
XSPACE = ".xplane.pb"
RUN_ID_FORMAT = "%Y_%m_%d_%H_%M_%S"

_TRACE_SUFFIX = re.compile(
    r"(?:\.xplane\.(?:pb|riegeli)|(?:\.pt|\.paddle_trace|\.trace)*\.json(?:\.gz)?)$", re.I
)
_JSON_TRACE_NAME = re.compile(r"(?:trace|timeline|(?<!memory_)profile|rank[-_]?\d+)[^.]*\.json", re.I)
_MAX_STEM_BYTES = 200


def is_trace_name(file: str) -> bool:
    """Judged by name alone, since listing must not read traces."""
    if file.startswith(".") or not _TRACE_SUFFIX.search(file):
        return False
    return ".xplane." in file.lower() or bool(_JSON_TRACE_NAME.search(file))


def trace_stem(file: str) -> str:
    return _TRACE_SUFFIX.sub("", file)


def one_file_a_host(files: Iterable[str]) -> list[str]:
    """Without the JSON that some profilers write beside an XSpace of the same events."""
    chosen: dict[str, str] = {}
    for file in sorted(files, key=lambda file: (not file.lower().endswith(XSPACE), file)):
        chosen.setdefault(trace_stem(file), file)
    return sorted(chosen.values())


def safe_stems(names: Iterable[str]) -> list[str]:
    """A distinct file stem for each host name, which stays in its folder and which TensorBoard accepts."""
    taken = {"all_hosts"}
    stems = []
    for name in names:
        base = re.sub(r"[^\w.-]|^\.", "_", name).encode()[:_MAX_STEM_BYTES].decode(errors="ignore") or "host"
        stem, copy = base, 1
        while stem.casefold() in taken:
            copy += 1
            stem = f"{base}_{copy}"
        taken.add(stem.casefold())
        stems.append(stem)
    return stems
