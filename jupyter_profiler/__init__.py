"""Trace every host of a running ML job, and learn why it is slow."""

from __future__ import annotations

from importlib import import_module
from typing import Any

# Imported on first use: the Jupyter server and every training process pay for what this file loads.
_HOMES = {
    "Capture": "api",
    "capture": "api",
    "capture_async": "api",
    "compare": "analysis.profile",
    "load": "analysis.profile",
    "Profile": "analysis.profile",
    "profile": "recording.local",
    "span": "marks",
    "step": "marks",
    "register_pre_save_hook": "store.hooks",
    "clear_pre_save_hooks": "store.hooks",
    "Profiler": "config",
    "ProfilerError": "errors",
    "ProfilerPanel": "notebook.panel",
    "serve": "recording.agent.server",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    import_module(f"{__name__}.notebook.magics").load(shell)


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    return [{"module": __name__, "app": import_module(f"{__name__}.server.app").ProfilerApp}]


def _jupyter_labextension_paths() -> list[dict[str, str]]:
    return [{"src": "labextension", "dest": "jupyter-profiler"}]
