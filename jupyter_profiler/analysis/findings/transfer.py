"""Copies between the host and the device hold up the work."""

from __future__ import annotations

from typing import Any

from ..breakdown import Breakdown
from ..job import JobHost
from ..roles import Role
from ..thresholds import TRANSFER_SHARE
from ..wording import short
from .base import Finding, advice_for, cost, from_series, heaviest_op

_ADVICE = {
    "tensorflow": "Keep tensors on the device (no .numpy() in the loop), end the input pipeline with "
    "tf.data.experimental.prefetch_to_device, and send compact types such as uint8.",
    "jax": "Keep arrays on the device between steps, call jax.device_put on the next batch while this one "
    "runs, and send compact types such as uint8.",
    "pytorch": "Use pin_memory=True with .to(device, non_blocking=True), keep .cpu() and .item() out of the "
    "loop, and send compact types such as uint8.",
    "other": "Create data on the device and keep it there; copy once, in large batches, ahead of its use.",
}


def gather(breakdown: Breakdown) -> dict[str, Any]:
    return {"copy_op": heaviest_op(breakdown, breakdown.cast.anywhere(Role.COPY), "copy")}


def judge(host: JobHost) -> Finding | None:
    return describe(host) if host.exceeds("copy", TRANSFER_SHARE) else None


def describe(host: JobHost) -> Finding:
    subject = host.facts["copy_op"]
    message = (
        f"Copies to and from the device hold up the work for {cost(host, 'copy')}, most in {short(subject)}."
    )
    return from_series("transfer", host, "copy", subject, message, advice_for(host, _ADVICE))
