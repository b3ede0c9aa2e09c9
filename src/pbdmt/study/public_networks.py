"""A public translation model's network, from its JSON files alone, so that planning can know it."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from pbdmt.errors import PbdmtError
from pbdmt.files.public_files import read_config, read_description
from pbdmt.study.model_settings import Network

FAMILIES: dict[str, dict[str, Any]] = {
    "marian": {"norm": "post", "positions": "marian", "fixed_start": True, "output_bias": True},
    "m2m_100": {"norm": "pre", "positions": "sinusoidal"},
    "mbart": {"norm": "pre", "positions": "learned", "embedding_norm": True},
    "bart": {"norm": "post", "positions": "learned", "embedding_norm": True},
}
"""What all the models of each `model_type` have in common. NLLB's type is `m2m_100`."""
ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "swish": "swish", "silu": "swish"}
PLAIN_TOKENIZERS = ("PreTrainedTokenizerFast", "TokenizersBackend")
"""These classes have no rules of their own, and do just what `tokenizer.json` says."""

Tags = Literal["first", "last", "start_mark"]


class PublicNetwork(NamedTuple):
    family: str
    network: Network
    language_tags: bool
    has_joint_vocabulary: bool
    entries: int
    """The size of its vocabulary, or of the source's."""


def _tags_in_template(folder: Path) -> Tags | None:
    """Read where a plain tokenizer's pattern, such as `<lang:en> $A </s>`, has a tag."""
    processor = read_description(folder, "tokenizer.json").get("post_processor") or {}
    if processor.get("type") == "RobertaProcessing":
        return "start_mark"
    pattern = [part.get("SpecialToken", {}).get("id") for part in processor.get("single", ())]
    if len(pattern) < 3:
        return None
    if pattern[0] is None:
        return "last"
    return "start_mark" if pattern[0] == "<s>" else "first"


def _tags(folder: Path, family: str, tokenizer_class: str | None) -> Tags | None:
    if tokenizer_class in PLAIN_TOKENIZERS:
        return _tags_in_template(folder)
    if family == "marian":
        return None
    if family == "bart":
        return "start_mark"
    is_first_mbart = family == "mbart" and tokenizer_class in (
        None,
        "MBartTokenizer",
        "MBartTokenizerFast",
    )
    return "last" if is_first_mbart else "first"


def _stated(config: dict[str, Any], key: str) -> Any:
    if key not in config:
        raise PbdmtError(f"its config.json lacks {key}.")
    return config[key]


def _of_both_stacks(config: dict[str, Any], key: str) -> Any:
    encoder = _stated(config, f"encoder_{key}")
    if encoder != _stated(config, f"decoder_{key}"):
        raise PbdmtError(f"its encoder and decoder differ in {key}, and ours cannot.")
    return encoder


def public_network(folder: Path) -> PublicNetwork:
    """Describe the model in this folder, or say why our network cannot hold it."""
    config = read_config(folder)
    family = config["model_type"]
    if family not in FAMILIES:
        remedy = "A masked LM can only teach: see `pbdmt init --teacher`."
        if config.get("is_encoder_decoder"):
            remedy = "Translate with it elsewhere, and give its output to a row as `files`."
        raise PbdmtError(
            f"its architecture is {family}. pbdmt imports Marian (OPUS-MT), M2M100 (NLLB), mBART "
            f"and BART. {remedy}"
        )
    # The defaults here are those of transformers.
    is_m2m = family == "m2m_100"
    activation = config.get("activation_function", "relu" if is_m2m else "gelu")
    if activation not in ACTIVATIONS:
        raise PbdmtError(f"its activation, {activation}, is none of {', '.join(ACTIVATIONS)}.")
    is_tied = config.get("tie_word_embeddings", True)
    tokenizer = read_description(folder, "tokenizer_config.json")
    tags = _tags(folder, family, tokenizer.get("tokenizer_class") or config.get("tokenizer_class"))
    settings = {
        "layers": {stack: _stated(config, f"{stack}_layers") for stack in ("encoder", "decoder")},
        "width": _stated(config, "d_model"),
        "feed_forward": _of_both_stacks(config, "ffn_dim"),
        "heads": _of_both_stacks(config, "attention_heads"),
        "max_positions": config.get("max_position_embeddings", 1024),
        "activation": ACTIVATIONS[activation],
        "scale_embedding": config.get("scale_embedding", is_m2m),
        "share_embeddings": is_tied and config.get("share_encoder_decoder_embeddings", True),
        "tie_output": is_tied,
        "dropout": config.get("dropout", 0.1),
        "attention_dropout": config.get("attention_dropout", 0.0),
        "activation_dropout": config.get("activation_dropout", 0.0),
        "tags": tags or "first",
    }
    return PublicNetwork(
        family=family,
        network=Network.parse(settings | FAMILIES[family]),
        language_tags=tags is not None,
        has_joint_vocabulary=not tokenizer.get("separate_vocabs"),
        entries=_stated(config, "vocab_size"),
    )
