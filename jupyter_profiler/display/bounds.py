"""Keeping a view's data small, whatever the run."""

from __future__ import annotations

import base64
import gzip
import json
import math
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

# Microseconds would hide the shortest kernels.
_DECIMALS = 6


@dataclass(frozen=True)
class Limits:
    """The most of each thing that a view holds."""

    hosts: int = 4096
    step_points: int = 100_000
    ops: int = 100_000
    allocators: int = 256
    notes: int = 256
    characters: int = 4096

    def halved(self) -> Limits:
        """Text is cut last, and never below a readable sentence."""
        *counts, characters = astuple(self)
        hosts, step_points, ops, allocators, notes = (max(4, count // 2) for count in counts)
        return Limits(hosts, step_points, ops, allocators, notes, max(512, characters // 2))


def plain(value: Any, characters: int) -> Any:
    """Strict JSON: long text is cut, numbers are rounded, and one that is not finite becomes null."""
    if isinstance(value, str):
        return value if len(value) <= characters else f"{value[: characters - 1]}…"
    if isinstance(value, float):
        return round(value, _DECIMALS) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: plain(item, characters) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, characters) for item in value]
    return value


def extremes(values: np.ndarray, most: int) -> np.ndarray:
    """The indices of the lowest and highest value of each stretch, so that a spike survives thinning."""
    if len(values) <= most:
        return np.arange(len(values))
    length = -(-len(values) // max(1, most // 2))
    stretches = np.pad(values, (0, -len(values) % length), "edge").reshape(-1, length)
    firsts = np.arange(len(stretches)) * length
    return np.union1d(firsts + stretches.argmin(axis=1), firsts + stretches.argmax(axis=1))


def packed(value: Any) -> str:
    """Base64 of gzipped JSON. It cannot end a script element, and a notebook saves it on one line."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
