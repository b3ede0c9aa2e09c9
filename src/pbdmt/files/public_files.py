"""Which of a public model's files are read. Its Python files are never among them."""

import json
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError

CONFIG = "config.json"
CARD = "README.md"
_DESCRIPTIONS = (CONFIG, CARD, "generation_config.json")
_TOKENIZER = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "target_vocab.json",
    "vocab.txt",
    "merges.txt",
    "sentencepiece.bpe.model",
    "source.spm",
    "target.spm",
)
_SAFETENSORS = ("model.safetensors", "model.safetensors.index.json", "model-*-of-*.safetensors")
_PICKLES = ("pytorch_model.bin", "pytorch_model.bin.index.json", "pytorch_model-*-of-*.bin")
"""Older models have only these. They are read as plain tensors, and run nothing."""


def _matching(names: Iterable[str], patterns: Iterable[str]) -> list[str]:
    at_top = [name for name in names if "/" not in name]
    return [name for pattern in patterns for name in at_top if fnmatchcase(name, pattern)]


def has_tokenizer(names: Iterable[str]) -> bool:
    return bool(_matching(names, _TOKENIZER))


def has_weights(names: Iterable[str]) -> bool:
    return bool(_matching(names, _SAFETENSORS + _PICKLES))


def small_files(names: Iterable[str]) -> list[str]:
    """Choose the files that describe a model and its tokenizer."""
    names = sorted(names)
    if CONFIG not in names:
        raise PbdmtError(f"it has no {CONFIG}, so it is not a model in the format of transformers.")
    return _matching(names, _DESCRIPTIONS + _TOKENIZER)


def weight_files(names: Iterable[str]) -> list[str]:
    """Choose the files of a model's weights, in the safest format that it has."""
    names = sorted(names)
    weights = _matching(names, _SAFETENSORS) or _matching(names, _PICKLES)
    if not weights:
        raise PbdmtError(f"it has no weights: neither {_SAFETENSORS[0]} nor {_PICKLES[0]}.")
    return weights


def read_description(folder: Path, name: str) -> dict[str, Any]:
    """Read one of a model's JSON files. One that is absent says nothing."""
    if not (folder / name).is_file():
        return {}
    try:
        content = json.loads((folder / name).read_bytes())
    except ValueError as error:
        raise PbdmtError(f"its {name} is damaged ({error}).") from None
    if not isinstance(content, dict):
        raise PbdmtError(f"its {name} is damaged (it has no keys).")
    return content


def read_config(folder: Path) -> dict[str, Any]:
    config = read_description(folder, CONFIG)
    if not isinstance(config.get("model_type"), str):
        raise PbdmtError(
            f"it has no {CONFIG} with a model_type, so it is not in the format of transformers."
        )
    if config.get("quantization_config"):
        raise PbdmtError("its weights are quantized. Take the model that it was made from.")
    return config
