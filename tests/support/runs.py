"""Runs for the tests of what people look at."""

import base64
import gzip
import json
import shutil

from .chrome import complete
from .processes import ROOT

ZOO = ROOT / "tests" / "data" / "zoo"
MARKUP = "</script></noscript><img src=x onerror=alert(1)><!--"


def unpacked(data):
    return json.loads(gzip.decompress(base64.b64decode(data)))


def write_steps(path, steps_us, ops=("aten::mm",), input_us=0):
    """A PyTorch trace whose steps wait for input, and then run each op once."""
    events, start = [], 1_700_000_000_000_000
    for number, length in enumerate(steps_us):
        events.append(complete(f"ProfilerStep#{number}", start, length, "user_annotation"))
        if input_us:
            loader = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
            events.append(complete(loader, start, input_us, "user_annotation"))
        each = (length - input_us) // len(ops)
        events += [complete(op, start + input_us + at * each, each, "cpu_op") for at, op in enumerate(ops)]
        start += length
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"schemaVersion": 1, "traceEvents": events}))
    return path


def write_manifest(folder, label, failed=()):
    """`failed` holds the name and the message of each host that gave no trace."""
    files = sorted(path.name for path in folder.iterdir() if path.name != "expected.json")
    hosts = [{"name": file.split(".")[0], "file": file} for file in files]
    hosts += [{"name": name, "status": "unreachable", "message": message} for name, message in failed]
    manifest = {"id": folder.name, "label": label, "status": "partial" if failed else "complete"}
    started = "{}-{}-{}T{}:{}:{}+00:00".format(*folder.name.split("_"))
    (folder / "capture.json").write_text(json.dumps({**manifest, "started": started, "hosts": hosts}))


def run_folder(logdir, minute):
    return logdir / "plugins" / "profile" / f"2026_01_01_00_{minute:02}_00"


def copy_run(case, logdir, minute, label, failed=()):
    folder = shutil.copytree(ZOO / case, run_folder(logdir, minute))
    write_manifest(folder, label, failed)
    return folder
