import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_profiler.traces import nesting

EVENTS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 30), st.integers(0, 15)), max_size=60)


def plain_nesting(events):
    parents, depths, self_times = [], [], [duration for _, _, duration in events]
    for at, (track, start, duration) in enumerate(events):
        holders = [
            other
            for other, (its_track, its_start, its_duration) in enumerate(events[:at])
            if its_track == track and its_start + its_duration >= start + max(duration, 1)
        ]
        parents.append(holders[-1] if holders else -1)
        depths.append(depths[holders[-1]] + 1 if holders else 0)
        if holders:
            self_times[holders[-1]] -= duration
    return parents, depths, [max(0, time) for time in self_times]


@pytest.mark.parametrize("piece", [3, 1000])
@settings(derandomize=True, max_examples=300, deadline=None)
@given(events=EVENTS)
def test_order_and_nesting_match_a_plain_reference(piece, events):
    columns = np.array(events, np.int64).reshape(-1, 3).T
    order = nesting.time_order(*columns)
    assert order.tolist() == sorted(range(len(events)), key=lambda i: (*events[i][:2], -events[i][2]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nesting, "_PIECE", piece)
        result = nesting.nest(*columns[:, order])
    assert tuple(column.tolist() for column in result) == plain_nesting([events[i] for i in order])
