import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_profiler.analysis.intervals import Intervals

SPANS = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 10)), max_size=8)


def both_ways(spans):
    start, duration = np.array(spans, np.int64).reshape(-1, 2).T
    return Intervals.union(start, start + duration), {t for s, d in spans for t in range(s, s + d)}


@settings(derandomize=True, deadline=None)
@given(SPANS, SPANS)
def test_intervals_behave_as_sets_of_instants(first, second):
    (a, a_set), (b, b_set) = both_ways(first), both_ways(second)
    instants = np.arange(52)
    for result, expected in ((a | b, a_set | b_set), (a & b, a_set & b_set), (a - b, a_set - b_set)):
        assert set(np.flatnonzero(result.within(instants, instants + 1)).tolist()) == expected
        assert result.total == len(expected)
