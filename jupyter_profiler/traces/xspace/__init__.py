"""XSpace, the format of TensorFlow's and JAX's profiler."""

from .reader import read_xspace

__all__ = ["read_xspace"]
