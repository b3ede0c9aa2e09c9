"""fairseq's Transformer checkpoints, in and out, without fairseq."""

import argparse
import pickle
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from pbdmt.corpus.fairseq_data import write_dictionary
from pbdmt.corpus.vocabulary import Vocabulary
from pbdmt.errors import PbdmtError
from pbdmt.interop.normaliser import save_for_export
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.stored import Model, ModelConfig
from pbdmt.study.base import sides
from pbdmt.study.recipes import Network

_STACKS = ("encoder", "decoder")
_MODULES = {
    "self_attention.qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "self_attention.out": ("self_attn.out_proj",),
    "self_attention.norm": ("self_attn_layer_norm",),
    "cross_attention.q": ("encoder_attn.q_proj",),
    "cross_attention.kv": ("encoder_attn.k_proj", "encoder_attn.v_proj"),
    "cross_attention.out": ("encoder_attn.out_proj",),
    "cross_attention.norm": ("encoder_attn_layer_norm",),
    "feed_forward.up": ("fc1",),
    "feed_forward.down": ("fc2",),
    "feed_forward.norm": ("final_layer_norm",),
    "input_norm": ("layernorm_embedding",),
    "output_norm": ("layer_norm",),
}
"""Each of our modules, and fairseq's that are stacked in it."""
_EMBEDDINGS = {
    "source": "encoder.embed_tokens.weight",
    "target": "decoder.embed_tokens.weight",
    "output": "decoder.output_projection.weight",
}
_POSITION_OFFSET = 2
"""fairseq's first token has position 2."""


def _their_names(name: str) -> list[str]:
    if name.endswith(".positions"):
        return [name.replace(".positions", ".embed_positions.weight")]
    if name.startswith("embeddings."):
        return [_EMBEDDINGS.get(name.removeprefix("embeddings."), _EMBEDDINGS["source"])]
    module = next(module for module in _MODULES if f".{module}." in name)
    return [name.replace(module, theirs) for theirs in _MODULES[module]]


def architecture(network: Network, shared: bool) -> dict[str, Any]:
    """fairseq's arguments for this network."""
    each = {
        "embed_dim": network.width,
        "ffn_embed_dim": network.feed_forward,
        "attention_heads": network.heads,
        "normalize_before": network.norm == "pre",
        "learned_pos": network.positions == "learned",
    }
    return {
        "arch": "transformer",
        **{f"{stack}_layers": layers for stack, layers in network.layers.items()},
        **{f"{stack}_{name}": value for stack in _STACKS for name, value in each.items()},
        "activation_fn": network.activation,
        "no_scale_embedding": not network.scale_embedding,
        "layernorm_embedding": network.embedding_norm,
        "share_all_embeddings": shared and network.share_embeddings and network.tie_output,
        "share_decoder_input_output_embed": network.tie_output,
        "max_source_positions": network.max_positions,
        "max_target_positions": network.max_positions,
        "dropout": network.dropout,
        "attention_dropout": network.attention_dropout,
        "activation_dropout": network.activation_dropout,
    }


def export_fairseq(model: Model, folder: Path) -> None:
    """Write `model.pt`, a `dict.<language>.txt` for each side, and the segmenter's file."""
    assert isinstance(model.network, EncoderDecoder)
    weights = {
        theirs: model.network.embedding(role).detach() for role, theirs in _EMBEDDINGS.items()
    }
    weights |= {f"{stack}.version": torch.tensor([3.0]) for stack in _STACKS}
    for name, weight in model.network.state_dict().items():
        if name.startswith(("masked_decoder.", "embeddings.masked_")):  # for training alone
            continue
        if name.endswith(".positions"):
            weight = torch.nn.functional.pad(weight, (0, 0, _POSITION_OFFSET, 0))
        names = _their_names(name)
        weights |= dict(zip(names, weight.chunk(len(names)), strict=True))
    if model.config.network.positions == "sinusoidal":
        weights |= {f"{stack}.embed_positions._float_tensor": torch.zeros(1) for stack in _STACKS}
    source, target = sides(model.config.directions[0])
    task = {"task": "translation", "data": ".", "source_lang": source, "target_lang": target}
    shape = architecture(model.config.network, model.source.hash == model.target.hash)
    history = {"criterion_name": "CrossEntropyCriterion", "optimizer_name": "FairseqAdam"}
    checkpoint = {
        "args": argparse.Namespace(**task, **shape, criterion="cross_entropy"),
        "model": weights,
        "optimizer_history": [{**history, "lr_scheduler_state": {"best": None}, "num_updates": 0}],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    with (folder / "model.pt").open("wb") as file:
        torch.save(checkpoint, file)
    for language, vocabulary in ((source, model.source), (target, model.target)):
        write_dictionary(folder / f"dict.{language}.txt", vocabulary.tokens)
    save_for_export(model.source.segmenter, folder)


class _Inert:
    """Stands in for any class or function that a checkpoint names, so that none of them runs."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


def _read(path: Path) -> Any:
    """torch's restricted unpickler. Meters and the like, which we do not need, become inert."""
    names: list[str] = []
    while True:
        inert = [(type("Inert", (_Inert,), {}), name) for name in names]
        try:
            with (
                torch.serialization.safe_globals([argparse.Namespace, *inert]),
                path.open("rb") as file,
            ):
                return torch.load(file, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, UnicodeError) as error:
            found = re.search(r"GLOBAL (\S+) was not an allowed global", str(error))
            if not found or found[1] in names:
                raise PbdmtError(
                    "it is damaged, or is no checkpoint, or cannot be read without running code."
                ) from None
            names.append(found[1] if "." in found[1] else f"builtins.{found[1]}")
            if len(names) > len(set(names)):
                raise PbdmtError(f"it cannot be read without running {found[1]}.") from None


def _settings(checkpoint: Any) -> dict[str, Any]:
    """The model's arguments, flat, from any of the three ways that fairseq has stored them."""
    if not isinstance(checkpoint, dict) or not isinstance(checkpoint.get("model"), dict):
        raise PbdmtError("it is not a fairseq checkpoint: it has no `model`.")
    config = checkpoint.get("cfg")
    found = config.get("model") if isinstance(config, dict) else checkpoint.get("args")
    if not isinstance(found, dict | argparse.Namespace):
        raise PbdmtError("its settings cannot be read safely. Save it again with fairseq 0.12.")
    flat = dict(found if isinstance(found, dict) else vars(found))
    for stack in _STACKS:
        flat |= {f"{stack}_{name}": value for name, value in (flat.get(stack) or {}).items()}
    return flat


def _current_names(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Old checkpoints fuse q, k and v, and name the output matrix differently."""
    found = {}
    for name, weight in weights.items():
        if "in_proj_" in name:
            for part, block in zip("qkv", weight.chunk(3), strict=True):
                found[name.replace("in_proj_", f"{part}_proj.")] = block
        elif not name.endswith((".version", "._float_tensor")):
            found[_EMBEDDINGS["output"] if name == "decoder.embed_out" else name] = weight
    for needed in (_EMBEDDINGS["source"], _EMBEDDINGS["target"], "encoder.layers.0.fc1.weight"):
        if needed not in found:
            raise PbdmtError(f"it is not an encoder-decoder Transformer: it has no {needed}.")
    found.setdefault(_EMBEDDINGS["output"], found[_EMBEDDINGS["target"]])
    return found


def _network(settings: Mapping[str, Any], weights: Mapping[str, Tensor]) -> Network:
    """Shapes come from the weights. The settings give what weights cannot show."""
    for option in (
        "cross_self_attention",
        "no_token_positional_embeddings",
        "encoder_langtok",
        "decoder_langtok",
    ):
        if settings.get(option):
            raise PbdmtError(f"pbdmt has no counterpart of its option {option}.")
    for option in ("attention_heads", "normalize_before"):
        if settings.get(f"encoder_{option}") != settings.get(f"decoder_{option}"):
            raise PbdmtError(f"its encoder and decoder differ in {option}, which pbdmt's cannot.")
    source, target, output = (weights[name] for name in _EMBEDDINGS.values())
    tables = [w for name, w in weights.items() if name.endswith("embed_positions.weight")]
    limit = min(settings.get(f"max_{side}_positions") or 1024 for side in ("source", "target"))
    layers = {
        s: sum(bool(re.fullmatch(rf"{s}\.layers\.\d+\.fc1\.weight", n)) for n in weights)
        for s in _STACKS
    }
    shape = {
        "layers": layers,
        "width": source.shape[1],
        "feed_forward": len(weights["encoder.layers.0.fc1.weight"]),
        "heads": settings.get("encoder_attention_heads"),
        "norm": "pre" if settings.get("encoder_normalize_before") else "post",
        "positions": "learned" if tables else "sinusoidal",
        "max_positions": min(map(len, tables)) - _POSITION_OFFSET if tables else limit,
        "activation": settings.get("activation_fn") or "relu",
        "scale_embedding": not settings.get("no_scale_embedding"),
        "embedding_norm": "encoder.layernorm_embedding.weight" in weights,
        "share_embeddings": torch.equal(source, target),
        "tie_output": torch.equal(target, output),
    }
    rates = {
        name: settings.get(name) or 0.0
        for name in ("dropout", "attention_dropout", "activation_dropout")
    }
    return Network.parse(shape | rates)


def import_fairseq(path: Path, source: Vocabulary, target: Vocabulary, direction: str) -> Model:
    checkpoint = _read(path)
    settings = _settings(checkpoint)
    theirs = _current_names(checkpoint["model"])
    for side, vocabulary in (("source", source), ("target", target)):
        if (rows := len(theirs[_EMBEDDINGS[side]])) != len(vocabulary):
            raise PbdmtError(
                f"it has {rows} {side} embeddings, but the dictionary gives {len(vocabulary)}. "
                "Use the dictionary it was trained with, and append any tokens that its task added."
            )
    network = _network(settings, theirs)
    languages = sorted(set(sides(direction)))
    config = {
        "network": network,
        "languages": languages,
        "directions": [direction],
        "decodes_by": "beam",
    }
    model = Model.new(ModelConfig.parse(config), source, target)
    unused = set(theirs) - set(_EMBEDDINGS.values())
    for name, own in model.network.state_dict().items():
        names = _their_names(name)
        if missing := [n for n in names if n not in theirs]:
            raise PbdmtError(f"it is not a standard Transformer: it has no {missing[0]}.")
        weight = torch.cat([theirs[n] for n in names])
        if name.endswith(".positions"):
            weight = weight[_POSITION_OFFSET:][: len(own)]
        if weight.shape != own.shape:
            raise PbdmtError(f"{names[0]} does not have the encoder's sizes, which pbdmt needs.")
        own.copy_(weight)
        unused -= set(names)
    if unused:
        raise PbdmtError(f"it is not a standard Transformer: pbdmt has no place for {min(unused)}.")
    model.network.eval()
    return model
