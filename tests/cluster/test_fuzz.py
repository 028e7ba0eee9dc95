"""Whatever is typed, a parser gives a result or an InputError."""

import contextlib
import math

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from jupyter_profiler.cluster.discovery import parse_hosts
from jupyter_profiler.cluster.host import parse_host
from jupyter_profiler.cluster.subset import Subset
from jupyter_profiler.cluster.text import MAX_BYTES, split_entries
from jupyter_profiler.config import Profiler
from jupyter_profiler.errors import InputError
from jupyter_profiler.units import parse_seconds

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
# No piece spells a real source, so nothing is asked.
PIECES = [
    *"[]{}:,;=-.#\"'/\\ \n\0*%é\u0663\ud800",
    "gpu",
    "::1",
    "01",
    "7",
    "[1-3]",
    "grpc://",
    "x://",
    '{"w":[',
]


def texts(pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join) | st.text(max_size=30)


@seeded
@given(texts(PIECES))
def test_hosts_that_parse_survive_being_written_again(text):
    with contextlib.suppress(InputError):
        Subset.parse(text, text, None).of([parse_host("gpu")])
    try:
        hosts = parse_hosts(text, Profiler())
    except InputError:
        return
    assert [parse_host(host.address).address for host in hosts] == [host.address for host in hosts]


@seeded
@given(texts([*"0159.e+- smh\u0663", "ms", "inf", "nan", "e999"]))
def test_a_duration_is_finite_and_not_negative(text):
    try:
        seconds = parse_seconds(text)
    except InputError:
        return
    assert 0 <= seconds < math.inf


def huge(start, unit, end=""):
    return start + unit * ((MAX_BYTES - 20) // len(unit)) + end


@pytest.mark.parametrize(
    "shape",
    [
        ("", "["),
        ("g", "[1"),
        ("g[", "1,", "1]"),
        ("g[", "1", "]"),
        ("g", "[1]"),
        ("", "a.", "!"),
        ("", "="),
        ('{"', "\\"),
        ("{", "/*"),
        ("{,", " ", "x"),
        ("k8s://ml/", "a, "),
        ("k8s://ml/a ", "b", ":"),
    ],
    ids="".join,
)
def test_the_longest_text_is_refused(shape):
    """A pattern that backtracked would take hours on these."""
    text = huge(*shape)
    with pytest.raises(InputError):
        parse_hosts(split_entries(text)[::-1], Profiler())
    with pytest.raises(InputError):
        parse_seconds(text)


def test_overlapping_ranges_cannot_go_on_for_ever():
    with pytest.raises(InputError, match="more than 20,000"):
        parse_hosts(" ".join(f"g[{n}-19000]" for n in range(5000)), Profiler())
