"""JupyterLab and Notebook, as installed, in Chromium."""

import contextlib
import json

import nbformat
import pytest
from playwright.sync_api import expect

from tests.support.servers import jupyter_server

TRAINING = """\
import os, time, tensorflow as tf
weights = tf.Variable(tf.ones((64, 64)))
train_step = tf.function(lambda: tf.tanh(weights @ weights))
train_step(); print("training", flush=True)
while not os.path.exists("stop"): train_step(); time.sleep(0.02)
"finished"\
"""


@pytest.fixture
def start(worker, open_lab, tmp_path):
    """Call it with an environment, for a Lab whose host is the worker."""
    with contextlib.ExitStack() as stack:

        def start(environment, *arguments, app="jupyterlab", **variables):
            server = jupyter_server(
                tmp_path / "root",
                "--LabApp.expose_app_in_browser=True",
                *arguments,
                env={"JUPYTER_PROFILER_HOSTS": worker.address, **variables},
                python=environment.python,
                app=app,
            )
            lab = open_lab(stack.enter_context(server))
            stack.callback(lab.page.close)
            return lab

        yield start


def capture_and_open_the_report(lab):
    lab.show_sidebar().get_by_role("button", name="Capture 1 host").click()
    open_the_report(lab)


def open_the_report(lab):
    expect(lab.toast).to_contain_text("Captured 1 host")
    expect(lab.sidebar.locator(".jprof-run-verdict").first).to_contain_text("step")
    lab.sidebar.locator(".jprof-run-verdict").first.click()
    report = lab.page.locator(".jprof-report:visible")
    report.get_by_role("tab", name="Timeline").click()
    expect(report.get_by_role("tabpanel", name="Timeline").locator("canvas").first).to_be_visible()


def profile_a_running_cell(lab):
    cell = lab.run_cell(TRAINING)
    expect(cell.locator(".jp-OutputArea")).to_contain_text("training", timeout=120_000)
    lab.page.get_by_role("button", name="Profile the running cell").click()
    open_the_report(lab)
    assert [path.name for path in lab.server.root.glob("logs/plugins/profile/*/*.pb")] == [
        "Untitled.xplane.pb"
    ]
    lab.execute("docmanager:open", path="Untitled.ipynb")
    (lab.server.root / "stop").touch()
    expect(cell.locator(".jp-OutputArea")).to_contain_text("'finished'")


def use_the_magics_and_the_panel(lab):
    panel = lab.run_cell("%load_ext jupyter_profiler\n%profile").locator(".jprof-widget")
    panel.get_by_role("button", name="Capture 1 host").press("Enter")
    expect(panel.locator(".jprof-run-verdict").first).to_contain_text("step")
    expect(lab.run_cell("%profile report logs").locator(".jprof-report")).to_contain_text("step")


@pytest.mark.parametrize("environment", ["oldest", "beside_tensorflow", "newest"], indirect=True)
def test_the_sidebar_captures_and_opens_a_report(environment, start):
    capture_and_open_the_report(start(environment))


def test_the_oldest_kernel_has_magics_a_panel_and_an_agent(oldest, start):
    lab = start(oldest)
    lab.new_notebook()
    lab.run_cell("%load_ext jupyter_profiler")
    profile_a_running_cell(lab)
    use_the_magics_and_the_panel(lab)
    cell = lab.run_cell("%%profile\nfor _ in range(20): train_step()")
    expect(cell.locator(".jprof-report")).to_contain_text("step")


def test_the_kernel_may_be_in_another_environment(newest, beside_tensorflow, start, tmp_path):
    spec = tmp_path / "jupyter" / "kernels" / "python3" / "kernel.json"
    spec.parent.mkdir(parents=True)
    argv = [beside_tensorflow.python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec.write_text(json.dumps({"argv": argv, "display_name": "TensorFlow 2.15", "language": "python"}))
    assert "tensorflow" not in newest.versions()

    lab = start(newest, JUPYTER_PATH=str(tmp_path / "jupyter"))
    lab.new_notebook()
    profile_a_running_cell(lab)
    use_the_magics_and_the_panel(lab)


def test_notebook_7_has_the_sidebar_the_magics_and_the_panel(newest, start):
    assert newest.versions()["notebook"].startswith("7.")
    lab = start(newest, "--JupyterNotebookApp.expose_app_in_browser=True", app="notebook")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()], metadata=kernel)
    nbformat.write(notebook, lab.server.root / "train.ipynb")
    lab.page.goto(f"{lab.server.url}notebooks/train.ipynb")
    lab.page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    capture_and_open_the_report(lab)
    use_the_magics_and_the_panel(lab)
    # Notebook 7.7 throws this as it starts, with no extension installed.
    lab.problems[:] = [text for text in lab.problems if not text.endswith("(reading 'schema')")]
