"""What a zoo program declares, and what it is handed when it runs."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

WARM_UP_STEPS = 5


@dataclass(frozen=True)
class Case:
    program: Callable[["Job"], None]
    findings: list[dict[str, str | None]]
    may_also: Sequence[str]
    ranks: int
    seconds: float
    repeatable: bool
    """Whether a second capture of the same process shows the same."""
    steps_per_tick: int
    """How many steps pass between two readings of the program's clock."""

    @property
    def name(self) -> str:
        return self.program.__name__


CASES: dict[str, Case] = {}


def case(
    kind: str | None = None,
    *,
    may_also: Sequence[str] = (),
    ranks: int = 1,
    seconds: float = 1.2,
    repeatable: bool = True,
    steps_per_tick: int = 1,
    **details: str | None,
) -> Callable:
    """Registers a program, whose docstring says what was planted. Without a kind it is healthy."""

    def register(program: Callable[[Job], None]) -> Callable[[Job], None]:
        findings = [{"kind": kind, **details}] if kind else []
        CASES[program.__name__] = Case(
            program, findings, may_also, ranks, seconds, repeatable, steps_per_tick
        )
        return program

    return register


class Job:
    """One process of a program. It logs its own clock, which is the truth that a report is held to."""

    def __init__(self, rank: int, ports: Sequence[int], folder: Path) -> None:
        self.rank = rank
        *self.ports, self.coordinator_port = ports
        self.folder = folder
        self.clock = folder / f"clock-{rank}"
        self.ready = folder / f"ready-{rank}"
        self._log = os.open(self.clock, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._ticks = 0

    def tick(self) -> None:
        """Call as each step starts."""
        os.write(self._log, b"%d %d\n" % (time.time_ns(), time.process_time_ns()))
        self._ticks += 1
        if self._ticks == WARM_UP_STEPS:
            self.ready.touch()

    def steps(self) -> Iterator[int]:
        for step in count():
            self.tick()
            yield step


def python_work(milliseconds: float) -> None:
    """Keeps the interpreter busy, as metrics or logging written in plain Python do."""
    end = time.thread_time() + milliseconds / 1000
    while time.thread_time() < end:
        sorted(str(number) for number in range(500))


def read_from_storage(milliseconds: float) -> None:
    """Stands in for a slow disk or bucket."""
    time.sleep(milliseconds / 1000)
