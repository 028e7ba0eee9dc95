import json

import numpy as np
import pytest

import jupyter_profiler as jp
from jupyter_profiler.analysis.timeline import Timeline
from jupyter_profiler.analysis.timeline.cluster import MOST_OPEN_HOSTS
from jupyter_profiler.errors import InputError
from jupyter_profiler.traces.files import TraceFile
from tests.support.timelines import STEP_US, write_cluster


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return write_cluster(tmp_path_factory.mktemp("run"))


@pytest.fixture
def timeline(run):
    return Timeline(jp.load(run))


@pytest.fixture
def reads(monkeypatch):
    names, read = [], TraceFile.read
    monkeypatch.setattr(TraceFile, "read", lambda file: names.append(file.file_name) or read(file))
    return names


def blocks(reply, row):
    """Name, start and length."""
    packed = reply["rows"][row]
    starts = np.cumsum(np.add(packed["gap"], packed["length"])) - packed["length"]
    names = [reply["kinds"][kind][0] for kind in packed["kind"]]
    return list(zip(names, starts.tolist(), packed["length"], strict=True))


def view(timeline, row, start, end):
    return blocks(
        timeline.answer({"ask": "view", "rows": [row], "start": start, "end": end, "bins": 1000}), row
    )


def test_it_opens_on_a_few_steps_of_the_straggler(timeline):
    outline = timeline.answer({})
    assert [host["findings"][:1] for host in outline["hosts"]] == [[], ["straggler"], []]
    assert outline["unfolded"] == 1
    assert np.diff(outline["opening"]) == 3 * STEP_US * 1000


def test_folded_hosts_show_who_waits_on_one_clock(timeline):
    rows = [view(timeline, f"{host}/activity", *timeline.answer({})["opening"]) for host in range(3)]
    waits = [sum(length for name, _, length in row if name.startswith("Waiting")) for row in rows]
    assert waits == [3 * 60_000_000, 0, 3 * 60_000_000]
    meetings = [[start for name, start, _ in row if name == "Communication"] for row in rows]
    assert meetings[0] == meetings[1] == meetings[2] != []


def test_idle_threads_are_folded_away_and_counters_are_rows(timeline):
    main, others = timeline.answer({"ask": "layout", "host": 0})["groups"]
    assert (main["open"], [track["name"] for track in main["tracks"]]) == (True, ["trainer"])
    assert (others["open"], [track["name"] for track in others["tracks"]]) == (False, ["heartbeat"])
    (memory,) = main["counters"]
    query = {"ask": "view", "rows": [f"0/c{memory['id']}"], "start": 0, "end": 10**10, "bins": 4}
    (row,) = timeline.answer(query)["rows"].values()
    assert max(row["value"]) == memory["high"] == 4096


def test_search_finds_an_event_that_can_be_seen_and_inspected(timeline):
    def search(**place):
        return timeline.answer({"ask": "search", "host": 2, "text": "ATEN::MM", **place})

    last = search(index=-1)
    assert (last["total"], last["hit"]["index"]) == (10, 9)
    assert search(start=last["hit"]["start"] + 1)["hit"]["index"] == 0
    hit = search(start=search(index=3)["hit"]["start"] + 1)["hit"]
    assert ("aten::mm", hit["start"], 20_000_000) in view(
        timeline, hit["row"], hit["start"], hit["start"] + 9
    )
    event = timeline.answer({"ask": "event", "row": hit["row"], "start": hit["start"]})
    assert (dict(event["attributes"])["batch"], event["self"]) == ("4", 19_800_000)
    assert search(text="nothing", index=0) == {"total": 0, "hit": None}


def test_totals_count_only_the_time_inside_the_range(timeline):
    start = timeline.answer({"ask": "search", "host": 0, "text": "aten::mm", "index": 2})["hit"]["start"]
    query = {"ask": "totals", "hosts": [0, 2], "start": start + 5_000_000, "end": start + 8_000_000}
    assert timeline.answer(query) == {
        "ops": [
            {"name": "aten::mm", "count": 2, "total": 6_000_000},
            {"name": "aten::add", "count": 66, "total": 66_000},
        ],
        "more": 0,
    }
    assert timeline.answer(query | {"start": -9, "end": -1})["ops"] == []


VIEW = {"ask": "view", "rows": ["0/steps"], "start": 0, "end": 10, "bins": 10}


@pytest.mark.parametrize(
    "query",
    [
        [],
        {"ask": ["view"]},
        {"ask": "everything"},
        {"ask": "layout", "host": 3},
        {"ask": "layout", "host": True},
        {"ask": "search", "host": 0, "text": "", "index": 0},
        {"ask": "search", "host": 0, "text": "aten::mm", "index": 10},
        {"ask": "event", "row": "0/activity", "start": 0},
        {"ask": "event", "row": "0/t0.0", "start": -5},
        {"ask": "totals", "hosts": [], "start": 0, "end": 1},
        VIEW | {"bins": 10**9},
        VIEW | {"end": 0},
        VIEW | {"start": float("nan")},
        VIEW | {"end": 10**30},
        VIEW | {"rows": ["0/steps"] * 1000},
        *(VIEW | {"rows": [row]} for row in ({}, "x", "9/steps", "0/t99", "0/t0.99", "0/c99", "-1/steps")),
    ],
    ids=lambda query: str(query)[-50:],
)
def test_a_malformed_query_is_refused(timeline, query):
    with pytest.raises(InputError):
        timeline.answer(query)


def test_a_lone_host_is_read_once(tmp_path, reads):
    timeline = Timeline(jp.load(write_cluster(tmp_path, hosts=1)))
    assert view(timeline, "0/activity", *timeline.answer({})["opening"])
    assert len(reads) == 1


def test_of_many_hosts_the_named_one_leads_and_only_those_in_view_are_read(tmp_path, reads):
    profile = jp.load(write_cluster(tmp_path, hosts=30, steps=4, small_ops=0))
    profile.report()
    reads.clear()
    timeline = Timeline(profile)
    assert [host["name"] for host in timeline.answer({})["hosts"][:3]] == ["rank-1", "rank-0", "rank-2"]
    assert reads == []
    for host in [*range(MOST_OPEN_HOSTS + 1), MOST_OPEN_HOSTS, 0]:
        timeline.answer({"ask": "layout", "host": host})
    assert len(reads) == MOST_OPEN_HOSTS + 2

    saved = timeline.snapshot(50_000)
    assert (list(saved["layouts"]), saved["hostsLeftOut"], saved["thinned"]) == (["1"], 20, True)


def test_a_snapshot_is_whole_where_it_fits(timeline):
    saved = timeline.snapshot(8_000_000)
    hit = timeline.answer({"ask": "search", "host": 2, "text": "aten::add", "index": 0})["hit"]
    assert not saved["thinned"]
    assert len(blocks(saved, hit["row"])) == 10 * 200


def test_a_thinned_snapshot_fits_and_spends_its_detail_on_the_finding(tmp_path):
    profile = jp.load(write_cluster(tmp_path, steps=60))
    timeline = Timeline(profile)
    saved = timeline.snapshot(150_000)
    assert saved["thinned"]
    assert len(json.dumps(saved)) <= 150_000
    start, end = np.multiply(profile.report().to_json()["findings"][0]["range_ms"], 1e6)
    row = timeline.answer({"ask": "search", "host": 1, "text": "aten::add", "index": 0})["hit"]["row"]
    assert sum(saved["rows"][row]["events"]) == 60 * 200
    starts = [at for _, at, _ in blocks(saved, row)]
    assert sum(start <= at < end for at in starts) > 10 * sum(at < STEP_US * 1000 for at in starts) > 0


def test_every_recorded_trace_can_be_drawn_and_saved(shared_traces):
    for name in ("tf_v100", "jax_tpu_v6e", "torch_dlrm_8rank", "mxnet_cpu"):
        timeline = Timeline(jp.load(shared_traces / "public" / name))
        outline = timeline.answer({})
        assert view(timeline, f"{outline['unfolded']}/activity", *outline["opening"])
        saved = timeline.snapshot(150_000)
        assert saved["layouts"]
        assert len(json.dumps(saved, allow_nan=False)) <= 150_000
