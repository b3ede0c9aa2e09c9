"""Which of a public model's files are read. Its Python files are never among them."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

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
