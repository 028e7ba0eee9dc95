"""Python imports this at its start under `jupyter-profiler run`. It starts the agent and leaves no trace."""

import contextlib
import importlib
import json
import os
import sys


def _start_agent() -> None:
    plan = json.loads(os.environ.get("JUPYTER_PROFILER_RUN", "null"))
    if not plan or (plan["ranks_only"] and "LOCAL_RANK" not in os.environ):
        return
    # Children, such as a data loader's, get no agent.
    del os.environ["JUPYTER_PROFILER_RUN"], os.environ["PYTHONPATH"]
    if plan["python_path"] is not None:
        os.environ["PYTHONPATH"] = plan["python_path"]

    from jupyter_profiler.recording.agent.identity import integer_variable
    from jupyter_profiler.recording.agent.server import serve

    agent = plan["agent"]
    if agent["address"]:
        machine, _, port = agent["address"].rpartition(":")
        agent["address"] = f"{machine}:{int(port) + (integer_variable('LOCAL_RANK') or 0)}"
    if agent["name"] and (rank := integer_variable("RANK")) is not None:
        agent["name"] += f"-{rank}"
    serve(**agent)


def _run_the_one_we_hide() -> None:
    with contextlib.suppress(ValueError):
        sys.path.remove(os.path.dirname(__file__))
    ours = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


try:
    _run_the_one_we_hide()
finally:
    _start_agent()
