"""What Vertex AI tells a job. Each is read from the environment at each use, unless it has been assigned."""

from __future__ import annotations

import json
import logging
import os
from typing import Any

tf_profiler_port: str | None
tensorboard_log_dir: str | None
tensorboard_api_uri: str | None
tensorboard_resource_name: str | None
cloud_ml_job_id: str | None
http_handler_port: str | None
cluster_spec: dict[str, Any] | None

_VARIABLES = {
    "tf_profiler_port": "AIP_TF_PROFILER_PORT",
    "tensorboard_log_dir": "AIP_TENSORBOARD_LOG_DIR",
    "tensorboard_api_uri": "AIP_TENSORBOARD_API_URI",
    "tensorboard_resource_name": "AIP_TENSORBOARD_RESOURCE_NAME",
    "cloud_ml_job_id": "CLOUD_ML_JOB_ID",
    "http_handler_port": "AIP_HTTP_HANDLER_PORT",
    "cluster_spec": "CLUSTER_SPEC",
}
# Reloading the module forgets what was assigned.
for _name in _VARIABLES:
    globals().pop(_name, None)


def __getattr__(name: str) -> Any:
    if name not in _VARIABLES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    text = os.environ.get(_VARIABLES[name], "").strip() or None
    return _parse_spec(text) if name == "cluster_spec" and text else text


def _parse_spec(text: str) -> dict[str, Any] | None:
    try:
        spec = json.loads(text)
    except (ValueError, RecursionError):
        spec = None
    if isinstance(spec, dict):
        return spec
    logging.getLogger(__name__).warning("CLUSTER_SPEC is not a JSON object, so it counts as not set.")
    return None
