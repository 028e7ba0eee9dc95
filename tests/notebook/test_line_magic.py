import pytest

from tests.support.kernels import ipython_kernel


@pytest.fixture
def kernel(tmp_path):
    with ipython_kernel(tmp_path) as running:
        assert running.run("%load_ext jupyter_profiler").ok
        yield running


def test_the_commands_take_the_command_lines_arguments(kernel, tf_worker, tmp_path):
    kernel.run(f"worker = 'w={tf_worker.address}'")
    assert "ok" in kernel.run("%profile hosts --hosts $worker").text
    assert (
        "Traced 1 host" in kernel.run("%profile capture --hosts $worker --duration 300ms --label 'a b'").text
    )
    assert len(list(tmp_path.glob("logs/plugins/profile/*/w.xplane.pb"))) == 1
    assert "a b" in kernel.run("%profile list").text


def test_help_the_panel_and_errors(kernel):
    assert "capture" in kernel.run("%profile --help").text
    assert "--duration" in kernel.run("%profile help capture").text
    assert "application/vnd.jupyter.widget-view+json" in kernel.run("%profile").bundles[0]
    for line, cause in [("capture --hosts a:b", "port"), ("dance", "No such command"), ("list '", "quot")]:
        output = kernel.run(f"%profile {line}")
        assert (output.ok, output.errors) == (False, [])
        assert cause in output.text
