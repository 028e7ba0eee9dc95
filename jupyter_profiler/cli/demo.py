"""`jupyter-profiler demo`."""

import os
import signal
from pathlib import Path

import click


@click.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default="jupyter-profiler-demo",
    show_default=True,
    help="Working folder, for the notebook and the traces.",
)
@click.argument("lab_args", nargs=-1, type=click.UNPROCESSED)
def demo(folder: Path, lab_args: tuple[str, ...]) -> None:
    """Start a three-worker TensorFlow job and open JupyterLab on it.

    Other arguments go to JupyterLab, as in: jupyter-profiler demo --no-browser --port 8890
    """
    from jupyterlab.labapp import LabApp

    from ..demo.job import SLOW_WORKER, demo_job
    from ..demo.notebook import copy_notebook

    try:
        notebook = copy_notebook(folder)
    except OSError as error:
        raise click.BadParameter(f"cannot write to {folder}: {error.strerror}", param_hint="--dir") from error
    with demo_job(folder) as job:
        click.echo(
            f"Starting {len(job.workers)} TensorFlow workers in {folder}; {SLOW_WORKER} is slow on purpose.\n"
            "TensorFlow's workers listen on all interfaces, with no authentication: "
            "run this on a network that you trust.\n"
            "Ctrl-C stops everything."
        )
        job.wait_until_training()
        click.echo(f"Training on {job.hosts}")
        os.environ["JUPYTER_PROFILER_HOSTS"] = job.hosts
        os.chdir(folder)
        # Without a terminal, Jupyter meets SIGINT by exiting before it has shut its kernels down.
        signal.signal(signal.SIGINT, lambda *_: signal.raise_signal(signal.SIGTERM))
        # Lab runs in this process, so it cannot outlive the launcher. -y: Ctrl-C asks no question.
        LabApp.launch_instance(
            ["-y", "--allow-root", f"--LabApp.default_url=/lab/tree/{notebook.name}", *lab_args]
        )
