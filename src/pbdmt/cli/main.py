"""The command line."""

import typer

from pbdmt import __version__
from pbdmt.cli.compare import compare
from pbdmt.cli.convert import export, import_model
from pbdmt.cli.corpus import corpus
from pbdmt.cli.grouping import GroupingCommand
from pbdmt.cli.init import init
from pbdmt.cli.plan import plan
from pbdmt.cli.run import run
from pbdmt.cli.score import score
from pbdmt.cli.status import status
from pbdmt.cli.store import store
from pbdmt.cli.translate import translate
from pbdmt.errors import exit_on_error

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command(cls=GroupingCommand)(init)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(run)
app.command()(corpus)
app.command()(plan)
app.command()(status)
app.command()(translate)
app.command()(score)
app.command()(compare)
app.command("import", cls=GroupingCommand)(import_model)
app.command()(export)
app.command()(store)


@app.callback(invoke_without_command=True)
def global_options(
    version: bool = typer.Option(False, "--version", help="Print the version."),
) -> None:
    """Train, compare and use translation models."""
    if version:
        print(__version__)
        raise typer.Exit


def main() -> None:
    with exit_on_error():
        app()
