"""A replacement for Vertex AI's `cloud_profiler`: `from jupyter_profiler import vertex as cloud_profiler`."""

from . import environment_variables
from .initializer import init
from .tf_profiler import TFProfiler

__all__ = ["TFProfiler", "environment_variables", "init"]
