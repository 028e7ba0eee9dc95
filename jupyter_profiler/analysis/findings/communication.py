"""Collectives take time that no compute hides."""

from __future__ import annotations

from typing import Any

from ..breakdown import Breakdown
from ..job import JobHost
from ..thresholds import COMMUNICATION_SHARE
from ..wording import short
from .base import Finding, advice_for, cost, from_series, heaviest_op

_ADVICE = {
    "tensorflow": "Do more compute for each all-reduce, with larger batches or gradient accumulation. Overlap "
    "it with the backward pass through CommunicationOptions(bytes_per_pack=...), and use NCCL on GPUs.",
    "jax": "Do more compute for each collective, with larger batches or gradient accumulation; reduce in "
    "bfloat16; and check the shardings for all-gathers that you did not intend.",
    "pytorch": "Accumulate gradients under model.no_sync(), use larger batches, or register DDP's "
    "bf16_compress_hook. Start your own collectives with async_op=True, and wait for them late.",
    "other": "Do more compute for each exchange, with larger batches, or send less, in lower precision.",
}


def gather(breakdown: Breakdown) -> dict[str, Any]:
    return {"collective": heaviest_op(breakdown, breakdown.collectives, "communication")}


def judge(host: JobHost) -> Finding | None:
    if not host.exceeds("communication", COMMUNICATION_SHARE):
        return None
    subject = host.facts["collective"]
    message = (
        f"Communication that no compute hides takes {cost(host, 'communication')}, most in {short(subject)}."
    )
    if len(host.peers) < (host.info.world_size or 2):
        message += " Some of it may be waiting for a host that is not in this run."
    return from_series("communication", host, "communication", subject, message, advice_for(host, _ADVICE))
