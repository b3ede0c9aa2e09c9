"""A bar for each model that is training in this folder, under a run's messages."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from pbdmt.files.locations import PROGRESS
from pbdmt.files.locks import is_locked
from pbdmt.files.versioned import read_json


def _bars() -> Table:
    bars = Table.grid(padding=(0, 2))
    for path in sorted(Path("results").glob(f"*/resume/*/{PROGRESS}")):
        with suppress(FileNotFoundError):  # it has just finished
            if is_locked(path.with_name("lock")):
                report = read_json(path)
                left = timedelta(seconds=round(report["seconds_left"]))
                bars.add_row(
                    Text(path.parent.name.rpartition("-")[0]),
                    ProgressBar(report["steps"], report["step"], width=24),
                    f"{report['step']:,} of {report['steps']:,} steps, {left} left",
                )
    return bars


def show_above_progress_bars(messages: Iterable[bytes]) -> None:
    console = Console(stderr=True)
    with Live(console=console, get_renderable=_bars, refresh_per_second=1, transient=True):
        for line in messages:
            console.print(
                Text.from_ansi(line.decode(errors="replace").rstrip("\n")), soft_wrap=True
            )
