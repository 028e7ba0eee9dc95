"""`slurm://JOB-ID`: the nodes of a running job."""

from __future__ import annotations

import os
import re
import subprocess
from typing import Any, NamedTuple

from ..errors import ForbiddenError, InputError, NotFoundError, ProfilerError, SetupError, quoted
from .ranges import expand
from .text import split_words

_TIMEOUT = 15
_TARGET = re.compile(r"(?P<job>[1-9][0-9]{0,9}(?:[_+][0-9]{1,9})?)(?::(?P<port>[0-9]{1,5}))?/?")
_NOT_STARTED = {"PENDING", "CONFIGURING", "SUSPENDED", "STOPPED", "REQUEUED", "REQUEUE_HOLD", "RESIZING"}


class _Part(NamedTuple):
    """A job, a task of an array, or a component of a heterogeneous job."""

    id: str
    state: str
    nodes: str
    reason: str


def list_nodes(text: str) -> list[dict[str, Any]]:
    target = _TARGET.fullmatch(text)
    if target is None or (target["port"] and not 0 < int(target["port"]) < 65536):
        raise InputError(
            f"{quoted(text)} is not a Slurm job id.",
            "Write slurm://1234, slurm://1234_5 for an array's task, or slurm://1234+1 for a component. "
            "A :port may follow.",
        )
    roles: dict[str, str | None] = {}
    for part in _running_parts(target["job"]):
        component = part.id.partition("+")[2]
        for word in split_words(part.nodes):
            for node in expand(word):
                roles.setdefault(node, f"group{component}" if component else None)
    # A node's name need not be one that resolves. Where nodes are private, it is all there is.
    listing = _run("sinfo", target["job"], "--Node", "--format=%N %o")
    addresses = dict(line.partition(" ")[::2] for line in listing)
    hosts = []
    for index, (node, role) in enumerate(roles.items()):
        machine = addresses.get(node, node)
        name, address = node, f"[{machine}]" if ":" in machine else machine
        if port := target["port"]:
            name, address = f"{name}_{port}", f"{address}:{port}"
        hosts.append({"name": name, "address": address, "role": role, "index": index})
    return hosts


def _running_parts(job: str) -> list[_Part]:
    whole = job.partition("+")[0]
    lines = _run("squeue", job, f"--jobs={whole}", "--states=all", "--format=%i|%T|%N|%r")
    parts = [_Part(*line.split("|", 3)) for line in lines if line.count("|") >= 3]
    parts = [part for part in parts if job in (whole, part.id)]
    if not parts:
        raise _unknown(job)
    if running := [part for part in parts if part.state == "RUNNING"]:
        return sorted(running, key=lambda part: (len(part.id), part.id))
    if waiting := next((part for part in parts if part.state in _NOT_STARTED), None):
        why = f" ({waiting.reason})" if waiting.reason not in ("", "None") else ""
        raise NotFoundError(f"Slurm job {job} is {waiting.state.lower()}{why}.", "Try again once it runs.")
    raise NotFoundError(f"Slurm job {job} has ended as {parts[0].state}.", "`squeue --me` lists your jobs.")


def _run(tool: str, job: str, *options: str) -> list[str]:
    # These variables would filter and reshape the output.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SINFO_"))}
    try:
        done = subprocess.run(
            [tool, "--noheader", "--all", *options],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment,
            timeout=_TIMEOUT,
        )
    except FileNotFoundError as error:
        raise SetupError(
            f"slurm://{job} needs Slurm's {tool}, which is not on PATH.",
            "Run Jupyter on a login node, or name the nodes, as in gpu[01-04].",
        ) from error
    except subprocess.TimeoutExpired as error:
        raise _unreachable(job, f"no answer in {_TIMEOUT} s") from error
    if done.returncode:
        raise _refusal(tool, job, done.stderr.strip())
    return [line.strip() for line in done.stdout.splitlines()]


def _refusal(tool: str, job: str, output: str) -> ProfilerError:
    said = output.rpartition("\n")[2][:300]
    if "invalid job id" in output.lower():
        return _unknown(job)
    if re.search("permission denied|authentication|credential", output, re.I):
        return ForbiddenError(
            f"Slurm does not let you look up job {job}: {said}.",
            "Check that `squeue` works for this user, on this machine.",
        )
    if re.search("unable to contact|timed out", output, re.I):
        return _unreachable(job, said)
    return ProfilerError(f"{tool} failed for Slurm job {job}: {said}.", "Check that it works in a terminal.")


def _unknown(job: str) -> NotFoundError:
    return NotFoundError(
        f"Slurm knows no job {job}.",
        "`squeue --me` lists yours. Slurm forgets jobs that have ended, and may hide other users'.",
    )


def _unreachable(job: str, why: str) -> ProfilerError:
    return ProfilerError(
        f"The Slurm controller cannot be reached for job {job}: {why}.", "Check it with `scontrol ping`."
    )
