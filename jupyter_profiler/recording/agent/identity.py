"""What an agent says of its process. It is read when asked, since scripts set these up as they go."""

from __future__ import annotations

import json
import os
import re
import sys
from pathlib import Path

_SPECS = ("TF_CONFIG", "CLUSTER_SPEC")
_MAX_NAME = 150


def cluster_environment() -> dict[str, str]:
    return {variable: value for variable in _SPECS if (value := os.environ.get(variable))}


def integer_variable(variable: str) -> int | None:
    value = os.environ.get(variable, "")
    return int(value) if re.fullmatch(r"[0-9]{1,9}", value) else None


def process_name(given: str | None) -> str:
    rank = integer_variable("RANK")
    name = given or (f"rank-{rank}" if rank is not None else _task() or f"{_script()}-{os.getpid()}")
    # A colon would make it an address.
    return "".join(c if c.isprintable() and c != ":" else "_" for c in name.strip()[:_MAX_NAME])


def _task() -> str | None:
    try:
        task = json.loads(os.environ["TF_CONFIG"])["task"]
        return f"{task['type']}-{task['index']}"
    except (ValueError, KeyError, TypeError):
        return None


def _script() -> str:
    path = Path(sys.argv[0] if sys.argv else "")
    stem = path.parent.name if path.stem == "__main__" else path.stem
    return stem if stem and not stem.startswith("-") else "python"
