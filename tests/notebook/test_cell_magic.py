import threading

import pytest

from tests.support.kernels import ipython_kernel
from tests.support.processes import wait_until


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("notebook")


@pytest.fixture(scope="module")
def kernel(folder):
    with ipython_kernel(folder) as running:
        running.run("%load_ext jupyter_profiler")
        # The variable is set in the cell, so importing Keras ahead of the cell would pick TensorFlow.
        running.first = running.run(
            "%%profile --name first\n"
            "import os\n"
            "os.environ['KERAS_BACKEND'] = 'torch'\n"
            "import keras\n"
            "x = keras.ops.sqrt(keras.ops.ones((4, 4)))\n"
            "int(x.sum())"
        )
        yield running


def runs(folder):
    return len(list(folder.glob("logs/plugins/profile/*/*.trace.json")))


def test_the_cell_keeps_its_variables_and_value_and_shows_the_report(kernel):
    report, value = kernel.first.bundles
    assert ("text/html" in report, value["text/plain"]) == (True, "16")
    assert kernel.run("x.shape[0], 'aten::sqrt' in first.load().ops().to_text()").text == "(4, True)"
    assert len(kernel.run("%%profile\n%env A=1\nx + 1;").bundles) == 1


def test_an_exception_shows_the_cells_line_and_the_trace_is_saved(kernel, folder):
    before = runs(folder)
    output = kernel.run("%%profile\ny = x + 1\nraise KeyError('mine')")
    (error,) = output.errors
    traceback = "".join(error["traceback"])
    assert (output.ok, error["ename"], runs(folder)) == (False, "KeyError", before + 1)
    assert "raise" in traceback
    assert "exec(body" not in traceback
    assert kernel.run("%%profile\ny + 1").ok


def test_an_interrupt_saves_the_trace_and_releases_the_profiler(kernel, folder):
    before = runs(folder)
    interrupter = threading.Thread(
        target=lambda: wait_until((folder / "looping").exists) and kernel.manager.interrupt_kernel()
    )
    interrupter.start()
    output = kernel.run(
        "%%profile\nimport time\nopen('looping', 'w').close()\nwhile True: x + 1; time.sleep(0.01)"
    )
    interrupter.join()
    assert (output.errors[0]["ename"], runs(folder)) == ("KeyboardInterrupt", before + 1)
    assert kernel.run("%%profile --framework torch --memory --python\nx + 1").ok


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("%%profile\n%%profile\nx", "cannot nest"),
        ("%%profile --framework mxnet\nx", "not a framework"),
        ("%%profile --colour\nx", "No such option"),
        ("%%profile\nawait x", "top-level await"),
    ],
)
def test_refusals(kernel, cell, cause):
    output = kernel.run(cell)
    assert (output.ok, cause in output.text) == (False, True)


def test_help(kernel):
    assert "--memory" in kernel.run("%profile help cell").text
