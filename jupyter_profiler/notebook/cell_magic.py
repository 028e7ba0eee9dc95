"""`%%profile`."""

from __future__ import annotations

import ast
from typing import Any

import click
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell

from ..commands.arguments import logdir_option
from ..recording.backends.choosing import packages_of
from ..recording.local import Recording
from .screen import NotebookScreen, usage_errors

_NONE = ast.parse("None", mode="eval").body


@click.command("%%profile", context_settings={"help_option_names": ["-h", "--help"]})
@logdir_option
@click.option("--framework", metavar="NAME", help="tensorflow, jax or pytorch.  [default: the one in use]")
@click.option("--label", metavar="TEXT", help="A note to know the run by.")
@click.option("--memory", is_flag=True, help="Record allocations.")
@click.option(
    "--python", "python_tracer_level", flag_value=1, default=0, type=int, help="Trace Python calls."
)
@click.option("--host-tracer-level", metavar="0-3", help="3 adds the cheapest ops.  [default: 2]")
@click.option("--device-tracer-level", metavar="0|1", help="Trace GPUs and TPUs.  [default: 1]")
@click.option(
    "--name", metavar="VARIABLE", help="Store the recording here, to pause(), resume() or load() it."
)
def cell_options(**options: Any) -> dict[str, Any]:
    """Trace this cell into the log dir, then show the report."""
    return options


def profile_cell(shell: InteractiveShell, options: dict[str, Any], cell: str) -> Any:
    """Runs the cell as IPython would, and returns its last value."""
    source = shell.transform_cell(cell)
    # Registered like any cell, so that tracebacks and AutoGraph find its source.
    filename = shell.compile.cache(source, shell.execution_count, raw_code=cell)
    tree = shell.transform_ast(shell.compile.ast_parse(source, filename=filename))
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    try:
        body = shell.compile(tree, filename, "exec")
        value = shell.compile(ast.Expression(last.value if last else _NONE), filename, "eval")
    except SyntaxError as error:
        if "await" in error.msg or "async" in error.msg:
            raise UsageError("%%profile cannot run top-level await. Use `with jp.profile():` here.") from None
        raise
    mentioned = _packages_in([*tree.body, *filter(None, [last])], shell.user_ns)
    __tracebackhide__ = True
    with usage_errors():
        recording = Recording(options["logdir"], options["framework"], options, mentioned).__enter__()
    if options["name"]:
        shell.user_ns[options["name"]] = recording
    try:
        exec(body, shell.user_global_ns, shell.user_ns)
        result = eval(value, shell.user_global_ns, shell.user_ns)
    except BaseException as error:
        recording.__exit__(type(error))
        if recording.path:
            click.echo(f"The trace up to here is in {recording.path}")
        raise
    with usage_errors():
        recording.__exit__(None)
        if recording.path:
            NotebookScreen().show_result(recording.load().report())
    return None if shell.displayhook.semicolon_at_end_of_expression(cell) else result


def _packages_in(statements: list[ast.stmt], namespace: dict[str, Any]) -> set[str]:
    """What the cell imports, and where the objects that it names come from."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    named = packages_of(namespace.get(node.id) for node in nodes if isinstance(node, ast.Name))
    return named | {module.partition(".")[0] for module in modules}
