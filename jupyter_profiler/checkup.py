"""Whether this environment is ready to capture, check by check."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from jupyter_core.paths import jupyter_config_path, jupyter_path

from .cluster.discovery import discover, no_hosts_error
from .config import Profiler
from .errors import ProfilerError, SetupError, missing_extra
from .recording import loop
from .recording.health import probe_hosts
from .store.hooks import active_hooks
from .store.logdir import LogDir
from .store.manifest import Manifest
from .store.staging import StagedRun

_LAB_EXTENSION = "jupyter-profiler"
_FRAMEWORKS = ("tensorflow", "tensorflow-cpu", "tf-nightly", "keras", "jax", "torch")


@dataclass
class Check:
    name: str
    ok: bool
    detail: str
    remedy: str = ""


def run_checks(profiler: Profiler) -> Iterator[Check]:
    yield _check("Server extension", _server_extension)
    yield _check("Lab extension", _lab_extension)
    yield _check("Frameworks", _frameworks)
    yield _check("TensorBoard", _tensorboard)
    yield _check("Pre-save hooks", lambda: f"{len(active_hooks(profiler))} loaded.")
    yield _check("Log dir", lambda: _log_dir(profiler))
    yield from _hosts(profiler)


def _check(name: str, test: Callable[[], str]) -> Check:
    try:
        return Check(name, True, test())
    except ProfilerError as error:
        return _failure(name, error)


def _failure(name: str, error: ProfilerError) -> Check:
    return Check(name, False, error.cause, error.remedy)


def _server_extension() -> str:
    from jupyter_server.extension.config import ExtensionConfigManager

    if not ExtensionConfigManager(read_config_path=jupyter_config_path()).enabled("jupyter_profiler"):
        raise SetupError("It is not enabled.", "Run: jupyter server extension enable jupyter_profiler")
    return "Enabled."


def _lab_extension() -> str:
    from jupyter_server.services.config import ConfigManager

    if not any(
        Path(folder, _LAB_EXTENSION, "package.json").exists() for folder in jupyter_path("labextensions")
    ):
        raise SetupError("It is not installed here.", "Install jupyter_profiler where JupyterLab runs.")
    folders = [os.path.join(folder, "labconfig") for folder in jupyter_config_path()]
    disabled = ConfigManager(read_config_path=folders).get("page_config").get("disabledExtensions", {})
    if _LAB_EXTENSION in disabled and (isinstance(disabled, list) or disabled[_LAB_EXTENSION]):
        raise SetupError("It is disabled.", f"Run: jupyter labextension enable {_LAB_EXTENSION}")
    return f"Enabled, for JupyterLab {_version('jupyterlab')}."


def _frameworks() -> str:
    found = [f"{name} {version}" for name in _FRAMEWORKS if (version := _version(name))]
    return f"{', '.join(found)}." if found else "None here. Only %%profile and the agent need one."


def _tensorboard() -> str:
    versions = _version("tensorboard"), _version("tensorboard-plugin-profile")
    if all(versions):
        return "tensorboard {} with the profile plugin {}.".format(*versions)
    return f"Not installed; only Open in TensorBoard needs it. {missing_extra('tensorboard', '').remedy}"


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _log_dir(profiler: Profiler) -> str:
    location, source = profiler.find_logdir()
    logdir = LogDir(location)
    try:
        if logdir.is_local and not os.path.lexists(location):
            # A check should not leave a new folder behind.
            tempfile.TemporaryFile(dir=next(filter(os.path.lexists, Path(location).parents))).close()
        else:
            StagedRun.begin(logdir, Manifest()).discard()
    except OSError as error:
        raise SetupError(
            f"{location} (from: {source}) cannot be made: {error.strerror}.", "Choose another log dir."
        ) from error
    return f"{location} (from: {source}) is writable."


def _hosts(profiler: Profiler) -> Iterator[Check]:
    try:
        if not (hosts := discover(profiler)):
            raise no_hosts_error(profiler)
    except ProfilerError as error:
        yield _failure("Hosts", error)
        return
    found = profiler.find_hosts()
    sources = [found.source] if found else []
    sources += ["local agents"] * any(host.socket for host in hosts)
    yield Check("Hosts", True, f"{len(hosts)} (from: {', '.join(sources)}).")
    for row in loop.submit(probe_hosts(hosts, profiler)).result():
        reachable = row["status"] == "ok"
        yield Check(row["name"], reachable, f"{row['address']}: {row['status']}.", row["message"])
