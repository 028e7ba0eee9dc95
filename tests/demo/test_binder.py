import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import ROOT, wait_until
from tests.support.servers import jupyter_server, private_jupyter_folders
from tests.support.survivors import survivors

BINDER = ROOT / "binder"


def test_binders_scripts_open_the_notebook_on_a_running_job(tmp_path):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    folders = private_jupyter_folders(tmp_path / "repo-home")
    subprocess.run([BINDER / "postBuild"], env={**os.environ, **path, **folders}, check=True)

    entry_point = tmp_path / "entry-point"
    entry_point.write_text(f'#!/bin/sh\nexec "{BINDER / "start"}" python "$@"\n')
    entry_point.chmod(0o755)
    with jupyter_server(tmp_path / "repo", env=path, python=entry_point) as lab:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(f"{lab.url}lab?token={lab.token}")
            expect(page.get_by_role("heading", name="Why is this job slow?")).to_be_visible(timeout=120_000)

        demo = lab.root / "jupyter-profiler-demo"
        wait_until(lambda: "step 1:" in (demo / "workers" / "worker-1.log").read_text(), 200)
        assert lab.request("jupyter-profiler/capture_profile?duration=500", "POST", b"").status == 200
        traces = demo.glob("logs/plugins/profile/*/*.xplane.pb")
        assert sorted(trace.name for trace in traces) == ["worker-0.xplane.pb", "worker-1.xplane.pb"]

        children = psutil.Process(lab.process.pid).children(recursive=True)
        assert len(children) >= 2
        lab.process.kill()
        assert survivors(children) == []
