"""Writing a model as a folder for transformers, without that library."""

from pathlib import Path
from typing import Any

import torch.nn.functional as F
from torch import Tensor

from pbdmt.corpus.subwords.vocabulary import BOS, EOS, PAD, Vocabulary
from pbdmt.errors import PbdmtError
from pbdmt.interop.fairseq.names import POSITION_OFFSET, STACKS, fairseq_names
from pbdmt.interop.transformers.tokenizer_export import (
    marian_order,
    write_marian_tokenizer,
    write_plain_json,
    write_plain_tokenizer,
)
from pbdmt.networks.stored import Model, save_tensors
from pbdmt.study.base import sides
from pbdmt.study.model_settings import Network

CLASSES = {
    "marian": "MarianMTModel",
    "m2m_100": "M2M100ForConditionalGeneration",
    "mbart": "MBartForConditionalGeneration",
    "bart": "BartForConditionalGeneration",
}
_OTHER_FORMATS = "Export it with --format ctranslate2 or fairseq."


def _family_by_layers(network: Network) -> str:
    """BART and mBART store their positions as a table, and so can take any kind."""
    if network.embedding_norm:
        return "mbart" if network.norm == "pre" else "bart"
    if (network.norm, network.positions) == ("pre", "sinusoidal"):
        return "m2m_100"
    if (network.norm, network.positions) == ("post", "marian"):
        return "marian"
    raise PbdmtError(
        f"it has {network.norm}-norm layers, {network.positions} positions and no embedding_norm, "
        f"which is none of Marian, M2M100, mBART and BART. {_OTHER_FORMATS}"
    )


def family_of(model: Model) -> str:
    """Return the `model_type` that computes what this network does, or say why there is none."""
    network = model.config.network
    family = _family_by_layers(network)
    is_marian = family == "marian"
    if network.fixed_start != is_marian or (is_marian and model.config.language_tags):
        raise PbdmtError(
            "only Marian's layers go with fixed_start, and they take no language tags."
        )
    if network.output_bias and family == "m2m_100":
        raise PbdmtError("it has M2M100's layers and an output_bias, which M2M100 lacks.")
    if model.source.hash != model.target.hash and not is_marian:
        raise PbdmtError(
            f"it has a vocabulary for each side, and {CLASSES[family]} has one. {_OTHER_FORMATS}"
        )
    return family


class _Export:
    def __init__(self, model: Model, direction: str) -> None:
        self.model = model
        self.network = model.config.network
        self.family = family_of(model)
        self.is_marian = self.family == "marian"
        self.has_one_input_matrix = "shared" in model.translator.embeddings
        # But for Marian, transformers ties all three matrices or none.
        self.is_tied = self.network.tie_output and (self.has_one_input_matrix or self.is_marian)
        self.target_ids = {ours: new for new, ours in enumerate(self.order(model.target))}
        self.target_tag = None
        if model.config.language_tags:
            self.target_tag = model.tag(model.target, sides(direction)[1])

    def order(self, vocabulary: Vocabulary) -> list[int]:
        """Return our id of each row of an exported matrix."""
        return marian_order(vocabulary) if self.is_marian else list(range(len(vocabulary)))

    def _embeddings(self) -> dict[str, Tensor]:
        translator = self.model.translator
        target_order = self.order(self.model.target)
        source = translator.matrix("source")[self.order(self.model.source)]
        target = translator.matrix("target")[target_order]
        if self.is_marian:
            target[self.target_ids[PAD]] = translator.start  # its decoder starts from padding

        tables = {}
        if self.has_one_input_matrix or not self.is_marian:
            tables["model.shared.weight"] = target.clone()
        if not self.is_tied or not self.has_one_input_matrix:
            tables["model.encoder.embed_tokens.weight"] = source
            tables["model.decoder.embed_tokens.weight"] = target
        if not self.is_tied:
            tables["lm_head.weight"] = translator.matrix("output")[target_order]
        if self.network.output_bias:
            tables["final_logits_bias"] = translator.embeddings["bias"][target_order].T
        elif self.family != "m2m_100":
            tables["final_logits_bias"] = target.new_zeros(1, len(target))
        return tables

    def weights(self) -> dict[str, Tensor]:
        weights = self._embeddings()
        translator = self.model.translator
        for stack, module in zip(STACKS, (translator.encoder, translator.decoder), strict=True):
            parameters = module.state_dict(prefix=f"{stack}.")
            if self.network.embedding_norm:
                parameters[f"{stack}.positions"] = F.pad(
                    module.positions, (0, 0, POSITION_OFFSET, 0)
                )
            for name, weight in parameters.items():
                names = fairseq_names(name)
                for part_name, part in zip(names, weight.chunk(len(names)), strict=True):
                    weights[f"model.{part_name}"] = part.clone()
        return weights

    def special_ids(self) -> dict[str, int]:
        start = self.target_ids[PAD if self.is_marian else EOS]
        if self.target_tag is not None and self.network.tags == "last":
            start = self.target_tag
        return {
            "bos_token_id": self.target_ids[BOS],
            "pad_token_id": self.target_ids[PAD],
            "eos_token_id": self.target_ids[EOS],
            "decoder_start_token_id": start,
        }

    def config(self) -> dict[str, Any]:
        network = self.network
        config: dict[str, Any] = {
            "model_type": self.family,
            "architectures": [CLASSES[self.family]],
            "is_encoder_decoder": True,
            "dtype": "float32",
            "vocab_size": len(self.model.source),
            "d_model": network.width,
            "max_position_embeddings": network.max_positions,
            "activation_function": network.activation,
            "scale_embedding": network.scale_embedding,
            "tie_word_embeddings": self.is_tied,
            "dropout": network.dropout,
            "attention_dropout": network.attention_dropout,
            "activation_dropout": network.activation_dropout,
            **self.special_ids(),
            # Only CTranslate2's converter reads these two.
            "normalize_before": network.norm == "pre",
            "normalize_embedding": network.embedding_norm,
        }
        for stack, layers in network.layers.items():
            if stack in STACKS:
                config[f"{stack}_layers"] = layers
                config[f"{stack}_ffn_dim"] = network.feed_forward
                config[f"{stack}_attention_heads"] = network.heads
                config[f"{stack}_layerdrop"] = 0.0
        if self.is_marian:
            config["decoder_vocab_size"] = len(self.model.target)
            config["share_encoder_decoder_embeddings"] = self.has_one_input_matrix
        elif network.tags != "last":
            # Without a class here, CTranslate2's converter would start an mBART from its tag.
            config["tokenizer_class"] = "PreTrainedTokenizerFast"
        return config

    def generation(self) -> dict[str, Any]:
        """Return the settings that make `generate` search by the rules of `decoding/beam.py`."""
        banned = self.model.target.reserved + self.model.target.markers
        settings = {
            **self.special_ids(),
            "num_beams": self.model.decoding.beam,
            "length_penalty": self.model.decoding.length_penalty,
            "early_stopping": True,
            "bad_words_ids": [[self.target_ids[token]] for token in banned],
            "min_length": 2,  # these lengths count the decoder's first input
            "max_length": self.network.max_positions,
            "forced_eos_token_id": self.target_ids[EOS],
        }
        if self.target_tag is not None and self.network.tags != "last":
            settings |= {"forced_bos_token_id": self.target_tag, "min_length": 3}
        return settings


def export_transformers(model: Model, direction: str, folder: Path) -> None:
    """Write a folder whose tokenizer and `generate` are set up for this direction."""
    export = _Export(model, direction)
    if export.is_marian:
        write_marian_tokenizer(model, direction, folder)
    else:
        write_plain_tokenizer(model, direction, folder)
    write_plain_json(folder / "config.json", export.config())
    write_plain_json(folder / "generation_config.json", export.generation())
    save_tensors(export.weights(), folder / "model.safetensors", {"format": "pt"})
