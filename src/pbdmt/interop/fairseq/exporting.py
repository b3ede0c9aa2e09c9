"""Writing a model as a fairseq checkpoint, without fairseq."""

import argparse
from pathlib import Path

import torch
from torch import Tensor

from pbdmt.corpus.sources.fairseq_data import write_dictionary
from pbdmt.interop.fairseq.names import (
    EMBEDDINGS,
    POSITION_OFFSET,
    STACKS,
    architecture,
    fairseq_names,
)
from pbdmt.interop.normaliser import save_for_export
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.stored import Model
from pbdmt.study.base import sides

_FOR_TRAINING_ALONE = ("masked_decoder.", "embeddings.masked_")


def _weights(model: Model) -> dict[str, Tensor]:
    network = model.network
    assert isinstance(network, EncoderDecoder)
    # fairseq stores all three matrices, even where they are one.
    weights = {name: network.embedding(role).detach() for role, name in EMBEDDINGS.items()}
    for stack in STACKS:
        weights[f"{stack}.version"] = torch.tensor([3.0])
        if model.config.network.positions == "sinusoidal":
            weights[f"{stack}.embed_positions._float_tensor"] = torch.zeros(1)
    for name, weight in network.state_dict().items():
        if name.startswith(_FOR_TRAINING_ALONE):
            continue
        if name.endswith(".positions"):
            weight = torch.nn.functional.pad(weight, (0, 0, POSITION_OFFSET, 0))
        names = fairseq_names(name)
        weights |= dict(zip(names, weight.chunk(len(names)), strict=True))
    return weights


def export_fairseq(model: Model, folder: Path) -> None:
    """Write `model.pt`, a `dict.<language>.txt` for each side, and the segmenter's file."""
    source, target = sides(model.usual_direction or model.config.directions[0])
    arguments = argparse.Namespace(
        task="translation",
        data=".",
        source_lang=source,
        target_lang=target,
        criterion="cross_entropy",
        **architecture(model.config.network, shared=model.source.hash == model.target.hash),
    )
    # fairseq refuses a checkpoint with no record of training, so it gets that of no updates.
    history = {
        "criterion_name": "CrossEntropyCriterion",
        "optimizer_name": "FairseqAdam",
        "lr_scheduler_state": {"best": None},
        "num_updates": 0,
    }
    checkpoint = {
        "args": arguments,
        "model": _weights(model),
        "optimizer_history": [history],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    with (folder / "model.pt").open("wb") as file:
        torch.save(checkpoint, file)
    write_dictionary(folder / f"dict.{source}.txt", model.source.tokens)
    write_dictionary(folder / f"dict.{target}.txt", model.target.tokens)
    save_for_export(model.source.segmenter, folder)
