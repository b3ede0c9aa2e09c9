"""What an export carries besides the network: its search, and a README that shows its use."""

import json
from pathlib import Path
from typing import Any

import jinja2

from pbdmt.corpus.subwords.segmenters import SentencePiece
from pbdmt.files.locations import DECODING
from pbdmt.files.versioned import write_json
from pbdmt.files.writing import write_text
from pbdmt.networks.stored import Model
from pbdmt.reporting.tables import markdown_text
from pbdmt.study.base import sides
from pbdmt.study.model_settings import AsScored


def render(template: str, model: Model, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["text"] = lambda value: markdown_text(str(value))
    return environment.get_template(template).render(
        directions=model.config.directions, has_markers=bool(model.source.markers), **values
    )


def write_notes(model: Model, direction: str, toolkit: str, folder: Path) -> None:
    source, target = sides(direction)
    banned = model.target.reserved + model.target.markers
    readme = render(
        "export_readme.md.jinja",
        model,
        source=source,
        target=target,
        toolkit=toolkit,
        decoding=model.decoding,
        has_tags=model.config.language_tags,
        has_pieces=isinstance(model.source.segmenter, SentencePiece),
        banned=json.dumps([model.target.tokens[entry] for entry in banned]),
        max_positions=model.config.network.max_positions,
    )
    write_text(folder / "README.md", readme)
    write_json(
        folder / DECODING, AsScored(decoding=model.decoding, direction=direction).model_dump()
    )
