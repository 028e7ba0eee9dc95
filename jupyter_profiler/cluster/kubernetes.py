"""`k8s://NAMESPACE/LABEL-SELECTOR`: the running pods that match."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..errors import (
    ForbiddenError,
    InputError,
    NotFoundError,
    ProfilerError,
    SetupError,
    missing_extra,
    quoted,
)

_TIMEOUTS = (3, 10)
_PAGE = 500
_NAMESPACE = re.compile(r"[a-z0-9][a-z0-9-]{0,62}")
# TensorFlow's own server answers the profiler. Kubeflow's other ports are rendezvous, and must be left alone.
_PORT_NAMES = ("profiler", "tfjob-port")
_JOB_NAME = ("batch.kubernetes.io/job-name", "job-name")
_ROLE = (
    "training.kubeflow.org/replica-type",
    "replica-type",
    "training.kubeflow.org/job-role",
    "jobset.sigs.k8s.io/replicatedjob-name",
    *_JOB_NAME,
)
_REPLICA_INDEX = ("training.kubeflow.org/replica-index", "replica-index")
_COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index"
_JOB_INDEX = "jobset.sigs.k8s.io/job-index"


@dataclass
class _Pod:
    name: str
    state: str
    address: str
    tags: dict[str, str]
    """Its labels and annotations."""

    def tag(self, *keys: str) -> str | None:
        return next(filter(None, map(self.tags.get, keys)), None)

    def number(self, *keys: str) -> int | None:
        text = self.tag(*keys) or ""
        return int(text) if re.fullmatch("[0-9]{1,6}", text) else None

    @property
    def replicated_job(self) -> tuple[str | None, str | None]:
        return self.tag("jobset.sigs.k8s.io/jobset-name"), self.tag(*_ROLE)

    @property
    def lasting_name(self) -> str:
        """A Job's pod has a random suffix, which changes when it is replaced."""
        job, index = self.tag(*_JOB_NAME), self.number(_COMPLETION_INDEX)
        return f"{job}-{index}" if job and index is not None else self.name


def list_pods(text: str) -> list[dict[str, Any]]:
    namespace, _, selector = text.partition("/")
    if not (_NAMESPACE.fullmatch(namespace) and selector.strip()):
        raise InputError(
            f"{quoted(f'k8s://{text}')} does not give a namespace and a label selector.",
            "Write it as k8s://ml/job-name=train.",
        )
    pods = list(map(_read_pod, _matching(namespace, selector)))
    if not pods:
        raise NotFoundError(
            f"No pod in the namespace {namespace} matches {quoted(selector)}.",
            f"`kubectl get pods -n {namespace} --show-labels` lists the labels.",
        )
    running = [pod for pod in pods if pod.state == "Running"]
    if not running:
        states = ", ".join(f"{count} {state}" for state, count in Counter(p.state for p in pods).items())
        raise NotFoundError(
            f"Pods in the namespace {namespace} match {quoted(selector)}, but none is running: {states}.",
            "Try again once the job runs.",
        )
    pods_per_job: Counter[object] = Counter()
    for pod in pods:
        size = (pod.number(_COMPLETION_INDEX) or 0) + 1
        pods_per_job[pod.replicated_job] = max(pods_per_job[pod.replicated_job], size)
    names = Counter(pod.lasting_name for pod in running)
    hosts: list[dict[str, Any]] = [
        {
            "name": (pod.lasting_name if names[pod.lasting_name] == 1 else pod.name)[-200:],
            "address": pod.address,
            "role": pod.tag(*_ROLE),
            "index": _rank(pod, pods_per_job[pod.replicated_job]),
        }
        for pod in running
    ]
    return sorted(hosts, key=lambda host: (host["role"] or "", host["index"] or 0, host["name"]))


def _rank(pod: _Pod, pods_per_job: int) -> int | None:
    """Within its role. The Jobs of a JobSet each count their pods from zero."""
    if (replica := pod.number(*_REPLICA_INDEX)) is not None:
        return replica
    job, completion = pod.number(_JOB_INDEX), pod.number(_COMPLETION_INDEX)
    return completion if job is None else job * pods_per_job + (completion or 0)


def _read_pod(pod: dict[str, Any]) -> _Pod:
    metadata, status = pod["metadata"], pod["status"]
    ip, state = status.get("podIP", ""), status.get("phase", "Unknown")
    if metadata.get("deletionTimestamp"):
        state = "Terminating"
    elif state == "Running" and not ip:
        state = "without an IP"
    ports = {
        port.get("name"): port["containerPort"]
        for container in reversed(pod["spec"]["containers"])
        for port in container.get("ports", ())
    }
    port = next((f":{ports[name]}" for name in _PORT_NAMES if name in ports), "")
    tags = {**metadata.get("annotations", {}), **metadata.get("labels", {})}
    return _Pod(metadata["name"], state, (f"[{ip}]" if ":" in ip else ip) + port, tags)


def _matching(namespace: str, selector: str) -> Iterator[dict[str, Any]]:
    try:
        from kubernetes import client
        from urllib3.exceptions import HTTPError
    except ImportError as error:
        raise missing_extra("kubernetes", "k8s://") from error

    settings = _settings()
    with client.ApiClient(settings) as connection:
        api, resume = client.CoreV1Api(connection), None
        while True:
            try:
                # The client's own models are slow to build for a thousand pods.
                response: Any = api.list_namespaced_pod(
                    namespace,
                    label_selector=selector,
                    limit=_PAGE,
                    _continue=resume,
                    _preload_content=False,
                    _request_timeout=_TIMEOUTS,
                )
                page = json.loads(response.data)
            except client.ApiException as error:
                raise _refusal(error, settings.host, namespace, selector) from error
            except HTTPError as error:
                raise _unreachable(settings.host, error) from error
            yield from page["items"]
            if not (resume := page["metadata"].get("continue")):
                return


def _settings() -> Any:
    """As kubectl finds them, and without touching the client's global default, which a notebook may use."""
    from kubernetes import client, config

    settings = client.Configuration()
    files = os.environ.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")
    try:
        if any(map(os.path.exists, files.split(os.pathsep))):
            config.load_kube_config(files, client_configuration=settings)
        elif "KUBERNETES_SERVICE_HOST" in os.environ:
            config.load_incluster_config(settings)
        else:
            raise config.ConfigException(f"{files} does not exist, and this is not a pod")
    except Exception as error:
        raise SetupError(
            f"No Kubernetes cluster is set up for k8s://: {' '.join(str(error).split()).rstrip('.')[:300]}.",
            "Point KUBECONFIG at a working kubeconfig, or run in a pod with a service account.",
        ) from error
    settings.retries = False
    return settings


def _refusal(error: Any, server: str, namespace: str, selector: str) -> ProfilerError:
    try:
        said = json.loads(error.body)["message"]
    except (ValueError, TypeError, KeyError):
        said = error.reason
    if error.status == 400:
        return InputError(
            f"Kubernetes refuses the label selector {quoted(selector)}: {said}.",
            "Write it as for `kubectl -l`, and end it with ; if a host follows.",
        )
    if error.status == 401:
        return ForbiddenError(
            f"Kubernetes at {server} does not accept your credentials.", "Log in again, or renew the token."
        )
    if error.status == 403:
        return ForbiddenError(
            f"You may not list pods in the namespace {namespace}: {said}.",
            "Ask the administrator for a Role with the verb list on pods.",
        )
    return _unreachable(server, said)


def _unreachable(server: str, why: object) -> ProfilerError:
    return ProfilerError(
        f"The Kubernetes API at {server} cannot be reached: {str(why)[-200:]}.",
        "Check it with `kubectl cluster-info`.",
    )
