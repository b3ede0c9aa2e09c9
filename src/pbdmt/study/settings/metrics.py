"""A metric as a user asks for it, under a study's `metrics` or after `--metric`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pbdmt.errors import PbdmtError
from pbdmt.files.checksums import remembered_sha256
from pbdmt.study.base import Settings, Source, one_or_many, slug
from pbdmt.study.settings.own_code import planned_code

DEFAULT_COMET = "Unbabel/wmt22-comet-da"
_OWN_FUNCTION = re.compile(r"(?P<file>.+\.py):(?P<function>\w+)(?P<lower>:lower)?")
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")


class MetricWithData(Settings):
    """A function of your own that reads files."""

    function: str
    """As `FILE.py:FUNCTION`."""
    data: Annotated[tuple[str, ...], one_or_many] = ()
    """Those files. When one changes, the scores are computed again."""


class MetricChoice(Settings):
    name: str
    """Its name in `scores.csv`."""
    kind: Literal["built_in", "python", "comet"] = "built_in"
    file: Source | None = None
    """The Python file, or COMET's checkpoint. One on the hub has a name and no checksum."""
    imports: tuple[Source, ...] = ()
    lower_is_better: bool = False


def _comet_checkpoint(written: str, folder: Path) -> tuple[str, Source]:
    """A short name for the model, and where it is."""
    path = folder / Path(written).expanduser()
    if path.is_dir():
        path = path / "checkpoints" / "model.ckpt"
    if path.is_file():
        model_folder = path.absolute().parent.parent
        if not (model_folder / "hparams.yaml").is_file():
            raise PbdmtError(f"COMET needs hparams.yaml in {model_folder}, beside checkpoints/.")
        checkpoint = Source(location=str(path.absolute()), sha256=remembered_sha256(path))
        return model_folder.name, checkpoint
    if not _HUB_NAME.fullmatch(written):
        raise PbdmtError(f"there is no file {path}, and {written!r} is not a model's hub name.")
    return written.partition("/")[2], Source(location=written)


def parse_metric(written: str, folder: Path, data: Iterable[str] = ()) -> MetricChoice:
    """Read `ter`, `comet`, `comet:MODEL` or `FILE.py:FUNCTION`. Paths start at `folder`."""
    own = _OWN_FUNCTION.fullmatch(written)
    if own:
        file, imports = planned_code(own["file"], own["function"], folder, data)
        return MetricChoice(
            name=own["function"],
            kind="python",
            file=file,
            imports=tuple(imports.values()),
            lower_is_better=own["lower"] is not None,
        )
    if data or (".py" in written and not written.startswith("comet:")):
        raise PbdmtError(
            f"{written}: name a function as FILE.py:FUNCTION or FILE.py:FUNCTION:lower."
        )

    name, _, model = written.partition(":")
    if name.lower() != "comet":
        return MetricChoice(name=written.lower())
    if model in ("", DEFAULT_COMET):
        return MetricChoice(name="comet", kind="comet", file=Source(location=DEFAULT_COMET))
    model_name, checkpoint = _comet_checkpoint(model, folder)
    return MetricChoice(name=f"comet-{slug(model_name)}", kind="comet", file=checkpoint)


def parse_metrics(
    all_written: Iterable[str | MetricWithData], folder: Path
) -> tuple[MetricChoice, ...]:
    choices: dict[str, MetricChoice] = {}
    for written in all_written:
        if isinstance(written, str):
            choice = parse_metric(written, folder)
        else:
            choice = parse_metric(written.function, folder, written.data)
        if choices.setdefault(choice.name, choice) != choice:
            raise PbdmtError(f"two metrics are called {choice.name}. Rename one.")
    return tuple(choices.values())
