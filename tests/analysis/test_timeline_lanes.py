from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jupyter_profiler.analysis.breakdown import PARTS
from jupyter_profiler.analysis.intervals import Intervals
from jupyter_profiler.analysis.timeline.activity import Activity
from jupyter_profiler.analysis.timeline.counters import Counter
from jupyter_profiler.analysis.timeline.lanes import Lane, stack
from jupyter_profiler.traces.nesting import nest

SPANS = st.lists(
    st.tuples(st.integers(0, 300), st.integers(0, 8) | st.integers(0, 120)), min_size=1, max_size=80
)
EDGES = st.builds(
    lambda start, width, bins: start + width * np.arange(bins + 1),
    st.integers(-20, 300),
    st.integers(1, 40),
    st.integers(1, 120),
)


def lanes_of(spans):
    start, duration = np.array(sorted(spans, key=lambda span: (span[0], -span[1]))).T
    nesting = nest(np.zeros(len(start), np.int32), start, duration)
    kinds = np.arange(len(start))
    return [
        Lane(start, duration, kinds, members) for members in stack(start, duration, nesting.depth)
    ], nesting


@given(SPANS)
def test_every_event_has_a_place_of_its_own_below_its_parent(spans):
    lanes, nesting = lanes_of(spans)
    place = {event: number for number, lane in enumerate(lanes) for event in lane.members.tolist()}
    assert len(place) == sum(len(lane.members) for lane in lanes) == len(spans)
    assert all(place[parent] < place[event] for event, parent in enumerate(nesting.parent) if parent >= 0)
    for lane in lanes:
        assert all(
            lane.start[a] + max(1, lane.duration[a]) <= lane.start[b] for a, b in pairwise(lane.members)
        )


def test_lanes_hold_across_the_pieces_of_a_long_track():
    spans = [(10 * at, 10) for at in range(70_000)]
    spans[65_535] = (655_350, 15)
    lanes, _ = lanes_of(spans)
    assert [len(lane.members) for lane in lanes] == [69_999, 1]


@given(SPANS, EDGES)
def test_merging_loses_nothing_in_view_and_keeps_long_events_whole(spans, edges):
    for lane in lanes_of(spans)[0]:
        blocks = lane.merged(edges)
        drawn = list(zip(blocks.start.tolist(), blocks.end.tolist(), blocks.events.tolist(), strict=True))
        events = [(lane.start[at], lane.start[at] + lane.duration[at]) for at in lane.members]
        in_view = [(a, b) for a, b in events if a < edges[-1] and (b > edges[0] or a >= edges[0])]
        assert blocks.events.sum() == len(in_view)
        assert len(drawn) <= 2 * len(edges)
        for start, end in in_view:
            assert any(a <= start and end <= b for a, b, _ in drawn)
            assert end - start < edges[1] - edges[0] or (start, end, 1) in drawn


@given(SPANS)
def test_zooming_in_reaches_every_event(spans):
    for lane in lanes_of(spans)[0]:
        assert lane.merged(np.arange(500)).kind.tolist() == lane.members.tolist()


def test_short_events_join_only_neighbours_of_their_colour():
    start, kind = np.arange(1000), np.repeat([0, 1, 2], [300, 300, 400])
    lane = Lane(start, np.ones_like(start), kind, start)
    assert lane.merged(np.arange(0, 1001, 10), np.array([5, 5, 6])).events.tolist() == [600, 400]


def test_activity_gives_a_bin_to_the_part_with_most_of_it_and_is_exact_up_close():
    beat = np.arange(0, 1000, 10)
    parts = dict.fromkeys(PARTS, Intervals(beat[:0], beat[:0])) | {
        "input": Intervals(beat, beat + 3),
        "compute": Intervals(beat + 3, beat + 10),
        "communication": Intervals(np.array([1000]), np.array([2000])),
    }
    activity = Activity(parts, Intervals(np.array([1000]), np.array([1777])))

    def seen(edges):
        blocks = activity.merged(edges)
        return [(list(PARTS)[part], start) for part, start in zip(blocks.kind, blocks.start, strict=True)]

    assert seen(np.arange(0, 2001, 100)) == [("compute", 0), ("waiting", 1000), ("communication", 1777)]
    assert seen(np.arange(11, 23)) == [("input", 10), ("compute", 13), ("input", 20)]


def test_a_counter_keeps_its_peak_and_the_value_it_entered_with():
    values = np.full(10_000, 1.0)
    values[[99, 4321]] = 7, 50
    times, shown = Counter("CPU", "queue", False, np.arange(10_000), values).merged(
        np.arange(100, 9000, 1000)
    )
    assert (times[0], shown[0], shown.max(), shown[-1]) == (99, 7, 50, 1)
    assert len(times) < 20
