"""Reading a fairseq checkpoint as a model of ours, without fairseq or any of its code."""

import argparse
import pickle
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from pbdmt.corpus.fetch.download import local_file, origin
from pbdmt.corpus.sources.release import APPENDED
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.errors import PbdmtError, at
from pbdmt.files.locations import Inputs
from pbdmt.interop.fairseq.names import EMBEDDINGS, POSITION_OFFSET, STACKS, fairseq_names
from pbdmt.networks.stored import Model, ModelConfig
from pbdmt.study.base import sides
from pbdmt.study.model_settings import Network
from pbdmt.study.specs.outside_models import ReleasedModelSpec

_UNSUPPORTED_OPTIONS = (
    "cross_self_attention",
    "no_token_positional_embeddings",
    "encoder_langtok",
    "decoder_langtok",
)
_DEFAULT_MAX_POSITIONS = 1024


class _Inert:
    """Stands in for any class or function that a checkpoint names, so that none of them runs."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


def _read(path: Path) -> Any:
    """Load it with torch's restricted unpickler, which names one class that it refuses at a time.

    We need none of those, such as fairseq's meters, so each is made inert and the load tried again.
    """
    refused: list[str] = []
    while True:
        inert = [(type("Inert", (_Inert,), {}), name) for name in refused]
        try:
            with (
                torch.serialization.safe_globals([argparse.Namespace, *inert]),
                path.open("rb") as file,
            ):
                return torch.load(file, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, UnicodeError) as error:
            match = re.search(r"GLOBAL (\S+) was not an allowed global", str(error))
        if match is None or match[1] in refused:
            raise PbdmtError(
                "it is damaged, or is no checkpoint, or cannot be read without running code."
            )
        full_name = match[1] if "." in match[1] else f"builtins.{match[1]}"
        if full_name in refused:
            raise PbdmtError(f"it cannot be read without running {match[1]}.")
        refused.append(full_name)


def _settings(checkpoint: Any) -> dict[str, Any]:
    """The model's arguments, flat, from any of the three ways that fairseq has stored them."""
    if not isinstance(checkpoint, dict) or not isinstance(checkpoint.get("model"), dict):
        raise PbdmtError("it is not a fairseq checkpoint: it has no `model`.")
    config = checkpoint.get("cfg")
    stored = config.get("model") if isinstance(config, dict) else checkpoint.get("args")
    if not isinstance(stored, dict | argparse.Namespace):
        raise PbdmtError("its settings cannot be read safely. Save it again with fairseq 0.12.")
    settings = dict(stored if isinstance(stored, dict) else vars(stored))
    for stack in STACKS:  # the newest way nests each stack's settings
        nested = settings.get(stack) or {}
        settings |= {f"{stack}_{name}": value for name, value in nested.items()}
    return settings


def _with_current_names(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Old checkpoints fuse q, k and v, and name the output matrix differently."""
    renamed = {}
    for name, weight in weights.items():
        if "in_proj_" in name:
            for part, block in zip("qkv", weight.chunk(3), strict=True):
                renamed[name.replace("in_proj_", f"{part}_proj.")] = block
        elif name == "decoder.embed_out":
            renamed[EMBEDDINGS["output"]] = weight
        elif not name.endswith((".version", "._float_tensor")):  # those are no parameters
            renamed[name] = weight
    for needed in (EMBEDDINGS["source"], EMBEDDINGS["target"], "encoder.layers.0.fc1.weight"):
        if needed not in renamed:
            raise PbdmtError(f"it is not an encoder-decoder Transformer: it has no {needed}.")
    renamed.setdefault(EMBEDDINGS["output"], renamed[EMBEDDINGS["target"]])
    return renamed


def _check_options(settings: Mapping[str, Any]) -> None:
    for option in _UNSUPPORTED_OPTIONS:
        if settings.get(option):
            raise PbdmtError(f"pbdmt has no counterpart of its option {option}.")
    for option in ("attention_heads", "normalize_before"):
        if settings.get(f"encoder_{option}") != settings.get(f"decoder_{option}"):
            raise PbdmtError(f"its encoder and decoder differ in {option}, which pbdmt's cannot.")


def _count_layers(weights: Mapping[str, Tensor], stack: str) -> int:
    pattern = rf"{stack}\.layers\.\d+\.fc1\.weight"
    return len([name for name in weights if re.fullmatch(pattern, name)])


def _network(settings: Mapping[str, Any], weights: Mapping[str, Tensor]) -> Network:
    """Shapes come from the weights. The settings give what weights cannot show."""
    source = weights[EMBEDDINGS["source"]]
    target = weights[EMBEDDINGS["target"]]
    output = weights[EMBEDDINGS["output"]]
    learned_positions = [
        weight for name, weight in weights.items() if name.endswith("embed_positions.weight")
    ]
    if learned_positions:
        max_positions = min(map(len, learned_positions)) - POSITION_OFFSET
    else:
        limits = settings.get("max_source_positions"), settings.get("max_target_positions")
        max_positions = min(limit or _DEFAULT_MAX_POSITIONS for limit in limits)
    return Network.parse(
        {
            "layers": {stack: _count_layers(weights, stack) for stack in STACKS},
            "width": source.shape[1],
            "feed_forward": len(weights["encoder.layers.0.fc1.weight"]),
            "heads": settings.get("encoder_attention_heads"),
            "norm": "pre" if settings.get("encoder_normalize_before") else "post",
            "positions": "learned" if learned_positions else "sinusoidal",
            "max_positions": max_positions,
            "activation": settings.get("activation_fn") or "relu",
            "scale_embedding": not settings.get("no_scale_embedding"),
            "embedding_norm": "encoder.layernorm_embedding.weight" in weights,
            "share_embeddings": torch.equal(source, target),
            "tie_output": torch.equal(target, output),
            "dropout": settings.get("dropout") or 0.0,
            "attention_dropout": settings.get("attention_dropout") or 0.0,
            "activation_dropout": settings.get("activation_dropout") or 0.0,
        }
    )


def _copy_weights(weights: Mapping[str, Tensor], model: Model) -> None:
    """Every parameter of ours must be filled, and every one of fairseq's must be used."""
    unused = set(weights) - set(EMBEDDINGS.values())
    for name, parameter in model.network.state_dict().items():
        parts = fairseq_names(name)
        if missing := [part for part in parts if part not in weights]:
            raise PbdmtError(f"it is not a standard Transformer: it has no {missing[0]}.")
        weight = torch.cat([weights[part] for part in parts])
        if name.endswith(".positions"):
            weight = weight[POSITION_OFFSET : POSITION_OFFSET + len(parameter)]
        if weight.shape != parameter.shape:
            raise PbdmtError(f"{parts[0]} does not have the encoder's sizes, which pbdmt needs.")
        parameter.copy_(weight)
        unused -= set(parts)
    if unused:
        raise PbdmtError(f"it is not a standard Transformer: pbdmt has no place for {min(unused)}.")


def import_fairseq(path: Path, source: Vocabulary, target: Vocabulary, direction: str) -> Model:
    checkpoint = _read(path)
    settings = _settings(checkpoint)
    weights = _with_current_names(checkpoint["model"])
    for side, vocabulary in (("source", source), ("target", target)):
        rows = len(weights[EMBEDDINGS[side]])
        if rows != len(vocabulary):
            raise PbdmtError(
                f"it has {rows} {side} embeddings, but the dictionary gives {len(vocabulary)}. "
                "Use the dictionary it was trained with, and append any tokens that its task added."
            )
    _check_options(settings)
    config = {
        "network": _network(settings, weights),
        "languages": sorted(set(sides(direction))),
        "directions": [direction],
        "decodes_by": "beam",
    }
    model = Model.new(ModelConfig.parse(config), source, target)
    _copy_weights(weights, model)
    model.network.eval()
    return model


def import_model(spec: ReleasedModelSpec, inputs: Inputs, out: Path) -> None:
    extended = Vocabulary.load(inputs[spec.vocabulary])
    # The checkpoint has no rows for the tokens that we append to a released vocabulary.
    vocabulary = Vocabulary(extended.tokens[: -len(APPENDED)], extended.segmenter)
    with at(origin(spec.checkpoint, inputs)):
        path = local_file(spec.checkpoint, inputs)
        model = import_fairseq(path, vocabulary, vocabulary, spec.directions[0])
    tagged = {
        "language_tags": True,
        "directions": spec.directions,
        "languages": vocabulary.languages,
    }
    replace(model, config=model.config.with_changes(tagged)).save(out)
