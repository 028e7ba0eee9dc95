"""Why the plugin cannot start here, if it cannot."""

from __future__ import annotations

import importlib
import importlib.util
import re
from collections.abc import Iterator

from ..errors import InputError, missing_extra, quoted
from ..units import parse_integer
from . import environment_variables

_OLDEST_TENSORFLOW = (2, 4)


def port_in(setting: str) -> int:
    variable = environment_variables._VARIABLES[setting]
    return parse_integer(getattr(environment_variables, setting), f"port in {variable},", 1, 65535)


def obstacles() -> Iterator[str]:
    for setting, variable in environment_variables._VARIABLES.items():
        if setting != "http_handler_port" and getattr(environment_variables, setting) is None:
            yield f"{variable} ({setting}) is not set. Vertex AI sets it for a job that has a TensorBoard."
    if environment_variables.tf_profiler_port is not None:
        try:
            port_in("tf_profiler_port")
        except InputError as error:
            yield str(error)
    if importlib.util.find_spec("tensorflow") is None:
        yield "tensorflow is not installed. Run: pip install tensorflow"
    else:
        yield from _version_obstacles()
    if importlib.util.find_spec("tensorboard_plugin_profile") is None:
        yield f"tensorboard_plugin_profile is not installed. {missing_extra('vertex', '').remedy}"


def _version_obstacles() -> Iterator[str]:
    try:
        version = importlib.import_module("tensorflow").__version__
    except Exception as error:
        yield f"tensorflow cannot be imported: {error}. Reinstall it."
        return
    if not (match := re.match(r"(\d+)\.(\d+)(?:\.|$)", str(version))):
        yield f"tensorflow's version {quoted(version)} cannot be parsed. Install a release from 2.4 on."
    elif (int(match[1]), int(match[2])) < _OLDEST_TENSORFLOW:
        yield f"tensorflow's version {version} is too old to be profiled. Upgrade to 2.4 or newer."
