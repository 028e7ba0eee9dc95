"""A real Keras `model.fit`, traced from Lab with no preparation."""

import json

from playwright.sync_api import expect

TRAINING = """\
import os, time, keras, numpy as np
def batches():
    while True: time.sleep(0.05); yield np.ones((32, 8)), np.ones((32, 1))
def end_epoch(epoch, logs):
    print("epoch", epoch, flush=True); model.stop_training = os.path.exists("stop")
model = keras.Sequential([keras.Input((8,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
callback = keras.callbacks.LambdaCallback(on_epoch_end=end_epoch)
model.fit(batches(), steps_per_epoch=20, epochs=1000, verbose=0, shuffle=False, callbacks=[callback])
os.environ["TF_CONFIG"] = SPEC
"finished"\
"""
KERNEL_STATUS = (
    "jupyterapp.shell.widgets('main').find(w => w.sessionContext).sessionContext.session.kernel.status"
)


def test_one_click_traces_a_cell_in_the_middle_of_fit(lab_server, open_lab, mock_host):
    server, worker = lab_server(), mock_host()
    lab = open_lab(server)
    lab.new_notebook()
    spec = json.dumps({"cluster": {"worker": [worker.address]}})
    cell = lab.run_cell(TRAINING.replace("SPEC", repr(spec)))
    expect(cell.locator(".jp-OutputArea")).to_contain_text("epoch 0", timeout=120_000)

    lab.page.get_by_role("button", name="Profile the running cell").click()
    notebooks = lab.sidebar.get_by_role("region", name="Notebooks")
    expect(notebooks).to_contain_text("Untitled.ipynb")
    expect(lab.toast).to_contain_text("Captured 1 host")
    expect(lab.sidebar.locator(".jprof-run-verdict")).to_contain_text("input", ignore_case=True)
    expect(notebooks).to_contain_text("Running a cell")
    expect(lab.sidebar).to_contain_text("No hosts yet")
    assert lab.page.evaluate(KERNEL_STATUS) == "busy"
    assert [kernel["execution_state"] for kernel in server.request("api/kernels").json()] == ["busy"]
    assert [path.name for path in server.root.glob("logs/plugins/profile/*/*.pb")] == ["Untitled.xplane.pb"]

    (server.root / "stop").touch()
    expect(cell.locator(".jp-OutputArea")).to_contain_text("'finished'")
    expect(cell.locator(".jp-InputPrompt")).to_have_text("[1]:")
    expect(notebooks).to_contain_text("No cell is running")
    expect(lab.sidebar.get_by_title("Source: Untitled.ipynb")).to_contain_text("worker-0")
    assert lab.page.evaluate(KERNEL_STATUS) == "idle"

    lab.sidebar.get_by_label("Duration").fill("200ms")
    notebooks.get_by_role("button", name="Profile Untitled.ipynb").click()
    expect(lab.sidebar).to_contain_text("It ran nothing during the capture")
