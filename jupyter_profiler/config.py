"""The settings, read alike by the server, the kernel and the command line."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from jupyter_core.paths import jupyter_config_path, jupyter_data_dir, jupyter_runtime_dir
from traitlets import Float, Int, List, TraitError, Unicode
from traitlets.config import Config, Configurable
from traitlets.config.loader import JSONFileConfigLoader, PyFileConfigLoader

from .errors import InputError, SetupError
from .units import parse_integer

if TYPE_CHECKING:
    from .cluster.subset import Subset

HostEntry = str | Mapping[str, Any] | os.PathLike[str]
Hosts = HostEntry | Iterable[HostEntry]
PathLike = str | os.PathLike[str]

# Later files override earlier ones.
_CONFIG_FILES = ("jupyter_config", "jupyter_server_config", "jupyter_lab_config", "jupyter_profiler_config")


class Setting(NamedTuple):
    value: Any
    source: str


class _Entries(List[Any]):
    """Takes `--Profiler.x=a` as one entry, where a plain List would read it as None."""

    def from_string(self, s: str) -> Any:
        return super().from_string(s) if s.startswith(("['", '["', "[]")) else [s]

    def from_string_list(self, s_list: list[str]) -> Any:
        return [entry for text in s_list for entry in self.from_string(text)]


class Profiler(Configurable):
    """Where the job runs, where its traces go, and the limits on a capture."""

    hosts = _Entries(
        help="Hosts to trace: host:port, name=host:port, gpu[01-04], k8s://NAMESPACE/SELECTOR, "
        "slurm://JOB-ID, a cluster spec, or the Path of a file with any of these."
    ).tag(config=True)
    logdir = Unicode(help="The TensorBoard log dir: a path or an fsspec URL.").tag(config=True)
    port = Int(
        None,
        allow_none=True,
        min=1,
        max=65535,
        help="The profiler port of a spec's tasks, pods and Slurm nodes.",
    ).tag(config=True)
    allowed_hosts = _Entries(
        Unicode(),
        default_value=None,
        allow_none=True,
        help="What may be dialled: names, ranges, wildcards such as *.lab.example, or networks such as "
        "10.0.0.0/8, each with an optional :port; and local-agents, for the user's agents on this "
        "machine. None allows every host.",
    ).tag(config=True)
    token = Unicode(help="The token of agents on a network. Else JUPYTER_PROFILER_TOKEN.").tag(config=True)
    ca_file = Unicode(
        help="A PEM file with what signed the agents' certificates. With it, agents on a network must use TLS."
    ).tag(config=True)
    pre_save_hooks = _Entries(
        help="Functions, or their import strings, that see each trace before it reaches the log dir."
    ).tag(config=True)
    max_duration = Float(
        60.0, min=0.001, help="The longest capture, in seconds. Workers hold a trace in memory."
    ).tag(config=True)
    connect_timeout = Float(3.0, min=0.01, help="Seconds a host has to answer a probe.").tag(config=True)
    collect_timeout = Float(
        10.0,
        min=0.01,
        help="Seconds a host has to begin sending its trace, on top of twice the capture's duration.",
    ).tag(config=True)
    scheduler = Unicode(
        help="The address of a Dask scheduler, on whose workers the server analyses the log dir's runs."
    ).tag(config=True)
    cache_bytes = Float(5e9, min=0, help="How much the cache of derived tables may hold.").tag(config=True)

    root = Unicode(help="The folder that a relative log dir starts from. The server sets it to its root.")
    subset: Subset | None = None
    _arguments: frozenset[str] = frozenset()

    def find_hosts(self) -> Setting | None:
        return self._first_set("hosts", "JUPYTER_PROFILER_HOSTS", "CLUSTER_SPEC", "TF_CONFIG")

    def find_port(self) -> int | None:
        found = self._first_set("port", "AIP_TF_PROFILER_PORT")
        return parse_integer(found.value, f"port in {found.source}", 1, 65535) if found else None

    def find_logdir(self) -> Setting:
        found = self._first_set("logdir", "JUPYTER_PROFILER_LOGDIR", "AIP_TENSORBOARD_LOG_DIR")
        if found is None:
            return Setting(os.path.abspath(os.path.join(self.root or _server_root(), "logs")), "default")
        if "://" in found.value:
            return found
        return found._replace(value=os.path.abspath(os.path.join(self.root, os.path.expanduser(found.value))))

    def _first_set(self, trait: str, *variables: str) -> Setting | None:
        if value := getattr(self, trait):
            return Setting(value, "argument" if trait in self._arguments else "config")
        for variable in variables:
            if value := os.environ.get(variable, "").strip():
                return Setting(value, variable)
        return None


def load_profiler(
    hosts: Hosts | None = None,
    logdir: PathLike | None = None,
    port: int | None = None,
    overrides: Config | None = None,
    subset: Subset | None = None,
) -> Profiler:
    """The settings on Jupyter's config path, under `overrides`, under the arguments."""
    config = _read_config_files()
    config.merge(overrides or Config())
    arguments: dict[str, Any] = {}
    if hosts is not None:
        arguments["hosts"] = host_entries(hosts)
        if not any(str(entry).strip() for entry in arguments["hosts"]):
            raise InputError("The list of hosts is empty.", "Name a host, or leave the argument out.")
    if logdir:
        arguments["logdir"] = os.fspath(logdir)
    if port is not None:
        arguments["port"] = parse_integer(port, "port", 1, 65535)
    for trait, convert in (("hosts", host_entries), ("logdir", os.fspath)):
        if isinstance(config.Profiler.get(trait), Mapping | os.PathLike):
            config.Profiler[trait] = convert(config.Profiler[trait])
    try:
        profiler = Profiler(config=config, **arguments)
    except TraitError as error:
        raise SetupError(str(error), "Correct c.Profiler in Jupyter's config.") from error
    profiler._arguments = frozenset(arguments)
    profiler.subset = subset
    return profiler


def host_entries(hosts: Hosts) -> list[Any]:
    if isinstance(hosts, str | Mapping) or not isinstance(hosts, Iterable):
        return [hosts]
    return list(hosts)


def private_folder(name: str) -> Path:
    """A folder of ours in the user's Jupyter data dir, closed to other users."""
    home = Path(jupyter_data_dir(), "jupyter-profiler")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / name).mkdir(exist_ok=True)
    return home / name


def location_key(location: PathLike) -> str:
    """A file name that stands for a path or URL. Remembered hosts are stored under it, so it must not change."""
    return hashlib.sha256(os.fsencode(location)).hexdigest()[:16]


def _read_config_files() -> Config:
    merged = Config()
    for folder in reversed(jupyter_config_path()):
        for stem in _CONFIG_FILES:
            for suffix, loader in ((".py", PyFileConfigLoader), (".json", JSONFileConfigLoader)):
                file = Path(folder, stem + suffix)
                # The server's own config may import what a kernel's environment lacks.
                if not os.access(file, os.R_OK) or b"Profiler" not in file.read_bytes():
                    continue
                try:
                    merged.Profiler.merge(loader(file.name, path=folder).load_config().Profiler)
                except Exception as error:
                    raise SetupError(f"{file} cannot be read: {error}.", "Correct that file.") from error
    return merged


def _server_root() -> str:
    """The root of the server that started this kernel, so that both share one default log dir."""
    server = Path(jupyter_runtime_dir(), f"jpserver-{os.environ.get('JPY_PARENT_PID')}.json")
    return json.loads(server.read_bytes())["root_dir"] if server.is_file() else ""
