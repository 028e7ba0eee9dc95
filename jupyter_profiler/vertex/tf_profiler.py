"""The plugin that answers TensorBoard's Capture button."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

from ..cluster.host import Host, merge_hosts
from ..cluster.spec import hosts_of_spec
from ..config import Profiler, load_profiler
from ..errors import InputError, ProfilerError, SetupError
from ..recording import loop
from ..recording.options import CaptureOptions, options_from_tensorboard
from . import environment_variables
from .readiness import obstacles, port_in

if TYPE_CHECKING:
    from .response import JsonResponse, StartResponse

_log = logging.getLogger(__name__)


class TFProfiler:
    PLUGIN_NAME = "profile"

    @staticmethod
    def can_initialize() -> bool:
        """Logs each reason why not."""
        reasons = list(obstacles())
        for reason in reasons:
            _log.warning("Profiling is off: %s", reason)
        return not reasons

    @staticmethod
    def setup() -> None:
        """Starts TensorFlow's profiler server, which listens on all interfaces."""
        import tensorflow as tf

        tf.profiler.experimental.server.start(port_in("tf_profiler_port"))

    @staticmethod
    def post_setup_check() -> bool:
        """Whether this process is the chief, which alone takes calls."""
        spec = environment_variables.cluster_spec
        task = spec.get("task") if isinstance(spec, Mapping) else None
        if not isinstance(task, Mapping):
            return False
        return task.get("type") in ("chief", "workerpool0") and str(task.get("index")) == "0"

    def get_routes(self) -> dict[str, Callable[[Mapping[str, Any], StartResponse | None], JsonResponse]]:
        return {"/capture_profile": self.capture_profile_wrapper}

    def capture_profile_wrapper(
        self, environ: Mapping[str, Any], start_response: StartResponse | None = None
    ) -> JsonResponse:
        """Captures every host of the cluster spec, whatever `service_addr` says, and uploads the run."""
        from .response import respond
        from .upload import upload_run

        try:
            hosts = _cluster()
            profiler = load_profiler(logdir=environment_variables.tensorboard_log_dir)
            query = dict(parse_qsl(environ.get("QUERY_STRING", "").removeprefix("?")))
            reply = loop.submit(_capture(hosts, options_from_tensorboard(query, profiler), profiler)).result()
        except ProfilerError as error:
            return respond({"error": str(error)}, error.http_status, start_response)
        reply["upload"] = upload_run(profiler.find_logdir().value, reply["capture"]["id"])
        if reply["upload"]["status"] != "ok":
            # TensorBoard shows the result alone.
            reply["result"] += f". {reply['upload']['message']}"
            _log.warning("%s", reply["result"])
        return respond(reply, 200, start_response)


def _cluster() -> list[Host]:
    spec = environment_variables.cluster_spec
    if not isinstance(spec, Mapping):
        raise SetupError(
            "There is no cluster spec.", "Set CLUSTER_SPEC to the JSON that Vertex AI gives a job."
        )
    try:
        hosts = merge_hosts(hosts_of_spec(spec, port_in("tf_profiler_port")))
    except InputError as error:
        raise SetupError(error.cause, error.remedy) from error
    if not hosts:
        raise SetupError("The cluster spec has no hosts.", 'List them under "cluster" in CLUSTER_SPEC.')
    return hosts


async def _capture(hosts: list[Host], options: CaptureOptions, profiler: Profiler) -> dict[str, Any]:
    from ..recording.coordinator import Coordinator

    return await (await Coordinator.start(hosts, options, profiler)).tensorboard_reply()
