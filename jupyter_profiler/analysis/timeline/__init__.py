"""All hosts on one clock, served a viewport at a time."""

from .timeline import Timeline

__all__ = ["Timeline"]
