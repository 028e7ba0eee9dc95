"""`jupyter-profiler run`."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

import click

from ..cluster.host import parse_host
from ..errors import InputError, quoted
from ..recording.agent.access import Access

_HOOK_FOLDER = Path(__file__).with_name("run_hook")
_LAUNCHERS = ("torch.distributed.run", "torch.distributed.launch")
# With these, Python would not look for the hook.
_ISOLATING_FLAGS = ("-E", "-I")
_file = click.Path(exists=True, dir_okay=False, resolve_path=True)


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("-m", "is_module", is_flag=True, help="SCRIPT is a module, as in python -m.")
@click.option("--name", help="The name to list it under.  [default: its rank, its task, or script-PID]")
@click.option(
    "--listen",
    "address",
    metavar="HOST:PORT",
    help="Also listen on a network, at PORT plus LOCAL_RANK. Needs JUPYTER_PROFILER_TOKEN.",
)
@click.option("--certfile", type=_file, help="A certificate, for TLS with --listen.")
@click.option("--keyfile", type=_file, help="The certificate's key.")
@click.argument("script")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def run(is_module: bool, script: str, args: tuple[str, ...], **agent: str | None) -> None:
    """Run a Python script, unmodified, so that it can be traced at any time.

    Everything after SCRIPT belongs to the script. With -m torch.distributed.run, each rank gets an agent.
    """
    if not is_module and not os.path.exists(script):
        raise InputError(f"There is no script {quoted(script)}.", "Give a Python file, or a module with -m.")
    if agent["address"]:
        agent["address"] = parse_host(agent["address"]).address
        Access.load(None, agent["certfile"], agent["keyfile"])
    elif agent["certfile"] or agent["keyfile"]:
        raise InputError("A certificate is only for a network.", "Add --listen, or leave it out.")
    inherited = os.environ.get("PYTHONPATH")
    plan = {"agent": agent, "ranks_only": is_module and script in _LAUNCHERS, "python_path": inherited}
    os.environ["JUPYTER_PROFILER_RUN"] = json.dumps(plan)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(_HOOK_FOLDER), inherited]))
    # Python itself runs the script, under this pid: nothing of ours stands between it and its caller.
    target = ["-m", script] if is_module else [script]
    os.execv(sys.executable, [sys.executable, *_interpreter_flags(), *target, *args])


def _interpreter_flags() -> list[str]:
    """Those that we were started with, such as the -u of torchrun."""
    flags = sys.orig_argv[1 : -len(sys.argv)]
    if flags and flags[-1].startswith("-") and flags[-1].endswith("m"):
        flags[-1] = flags[-1].removesuffix("m")
    return [flag for flag in flags if flag not in ("-", *_ISOLATING_FLAGS)]
