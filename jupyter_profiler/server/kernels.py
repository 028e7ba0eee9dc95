"""The running notebooks: the cluster that each has set, and the agent through which it is traced."""

from __future__ import annotations

import asyncio
import math
import os
import shlex
import time
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from jupyter_core.utils import ensure_async

from ..cluster.allowlist import LOCAL_AGENTS, is_allowed
from ..cluster.discovery import parse_hosts
from ..cluster.host import Host
from ..cluster.registry import LocalAgent, local_agents
from ..config import Profiler
from ..errors import ForbiddenError, NotFoundError, ProfilerError
from .kernel_visit import KernelRefusal, no_answer, visit

_PATIENCE_S = 20
_SHORTEST_REST_S = 10
_LONGEST_REST_S = 120
_SPECS = ("CLUSTER_SPEC", "TF_CONFIG")


@dataclass
class _Notebook:
    """What is known of one kernel process. A restart begins a new one."""

    id: str
    kernel: Any
    pid: int | None
    path: str = ""
    hosts: list[Host] = field(default_factory=list)
    obstacle: str = ""
    spec_problem: str = ""
    seen_activity: datetime | None = None
    looked: float = -math.inf
    busy_rest: float = 0
    one_visit: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def state(self) -> str:
        return getattr(self.kernel, "execution_state", None) or "starting"

    @property
    def unsupported(self) -> KernelRefusal | None:
        if getattr(self.kernel, "provisioner", None) is None and self.state != "starting":
            return _elsewhere()
        spec = self.kernel.kernel_spec
        if spec and not spec.language.lower().startswith("python"):
            return KernelRefusal(f"Its kernel runs {spec.language}.", "Only Python kernels can be traced.")
        return None

    @property
    def wants_look(self) -> bool:
        rest = max(_SHORTEST_REST_S, self.busy_rest if self.state == "busy" else 0)
        if self.unsupported or self.one_visit.locked() or time.monotonic() < self.looked + rest:
            return False
        return self.state == "busy" or (
            self.state == "idle" and self.kernel.last_activity != self.seen_activity
        )


class Notebooks:
    """Lives on the server's loop. Only `look` and `agent_of` run code in a kernel."""

    def __init__(self, serverapp: Any, profiler: Profiler) -> None:
        self._sessions = serverapp.session_manager
        self._kernels = serverapp.kernel_manager
        self._profiler = profiler
        self._known: dict[str, _Notebook] = {}
        self._visits: set[asyncio.Future[Any]] = set()

    async def rows(self, may_look: bool) -> list[dict[str, Any]]:
        return [
            {
                "id": notebook.id,
                "name": notebook.name,
                "path": notebook.path,
                "state": notebook.state,
                "message": str(
                    notebook.unsupported or f"{notebook.obstacle} {notebook.spec_problem}"
                ).strip(),
                "wants_look": may_look and notebook.wants_look,
            }
            for notebook in await self._running()
        ]

    def clusters(self) -> list[tuple[str, list[Host]]]:
        """Each living notebook's name and hosts, as last seen. Any thread may call it."""
        return [
            (notebook.name, notebook.hosts)
            for notebook in list(self._known.values())
            if notebook.id in self._kernels and notebook.pid == _pid(notebook.kernel)
        ]

    async def look(self) -> None:
        """Reads the cluster spec of each kernel that has been active since it was last read."""
        due = [notebook for notebook in await self._running() if notebook.wants_look]
        for notebook in due:
            # A cell that trains for hours is looked at ever more rarely.
            longer = min(2 * notebook.busy_rest or _SHORTEST_REST_S, _LONGEST_REST_S)
            notebook.busy_rest = longer if notebook.state == "busy" else 0
            notebook.looked, notebook.seen_activity = time.monotonic(), notebook.kernel.last_activity
        await asyncio.gather(*map(self._look_at, due))

    async def agent_of(self, kernel_id: str) -> Host:
        """Starts the agent if need be. The host is named after the notebook."""
        notebook = next((each for each in await self._running() if each.id == kernel_id), None)
        if notebook is None:
            raise NotFoundError("No running notebook has this kernel.", "Start its kernel and run a cell.")
        host = Host("localhost", 0, PurePosixPath(notebook.name).stem, socket="not known yet")
        if not is_allowed(host, self._profiler):
            raise ForbiddenError(
                "Notebooks are not among the allowed hosts.",
                f"Ask the administrator to add {LOCAL_AGENTS} to c.Profiler.allowed_hosts.",
            )
        if notebook.unsupported:
            raise notebook.unsupported
        if not (agent := await _find_agent(notebook)):
            await self._visit(notebook, start_agent=True)
            if not (agent := await _find_agent(notebook)):
                raise _elsewhere()
        notebook.obstacle = ""
        return replace(host, socket=agent.socket, pid=agent.pid)

    async def _running(self) -> list[_Notebook]:
        running: dict[str, _Notebook] = {}
        for session in await ensure_async(self._sessions.list_sessions()):
            kernel_id = (session["kernel"] or {}).get("id", "")
            if session["type"] == "notebook" and kernel_id in self._kernels and kernel_id not in running:
                kernel, known = self._kernels.get_kernel(kernel_id), self._known.get(kernel_id)
                same = known and known.pid == _pid(kernel)
                running[kernel_id] = known if known and same else _Notebook(kernel_id, kernel, _pid(kernel))
                running[kernel_id].path = session["path"]
        self._known = running
        return list(running.values())

    async def _look_at(self, notebook: _Notebook) -> None:
        try:
            if agent := await _find_agent(notebook):
                await self._read_spec(notebook, agent.environment)
            else:
                await self._visit(notebook, start_agent=False)
        except KernelRefusal as refusal:
            notebook.obstacle = str(refusal)
        else:
            notebook.obstacle = ""

    async def _visit(self, notebook: _Notebook, start_agent: bool) -> None:
        async def in_turn() -> dict[str, Any]:
            async with notebook.one_visit:
                return await visit(notebook.kernel, start_agent)

        # It goes on to its end even when nobody waits for it any more.
        visiting = asyncio.ensure_future(in_turn())
        self._visits.add(visiting)
        visiting.add_done_callback(self._visits.discard)
        await asyncio.wait([visiting], timeout=_PATIENCE_S)
        if not visiting.done():
            visiting.add_done_callback(lambda late: late.cancelled() or late.exception())
            raise no_answer()
        report = visiting.result()
        await self._read_spec(notebook, report["environment"])
        install = f"{shlex.quote(report['python'])} -m pip install"
        if not report["installed"]:
            raise KernelRefusal(
                "The kernel's environment lacks jupyter_profiler.",
                f"Run this in a terminal, with no restart: {install} jupyter_profiler",
            )
        if report["problem"]:
            raise KernelRefusal(
                f"The agent cannot start in this kernel: {report['problem'][:300]}.",
                f"Run: {install} --upgrade jupyter_profiler",
            )

    async def _read_spec(self, notebook: _Notebook, environment: dict[str, str]) -> None:
        # What the kernel inherited from the server has been weighed already, against the settings.
        own = [name for name in _SPECS if environment.get(name, "").strip() not in ("", _inherited(name))]
        try:
            hosts = await asyncio.to_thread(parse_hosts, environment[own[0]], self._profiler) if own else []
        except ProfilerError as error:
            notebook.hosts, notebook.spec_problem = [], f"In its {own[0]}: {error}"
            return
        notebook.hosts = [host for host in hosts if is_allowed(host, self._profiler)]
        barred = len(hosts) - len(notebook.hosts)
        notebook.spec_problem = (
            f"c.Profiler.allowed_hosts leaves out {barred} of the hosts in its {own[0]}." if barred else ""
        )


def _inherited(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _pid(kernel: Any) -> int | None:
    return getattr(getattr(kernel, "provisioner", None), "pid", None)


async def _find_agent(notebook: _Notebook) -> LocalAgent | None:
    """A kernel that a wrapper script started has another pid than the one that the server knows."""
    connection = os.path.basename(notebook.kernel.connection_file)
    for agent in await asyncio.to_thread(local_agents):
        if agent.pid == notebook.pid or agent.details.get("kernel") == connection:
            return agent
    return None


def _elsewhere() -> KernelRefusal:
    return KernelRefusal(
        "The kernel is out of this server's reach: on another machine, in a container or under another user.",
        "Call jp.serve(address, token=...) in it, and add that address as a host.",
    )
