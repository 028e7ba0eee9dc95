import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_profiler.cluster.discovery import parse_hosts
from jupyter_profiler.cluster.ranges import expand
from jupyter_profiler.config import Profiler
from jupyter_profiler.errors import InputError


def addresses(hosts):
    return " ".join(host.address for host in parse_hosts(hosts, Profiler()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gpu[01-02,07]", "gpu01:6009 gpu02:6009 gpu07:6009"),
        ("r[1-2]n[1-2]:7", "r1n1:7 r1n2:7 r2n1:7 r2n2:7"),
        ("a:1,g[9-10, 012]:2 b:3", "a:1 g9:2 g10:2 g012:2 b:3"),
        ("[::1]:7,10.0.0.[1-2]:7", "[::1]:7 10.0.0.1:7 10.0.0.2:7"),
        ("[::1]:[7-8]", "[::1]:7 [::1]:8"),
        ("[1-2]a:7", "1a:7 2a:7"),
        ('["g[1,3]:7"]', "g1:7 g3:7"),
        ("run[3]=g:7", "g:7"),
    ],
)
def test_forms(text, expected):
    assert addresses(text) == expected


@pytest.mark.parametrize("hosts", ["worker=g[1-2,5]:7", {"worker": ["g[1-2]:7", "g5:7"]}])
def test_a_range_numbers_the_tasks_of_a_role(hosts):
    assert [(h.name, h.role, h.index, h.machine) for h in parse_hosts(hosts, Profiler())] == [
        ("worker-0", "worker", 0, "g1"),
        ("worker-1", "worker", 1, "g2"),
        ("worker-2", "worker", 2, "g5"),
    ]


@pytest.mark.parametrize(
    "text", ["g[4-1]", "g[]", "g[1,]", "g[1-]", "g[1-2-3]", "g[1-2", "g[a-c]", "g[[1-2]]"]
)
def test_a_malformed_range_is_refused(text):
    with pytest.raises(InputError, match=r"g\["):
        addresses(text)


@pytest.mark.parametrize("text", ["g[0-20000]", "g[1-999999999999999999]", "r[1-200]n[1-200]"])
def test_too_many_hosts_are_refused_before_the_first(text):
    with pytest.raises(InputError, match="more than 20,000 hosts"):
        next(expand(text))


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 20)), min_size=1, max_size=5), st.integers(1, 4)
)
def test_a_compressed_list_equals_the_list_written_out(spans, width):
    compressed = ",".join(f"{first:0{width}}-{first + more:0{width}}" for first, more in spans)
    written = [f"n{n:0{width}}.lab:7" for first, more in spans for n in range(first, first + more + 1)]
    assert addresses(f"n[{compressed}].lab:7") == addresses(written)
