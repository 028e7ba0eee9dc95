"""Recording this process, with one small backend a framework."""

from .base import ProfilerBusy, TraceOptions
from .choosing import framework_in_use
from .session import Recorded, Session

__all__ = ["ProfilerBusy", "Recorded", "Session", "TraceOptions", "framework_in_use"]
