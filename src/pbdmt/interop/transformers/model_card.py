"""The model card of an export: its languages, data, scores and licence."""

from pathlib import Path
from typing import Any

import yaml

from pbdmt.corpus.subwords.public_segmenters import SentencePiecePair
from pbdmt.files.versioned import read_json
from pbdmt.interop.export_notes import render
from pbdmt.networks.stored import Model
from pbdmt.study.base import sides


def _record(folder: Path, name: str) -> dict[str, Any]:
    """An imported model has no record of its training."""
    path = folder / name
    return read_json(path) if path.exists() else {}


def _corpora(datasets: list[dict[str, Any]]) -> list[str]:
    """Name the datasets by their corpora: `train.de-en.clean.tokens` is of `train`."""
    names = []
    for data in datasets:
        languages = list(dict.fromkeys(data["languages"]))
        corpus = data["tokens"].partition(f".{'-'.join(sorted(languages))}")[0]
        names.append(f"{corpus} ({'-'.join(languages)})")
    return list(dict.fromkeys(names))


def _front_matter(model: Model, licence: str | None) -> str:
    """Return the YAML by which the hub files a model."""
    codes = [language.partition("_")[0] for language in model.config.languages]
    metadata: dict[str, object] = {
        "language": list(dict.fromkeys(codes)),
        "license": licence or "unknown",
        "library_name": "transformers",
        "pipeline_tag": "translation",
        "tags": ["pbdmt"],
    }
    origin = model.source.origin
    if origin and origin.name:
        metadata["base_model"] = origin.name
    return yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True).strip()


def model_card(model: Model, folder: Path, direction: str, licence: str | None) -> str:
    """Describe the model that is stored in `folder`. It inherits a public model's licence."""
    origin = model.source.origin
    if licence is None and origin:
        licence = origin.licence
    settings = _record(folder, "provenance.json").get("settings", {})
    segmenter = model.source.segmenter
    source, target = sides(direction)
    return render(
        "transformers/model_card.md.jinja",
        model,
        front_matter=_front_matter(model, licence),
        source=source,
        target=target,
        tags=model.config.network.tags,
        request=segmenter.request if isinstance(segmenter, SentencePiecePair) else None,
        train=_corpora(settings.get("data", [])),
        dev=_corpora(settings.get("dev", [])),
        parents=[transfer["model"] for transfer in settings.get("initialise", [])],
        metrics=_record(folder, "metrics.json"),
        origin=origin,
        licence=licence,
    )
