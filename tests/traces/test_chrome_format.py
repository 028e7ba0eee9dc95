"""The format itself: phases, times, args, and files as people save or damage them."""

import codecs
import gzip
import json
import random
from decimal import ROUND_FLOOR, Decimal
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_profiler.traces import limits
from jupyter_profiler.traces.chrome import document, syntax, unpacking
from jupyter_profiler.traces.limits import UnreadableTrace
from tests.support.chrome import attributes, complete, everything, meanings, process, read, spans, thread

DATA = Path(__file__).parent / "data"
RECORDS = [
    thread(1, 1, "main"),
    complete('a "b" {c}], \\', 1, 10, shape=[[1, 2], []], note='}, {"ph": "X"'),
    complete("größe", 2, 3, nested=[{"name": 1}, {"name": 2, "traceEvents": []}]),
]
BARE = json.dumps(RECORDS)
CLEAN = json.dumps({"traceEvents": RECORDS})
seeded = settings(derandomize=True, deadline=None, max_examples=80, database=None)


def mark(ph, name, ts, **fields):
    return {"ph": ph, "name": name, "ts": ts, "pid": 1, "tid": 1, **fields}


@pytest.mark.parametrize("block_bytes", [3, 64, 1 << 20])
@pytest.mark.parametrize(
    "content",
    [
        BARE,
        BARE[:-1],
        BARE[:-1] + ",\n",
        BARE[:-1] + ",]\n",
        CLEAN[:-2] + ",]}",
        codecs.BOM_UTF8 + CLEAN.encode(),
        json.dumps({"traceEvents": RECORDS}, indent=2).replace("\n", "\r\n"),
        json.dumps({"traceEvents": RECORDS}, separators=(",", ":"), ensure_ascii=False, sort_keys=True),
        json.dumps({"a": {"traceEvents": [1]}, "b": '"traceEvents": [', "traceEvents": RECORDS, "c": [{}]}),
        gzip.compress(CLEAN.encode()),
        gzip.compress(CLEAN[:50].encode()) + gzip.compress(CLEAN[50:].encode()),
    ],
    ids=range(11),
)
def test_every_way_of_saving_a_trace_reads_the_same(content, block_bytes, monkeypatch):
    expected = everything(read(CLEAN))
    monkeypatch.setattr(unpacking, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(syntax, "_SLICE_BYTES", 17)
    assert everything(read(content)) == expected


@pytest.mark.parametrize(
    ("written", "name"),
    [
        (rb"bad \xff".replace(rb"\xff", b"\xff"), "bad \ufffd"),
        (rb"C:\Users\me.py", r"C:\Users\me.py"),
        (b"two\nlines", "two\nlines"),
        (rb"half \ud83d", r"half \ud83d"),
        (rb"NaN, ] \ud83d\ude00", "NaN, ] \U0001f600"),
    ],
)
def test_flawed_strings_and_bare_words_are_read(written, name):
    trace = read(b'[{"ph":"X","ts":1,"dur":1,"name":"%b","args":{"a":NaN,"b":-inf,"c":N/A}}]' % written)
    assert spans(trace) == [(name, 1000, 1000)]
    assert attributes(trace) == [{"a": "NaN", "b": "-inf", "c": "N/A"}]


def test_args_of_any_shape_are_kept():
    args = {"i": -3, "r": 1.5, "t": "x", "yes": True, "none": None, "l": [1, {"a": 2}], "id": 2**64 - 1}
    trace = read(
        [complete("a", 1, 1, **args), *({**complete("b", 2, 1), "args": a} for a in ([1], "x", None))]
    )
    assert attributes(trace) == [
        {"i": -3, "r": 1.5, "t": "x", "yes": 1, "l": '[1, {"a": 2}]', "id": str(2**64 - 1)},
        {"args": "[1]"},
        {"args": "x"},
        {},
    ]


def test_epoch_times_keep_their_nanoseconds():
    trace = read('[{"ph":"X","name":"a","ts":1751410836123456.789,"dur":"1e-3","tid":"7"}]')
    assert spans(trace) == [("a", 1751410836123456789, 1)]
    based = read({"traceEvents": [complete("a", 1419247335442.229, 13.11)], "baseTimeNanoseconds": 10**18})
    assert spans(based) == [("a", 10**18 + 1419247335442229, 13110)]


def test_rounding_keeps_a_child_inside_its_parent():
    trace = read([complete("parent", 0.0004, 0.0024), complete("child", 0.0012, 0.0016)])
    assert trace.nesting.parent.tolist() == [-1, 0]


def test_begins_and_ends_pair_up_and_share_their_args():
    trace = read(
        [
            mark("B", "outer", 1, args={"a": 1, "b": 1}),
            mark("B", "inner", 2),
            {"ph": "E", "ts": 3, "pid": "1", "tid": "1"},
            {"ph": "E", "ts": 5, "pid": 1, "tid": 1, "args": {"b": 2}},
        ]
    )
    assert spans(trace) == [("outer", 1000, 4000), ("inner", 2000, 1000)]
    assert attributes(trace) == [{"a": 1, "b": 2}, {}]


def test_async_events_pair_by_id_on_a_track_of_their_own():
    trace = read(
        [
            complete("call", 0, 9),
            mark("b", "fetch", 1, id="0x1"),
            mark("b", "fetch", 2, id2={"global": 2}),
            mark("e", "fetch", 4, id="0x1", tid=2),
            mark("e", "fetch", 8, id2={"global": 2}, pid=2),
        ]
    )
    assert spans(trace) == [("call", 0, 9000), ("fetch", 1000, 3000), ("fetch", 2000, 6000)]
    assert [track.thread for track in trace.tracks] == ["thread 1", "thread 1 (async)"]


def test_what_is_left_out_is_counted():
    trace = read(
        [
            mark("E", "early", 0),
            mark("B", "late", 9),
            complete("negative", 1, -1),
            complete("no time", float("nan"), 1),
            complete("absurd time", 1e300, 1),
            mark("X", "no duration", 1),
            mark("P", "sample", 1),
            {"name": "no phase"},
            mark("C", "queue", 1, args={"length": "many"}),
            mark("s", "flow", 1),
            mark("i", "instant", 2),
            {},
        ]
    )
    assert spans(trace) == [("instant", 2000, 0)]
    assert trace.info.notes == [
        "Left out 1 event with no duration.",
        "Left out 1 event with a negative duration.",
        "Left out 1 event that began but never ended.",
        "Left out 1 event that ended but never began.",
        "Left out 2 records with no usable time.",
        "Left out 1 record with no phase.",
        "Left out 1 record of a phase that is not read ('P').",
        "Left out 1 counter value that held no number.",
    ]


def test_any_program_gets_ops_and_counters():
    counter = mark("C", "queue", 3, args={"in": 2, "value": 0.5})
    trace = read([process(1, "app"), complete("parse", 1, 2), counter])
    assert (trace.info.framework, meanings(trace)) == ("unknown", {"parse": ("CPU", "op")})
    assert [(row["name"], row["time_ns"], row["value"]) for row in trace.counters.to_pylist()] == [
        ("queue: in", 3000, 2),
        ("queue", 3000, 0.5),
    ]


def test_a_trace_may_have_no_events():
    assert spans(read({"traceEvents": []})) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (gzip.compress(b" \n"), "empty"),
        (CLEAN[:-30], "cut off"),
        (CLEAN[:-1], "cut off"),
        (CLEAN[:8], "cut off"),
        (BARE[:-30], "cut off"),
        (gzip.compress(CLEAN.encode())[:-12], "gzip data is cut off"),
        (gzip.compress(CLEAN.encode())[:-8] + bytes(8), "gzip data is damaged"),
        (CLEAN.replace('"ts":', '"ts"'), "JSON is damaged"),
        (CLEAN + CLEAN, "JSON is damaged"),
        (BARE + "]", "JSON is damaged"),
        ('{"traceEvents": [{"args": ' + "[" * 50_000 + "]" * 50_000 + "}]}", "JSON is damaged"),
        ('{"name": "left-pad", "version": "1.0.0"}', "no traceEvents"),
        ("[1, 2, 3]", "not a Chrome trace"),
        ('[{"name": "Ada"}]', "not a Chrome trace"),
        ("a,b\n1,2\n", "not a Chrome trace"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
    ids=range(17),
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(UnreadableTrace, match=cause) as refusal:
        read(content)
    assert refusal.value.remedy


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_past_the_limit_is_refused_early(pack, monkeypatch):
    monkeypatch.setattr(limits, "MAX_JSON_BYTES", 10**7)
    record = b'{"ph":"i","ts":1},'
    with pytest.raises(UnreadableTrace, match="unpacks to more than the limit"):
        read(pack(b"[" + record * 200_000 + b"{damage that is never reached}," + record * 10**6))


def test_a_large_packed_file_within_the_limit_is_read(monkeypatch):
    monkeypatch.setattr(limits, "MAX_JSON_BYTES", 10**5)
    monkeypatch.setattr(unpacking, "BLOCK_BYTES", 20_000)
    assert len(read(gzip.compress(b"[" + b'{"ph":"i","ts":1},' * 5000)).kind) == 5000


def test_an_endless_record_is_refused(monkeypatch):
    monkeypatch.setattr(document, "MAX_PIECE_BYTES", 10**6)
    with pytest.raises(UnreadableTrace, match="in one record"):
        read(b'[{"name": "' + b"x" * 10**7)


texts = st.text('ab"\\{}[],: \né\0', max_size=6)
scalars = st.integers(-(2**63) + 1, 2**63 - 1) | st.floats(allow_nan=False, allow_infinity=False) | texts
nested = st.lists(scalars | st.dictionaries(texts, scalars, max_size=2), max_size=2)
micros = st.decimals(0, 2 * 10**15, places=4).map(str)
events = st.builds(
    lambda name, ts, dur, tid, args: {**complete(name, ts, dur, tid=tid), "args": args},
    texts,
    micros,
    micros,
    st.sampled_from([1, "1", 2, "io"]),
    st.dictionaries(texts, scalars | nested, max_size=3),
)


def nanoseconds(microseconds):
    return int((microseconds * 1000 + Decimal("0.5")).to_integral_value(ROUND_FLOOR))


@seeded
@given(st.lists(events, max_size=8), st.sampled_from([None, 1]), st.integers(50, 2000))
def test_decoding_agrees_with_the_standard_parser(records, indent, block_bytes):
    text = json.dumps({"traceEvents": records}, indent=indent)
    expected = {}
    for record in json.loads(text)["traceEvents"]:
        start = nanoseconds(Decimal(record["ts"]))
        end = nanoseconds(Decimal(record["ts"]) + Decimal(record["dur"]))
        args = {k: json.dumps(v) if isinstance(v, list) else v for k, v in record["args"].items()}
        expected.setdefault(str(record["tid"]), []).append(((record["name"], start, end - start), args))
    with mock.patch.object(unpacking, "BLOCK_BYTES", block_bytes):
        trace = read(text)
    found = {}
    for track, span, args in zip(trace.track, spans(trace), attributes(trace), strict=True):
        found.setdefault(trace.tracks[track].thread.removeprefix("thread "), []).append((span, args))
    assert found == {tid: sorted(rows, key=lambda r: (r[0][1], -r[0][2])) for tid, rows in expected.items()}


@seeded
@given(st.lists(st.tuples(st.sampled_from("BE"), st.integers(1, 2)), min_size=1, max_size=30))
def test_pairing_agrees_with_a_stack(marks):
    stacks, expected = {1: [], 2: []}, []
    for time, (phase, tid) in enumerate(marks):
        if phase == "B":
            stacks[tid].append(time)
        elif stacks[tid]:
            start = stacks[tid].pop()
            expected.append(("", start * 1000, (time - start) * 1000))
    trace = read([{"ph": phase, "tid": tid, "ts": time} for time, (phase, tid) in enumerate(marks)])
    assert sorted(spans(trace)) == sorted(expected)


def fuzz_seeds():
    memory = mark("i", "[memory]", 2, args={"Bytes": 8, "Device Type": 1, "Device Id": 0, "Addr": 1})
    torch = [complete("aten::mm", 1, 5, "cpu_op"), complete("span", 0, 9, "Trace"), memory]
    header = {"schemaVersion": 1, "distributedInfo": {"rank": 1}, "deviceProperties": [{"id": 0}]}
    mxnet = [
        process(1, "cpu/0"),
        mark("B", "a", 1),
        mark("E", "a", 2, args={"k": 1}),
        mark("b", "a", 1, id=1),
    ]
    yield {**header, "traceEvents": torch, "baseTimeNanoseconds": 5}
    yield {"traceEvents": [*mxnet, mark("C", "m", 1, args={"Memory: gpu/0": 1})]}
    yield {"traceEvents": [process(1, "/gpu:0/stream:all Compute"), complete("MatMul", 1, 1, "Op")]}
    for path in sorted(DATA.glob("*.json.gz")):
        whole = json.loads(gzip.decompress(path.read_bytes()))
        yield {**whole, "traceEvents": whole["traceEvents"][:3] + whole["traceEvents"][3::12]}


def with_odd_values(value, rng):
    if rng.random() < 0.03:
        return rng.choice([None, [], {}, "", "x\n", -1, 2**70, 1e308, 0.5, True, [1], "9" * 30, "-", "1e999"])
    if isinstance(value, dict):
        return {key: with_odd_values(item, rng) for key, item in value.items()}
    return [with_odd_values(item, rng) for item in value] if isinstance(value, list) else value


def with_odd_bytes(text, rng):
    at = rng.randrange(len(text))
    return text[:at] + rng.choice([b"", rng.randbytes(2), *rb'" \ [ } , - e9999 \u'.split()]) + text[at + 2 :]


def fuzz(seed, rounds):
    rng, seeds, outcomes = random.Random(seed), list(fuzz_seeds()), set()
    for _ in range(rounds):
        original = rng.choice(seeds)
        odd_value = json.dumps(with_odd_values(original, rng))
        for content in odd_value, with_odd_bytes(json.dumps(original).encode(), rng):
            try:
                outcomes.add(bool((read(content).nesting.self_ns >= 0).all()))
            except UnreadableTrace:
                outcomes.add("refused")
    return outcomes


def test_damage_is_read_or_refused_and_never_crashes():
    assert fuzz(seed=1, rounds=200) == {True, "refused"}
