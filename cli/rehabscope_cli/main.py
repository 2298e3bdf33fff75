"""The entry point: the list of commands, and errors as one line."""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated

import typer

from rehabscope import __version__
from rehabscope.errors import RehabscopeError
from rehabscope_cli import (
    assess,
    catalogue,
    cluster,
    demo,
    evaluate,
    keys,
    live,
    plugin,
    pose,
    prepare,
    progress,
    review,
    serve,
    train,
)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    assess.assess,
    review.review,
    progress.progress,
    live.live,
    pose.pose,
    demo.demo,
    catalogue.models,
    catalogue.exercises,
    train.train,
    evaluate.evaluate,
    serve.serve,
    serve.migrate,
    cluster.cluster,
    prepare.prepare,
):
    app.command()(command)
app.add_typer(keys.app, name="keys")
app.add_typer(plugin.app, name="plugin")


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """Joint angles, repetitions and findings from an ordinary video of a rehabilitation exercise."""
    if version or not context.invoked_subcommand:
        print(f"rehabscope {__version__}" if version else context.get_help())
        raise typer.Exit


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its C core would print beside our own message
    if sys.argv[1:2] in (["assess"], ["pose"]):  # on a short clip, starting and ending are half of the time
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each of its three copies would start threads that spin
        gc.set_threshold(20_000)  # imports make many objects and no garbage
        atexit.register(gc.freeze)  # and nothing is gained by searching them on the way out
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, so that unfinished output is removed
    try:
        sys.exit(app(standalone_mode=False))
    except typer.TyperException as error:
        message, status = f"{' '.join(error.format_message().split())} See --help.", 2
    except RehabscopeError as error:
        message, status = str(error), 1
    from rehabscope_cli.terminal import printable

    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(status)
