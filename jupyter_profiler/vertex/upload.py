"""Sending a run to a Vertex TensorBoard.

That service keeps a profile as a time series of blobs, named after the run's folder, in the run `profile` of
the experiment named after the job. The blobs lie in the TensorBoard's bucket, under the series' path.
The SDK's own sender is not used: it sends every earlier run again, and only logs a failure.
"""

from __future__ import annotations

import contextlib
import re
from datetime import datetime, timezone
from typing import Any

from ..errors import SetupError, missing_extra, quoted
from ..store.layout import MANIFEST, RUNS
from ..store.logdir import LogDir
from . import environment_variables

_RESOURCE = re.compile(r"projects/(?P<project>[^/]+)/locations/(?P<region>[\w-]+)/tensorboards/(?P<id>[^/]+)")
_RUN = "profile"
_TIMEOUT_S = 60


def upload_run(logdir: str, run_id: str) -> dict[str, str]:
    """Never raises: the run is safe in the log dir whatever happens here."""
    try:
        series = _upload(LogDir(logdir), run_id)
    except Exception as error:
        return {"status": "failed", "message": f"It was not uploaded to Vertex TensorBoard: {error}"}
    return {"status": "ok", "message": f"It was uploaded to {series}."}


def _upload(logdir: LogDir, run_id: str) -> str:
    board = environment_variables.tensorboard_resource_name
    if not (parts := _RESOURCE.fullmatch(str(board))):
        raise SetupError(
            f"AIP_TENSORBOARD_RESOURCE_NAME is {quoted(board)}.",
            "It should be projects/PROJECT/locations/REGION/tensorboards/ID.",
        )
    if not (job := environment_variables.cloud_ml_job_id):
        raise SetupError("CLOUD_ML_JOB_ID is not set.", "It names the experiment.")
    api, storage = _clients(parts["project"], parts["region"])
    with api, contextlib.closing(storage):
        prefix = api.get_tensorboard(name=board, timeout=_TIMEOUT_S).blob_storage_path_prefix
        if not prefix:
            raise SetupError(f"{board} has no storage.", "Create a new TensorBoard.")
        series = _create_series(api, parts[0], str(job), run_id)
        bucket, _, folder = prefix.partition("/")
        *_, experiment, _, run_name, _, series_id = series.split("/")
        folder = f"{folder}/tensorboard-{parts['id']}/{experiment}/{run_name}/{series_id}".lstrip("/")
        files = [file for file in logdir.run(run_id).files if file != MANIFEST]
        for file in files:
            with logdir.fs.open(logdir.path(RUNS, run_id, file), "rb") as source:
                storage.bucket(bucket).blob(f"{folder}/{file}").upload_from_file(source, timeout=_TIMEOUT_S)
        point = {
            "blobs": {"values": [{"id": file} for file in files]},
            "wall_time": datetime.now(timezone.utc),
        }
        data = {"tensorboard_time_series_id": series_id, "value_type": "BLOB_SEQUENCE", "values": [point]}
        request = {"tensorboard_run": series.rpartition("/timeSeries/")[0], "time_series_data": [data]}
        api.write_tensorboard_run_data(request, timeout=_TIMEOUT_S)
    return series


def _clients(project: str, region: str) -> tuple[Any, Any]:
    """With the credentials given to `aiplatform.init`, else the machine's own."""
    try:
        from google.cloud import aiplatform, aiplatform_v1, storage
        from google.cloud.aiplatform_v1.services.tensorboard_service.transports import (
            TensorboardServiceRestTransport,
        )
    except ImportError as error:
        raise missing_extra("vertex", "The upload") from error
    credentials = aiplatform.initializer.global_config.credentials
    # Vertex AI gives the service's base name, to which the region is added. A full URL is used as it is.
    uri = environment_variables.tensorboard_api_uri or "aiplatform.googleapis.com"
    host = uri if "://" in uri or uri.startswith(f"{region}-") else f"{region}-{uri}"
    transport = TensorboardServiceRestTransport(host=host.rstrip("/"), credentials=credentials)
    return aiplatform_v1.TensorboardServiceClient(transport=transport), storage.Client(project, credentials)


def _create_series(api: Any, board: str, job: str, run_id: str) -> str:
    from google.api_core.exceptions import Conflict

    experiment = f"{board}/experiments/{job}"
    with contextlib.suppress(Conflict):
        request = {"parent": board, "tensorboard_experiment_id": job, "tensorboard_experiment": {}}
        api.create_tensorboard_experiment(request, timeout=_TIMEOUT_S)
    with contextlib.suppress(Conflict):
        request = {
            "parent": experiment,
            "tensorboard_run_id": _RUN,
            "tensorboard_run": {"display_name": _RUN},
        }
        api.create_tensorboard_run(request, timeout=_TIMEOUT_S)
    series = {"display_name": run_id, "value_type": "BLOB_SEQUENCE", "plugin_name": "profile"}
    request = {"parent": f"{experiment}/runs/{_RUN}", "tensorboard_time_series": series}
    return api.create_tensorboard_time_series(request, timeout=_TIMEOUT_S).name
