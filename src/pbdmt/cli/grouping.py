"""Options that take all the words that follow them, which typer's cannot."""

from typing import Any

from typer.core import TyperCommand

SEPARATOR = "\0"  # no argument can hold it
GROUPING_OPTIONS = (
    *("--train", "--dev", "--test", "--monolingual", "--more", "--dictionary"),
    *("--languages", "--trim-to"),
)


def _ends_in_a_grouping_options_value(words: list[str]) -> bool:
    """Tell whether these words end as in `--train FILE` or `--train=FILE`."""
    if len(words) >= 2 and words[-2] in GROUPING_OPTIONS:
        return True
    return len(words) >= 1 and words[-1].startswith(tuple(f"{name}=" for name in GROUPING_OPTIONS))


class GroupingCommand(TyperCommand):
    """Joins such an option's words into one value, which the command splits at `SEPARATOR`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        grouped: list[str] = []
        for word in args:
            if _ends_in_a_grouping_options_value(grouped) and not word.startswith("-"):
                grouped[-1] += SEPARATOR + word
            else:
                grouped.append(word)
        return super().parse_args(ctx, grouped)
