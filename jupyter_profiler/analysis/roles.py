"""The part that each event of one host plays in a training step."""

from __future__ import annotations

import re
from enum import IntEnum, auto
from functools import cached_property

import numpy as np

from ..traces.tables import Kind, Trace


class Role(IntEnum):
    NONE = 0
    MARKER = auto()
    CALL = auto()
    INPUT = auto()
    COMPILE = auto()
    COMPUTE = auto()
    ENCLOSING = auto()
    """An op that runs or waits for other ops, such as a loop."""
    COMMUNICATION = auto()
    COPY = auto()
    FRAMEWORK = auto()


_BY_CATEGORY = {
    "step": Role.MARKER,
    "function": Role.CALL,
    "input": Role.INPUT,
    "compile": Role.COMPILE,
    "launch": Role.FRAMEWORK,
}
_ENCLOSING = re.compile(
    r"(?:Stateless)?(?:While|If|Case)$|(?:Stateful)?PartitionedCall|RemoteCall|_?Xla(?:Run|Launch|Compile)"
    r"|(?:while|call|conditional)$|_(?:Host)?Recv$|(?:MultiDevice)?Iterator|Compiled(?:Function|FxGraph)"
)
_WITHIN_DEVICE = re.compile(r"DtoD|D2D|DeviceToDevice|GPU2GPU|CPU2CPU|copyBuffer|PtoP|P2P")
_HOST_COPY = re.compile(r"(?:H2D|D2H) Dispatch|TransposePlan::Execute$|\w*DevicePut|TransferTo\w*Device")
_FRAMEWORK = re.compile(
    r"TFE_Py_(?:FastPath)?Execute|autograd::engine|SessionRun|np\.asarray\(jax|\w*::(?:Await|BlockHostUntilReady)"
    r"|\$.*block_until_ready$"
)


def role_of(kind: Kind) -> Role:
    if kind.op is None:
        if _HOST_COPY.match(kind.name):
            return Role.COPY
        return _BY_CATEGORY.get(kind.category, Role.FRAMEWORK if _FRAMEWORK.match(kind.name) else Role.NONE)
    if kind.work == "communication":
        return Role.COMMUNICATION
    if kind.work == "copy" and kind.category != "fill" and not _WITHIN_DEVICE.search(kind.name):
        return Role.COPY
    return Role.ENCLOSING if _ENCLOSING.match(kind.type) else Role.COMPUTE


class Cast:
    """One trace's events by role, each as positions in the trace."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        roles = np.array([role_of(kind) for kind in trace.kinds], np.int8)[trace.kind]
        self._events = np.flatnonzero(roles)
        self._roles = roles[self._events]
        self._on_host = trace.on_host[trace.track[self._events]]
        # tf.data runs the ops of a map on its own threads, and they are no part of the model.
        feeding = np.array([track.thread.startswith("tf_data") for track in trace.tracks], bool)
        self._roles[feeding[trace.track[self._events]] & (self._roles != Role.INPUT)] = Role.NONE

    def on_host(self, role: Role) -> np.ndarray:
        return self._events[(self._roles == role) & self._on_host]

    def on_device(self, role: Role) -> np.ndarray:
        return self._events[(self._roles == role) & ~self._on_host]

    def anywhere(self, role: Role) -> np.ndarray:
        return self._events[self._roles == role]

    @cached_property
    def uses_device(self) -> bool:
        return bool(len(self.on_device(Role.COMPUTE)))

    @cached_property
    def work(self) -> np.ndarray:
        """The model's ops, where they really run."""
        return self.on_device(Role.COMPUTE) if self.uses_device else self.on_host(Role.COMPUTE)

    @cached_property
    def calls(self) -> np.ndarray:
        """The calls that are not inside another call."""
        return self.outermost(self.on_host(Role.CALL))

    def active_span(self) -> np.ndarray:
        if not len(self._events):
            return np.array(self.trace.span_ns)
        start = self.trace.start[self._events]
        return np.array([start.min(), (start + self.trace.duration[self._events]).max()])

    @cached_property
    def loop_tracks(self) -> np.ndarray:
        """For each track, whether the training loop runs on it."""
        signs = (self.calls, self.on_host(Role.MARKER), self.on_host(Role.COMPUTE))
        driving = next((events for events in signs if len(events)), self.calls)
        return np.bincount(self.trace.track[driving], minlength=len(self.trace.tracks)) > 0

    def outermost(self, events: np.ndarray) -> np.ndarray:
        """Those not inside another of `events`, on any thread, in order of time."""
        events = self.by_time(events)
        end = self.trace.start[events] + self.trace.duration[events]
        return events[np.append(True, end[1:] > np.maximum.accumulate(end)[:-1])[: len(events)]]

    def by_time(self, events: np.ndarray) -> np.ndarray:
        return events[np.argsort(self.trace.start[events], kind="stable")]

    def name(self, event: int) -> str:
        return self.trace.kinds[self.trace.kind[event]].name

    def function_name(self, event: int) -> str:
        return re.sub(r"^PjitFunction\((?:jit\()?(.*?)\)+$", r"\1", self.name(event))
