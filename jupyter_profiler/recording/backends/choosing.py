"""Which framework this process trains with. Nothing is imported to find out.

Being imported says little, since TensorFlow imports JAX and Keras.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from types import ModuleType

from ...errors import InputError, quoted

MODULES = {"pytorch": "torch", "tensorflow": "tensorflow", "jax": "jax"}
_BY_PACKAGE = {
    **dict.fromkeys(("torch", "torchvision", "lightning", "pytorch_lightning"), "pytorch"),
    **dict.fromkeys(("tensorflow", "tf_keras"), "tensorflow"),
    **dict.fromkeys(("jax", "jaxlib", "flax", "optax", "equinox"), "jax"),
}
_ALIASES = {**_BY_PACKAGE, "pytorch": "pytorch", "tf": "tensorflow"}


def framework_named(name: str) -> str:
    if name.strip().lower() not in _ALIASES:
        raise InputError(f"{quoted(name)} is not a framework.", "Choose tensorflow, jax or pytorch.")
    return _ALIASES[name.strip().lower()]


def is_framework_package(package: str) -> bool:
    return package == "keras" or package in _BY_PACKAGE


def packages_of(objects: Iterable[object]) -> set[str]:
    """The top-level packages that these modules, classes and instances come from."""
    names = set()
    for value in objects:
        # Asking the value itself could run a lazy module's or a proxy's code.
        kind = type(value)
        if issubclass(kind, ModuleType):
            names.add(ModuleType.__getattribute__(value, "__dict__").get("__name__"))
        else:
            classes = type.mro(value) if kind is type else kind.__mro__  # type: ignore[arg-type]
            names.update(vars(base).get("__module__") for base in classes)
    return {name.partition(".")[0] for name in names if isinstance(name, str)}


def framework_in_use(mentioned: Iterable[str] = ()) -> str | None:
    """`mentioned` are the packages that the code to be traced refers to."""
    imported = [name for name, module in MODULES.items() if _is_imported(module)]
    in_main = packages_of(list(vars(sys.modules["__main__"]).values()))
    signs = [_frameworks_of(set(mentioned)), _started(), _frameworks_of(in_main)]
    return max(imported, key=lambda name: [name in sign for sign in signs], default=None)


def _frameworks_of(packages: set[str]) -> set[str]:
    """Keras stands for its backend, and outweighs a framework that only feeds it."""
    backend = getattr(sys.modules.get("keras.src.backend.config"), "_BACKEND", "tensorflow")
    if "keras" in packages and backend in _BY_PACKAGE:
        return {_BY_PACKAGE[backend]}
    return {_BY_PACKAGE[package] for package in packages & _BY_PACKAGE.keys()}


def _started() -> set[str]:
    """A JAX job often feeds itself with tf.data or a DataLoader, and so may a PyTorch one with tf.data."""
    if getattr(sys.modules.get("jax._src.xla_bridge"), "_backends", None):
        return {"jax"}
    context = getattr(sys.modules.get("tensorflow.python.eager.context"), "_context", None)
    started = {"tensorflow"} if getattr(context, "_initialized", False) else set()
    # PyTorch has nothing to start, but loads its compiler when the first optimizer is made.
    return started | ({"pytorch"} if "torch._dynamo" in sys.modules else set())


def _is_imported(module: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and not getattr(loaded.__spec__, "_initializing", False)
