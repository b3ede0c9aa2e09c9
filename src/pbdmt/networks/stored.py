"""A model with its vocabularies, and the folder that stores it."""

import errno
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from pbdmt.corpus.subwords.vocabulary import BOS, MASK, Vocabulary
from pbdmt.errors import PbdmtError, at
from pbdmt.files.checksums import sha256
from pbdmt.files.locations import DECODING
from pbdmt.files.versioned import model_config, read_json, write_json
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.masked_lm import Bert, MaskedLM
from pbdmt.networks.packing import Packed
from pbdmt.study.base import Direction, Language, Settings
from pbdmt.study.model_settings import AsScored, Decoding, Network

Search = Literal["beam", "mask_predict", "ctc"]
SEARCHES: dict[str, Search] = {"shifted": "beam", "masked": "mask_predict", "upsampled": "ctc"}
"""The search that goes with each value of `network.decoder_input`."""
WEIGHTS_FILE = "model.safetensors"
CONFIG_FILE = "config.json"


class ModelConfig(Settings):
    """The content of `config.json`, less the vocabularies' hashes."""

    network: Network
    languages: tuple[Language, ...]
    directions: tuple[Direction, ...]
    decodes_by: Search | None
    """A language model does not decode."""
    language_tags: bool = False
    """Every sentence has its language's tag, and decoding forces the target's."""
    length_penalty: float = 1.0
    """What it decodes with, unless `AsScored` or the caller says otherwise."""


def save_tensors(
    tensors: Mapping[str, Tensor], path: Path, metadata: dict[str, str] | None = None
) -> None:
    """Write a safetensors file, with the errors and the permissions of any other file."""
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    try:
        save_file(on_cpu, path, metadata)
    except SafetensorError as error:
        # safetensors hides the system's error, a full disk for one, in its message.
        match = re.search(r"os error (\d+)", str(error))
        code = int(match[1]) if match else errno.EIO
        raise OSError(code, os.strerror(code), str(path)) from error
    # safetensors makes the file private, whatever the umask. Give it the folder's rights instead.
    path.chmod(path.parent.stat().st_mode & 0o666)


def _damaged(path: Path, cause: object) -> PbdmtError:
    return PbdmtError(f"{path} is damaged ({cause}). Copy the model again.")


def _require_checksums(folder: Path, checksums: Mapping[str, str]) -> None:
    for name, checksum in checksums.items():
        path = folder / name
        if not path.is_file() or sha256(path) != checksum:
            raise _damaged(path, f"its checksum is not the one in {CONFIG_FILE}")


def _load_weights(network: nn.Module, path: Path) -> None:
    try:
        network.load_state_dict(load_file(path))
    except (SafetensorError, RuntimeError, FileNotFoundError) as error:
        raise _damaged(path, error) from None
    if not all(weight.isfinite().all() for weight in network.parameters()):
        raise _damaged(path, "it has weights that are not finite")


@dataclass(frozen=True)
class Model:
    """A network with all that is needed to use it. A language model's vocabularies are one."""

    config: ModelConfig
    source: Vocabulary
    target: Vocabulary
    network: EncoderDecoder | MaskedLM | Bert
    as_scored: AsScored | None = None

    @classmethod
    def new(cls, config: ModelConfig, source: Vocabulary, target: Vocabulary) -> "Model":
        """Make a model with random weights."""
        settings = config.network
        network: EncoderDecoder | MaskedLM | Bert
        if config.decodes_by is not None:
            is_shared = settings.share_embeddings and source.hash == target.hash
            network = EncoderDecoder(settings, len(source), None if is_shared else len(target))
        elif settings.self_distilling:
            network = MaskedLM(settings, len(source), len(config.languages), source.special(MASK))
        else:
            network = Bert(settings, len(source), len(config.languages))
        return cls(config, source, target, network)

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @property
    def decoding(self) -> Decoding:
        """How it translates, unless it is told otherwise."""
        if self.as_scored:
            return self.as_scored.decoding
        return Decoding(length_penalty=self.config.length_penalty)

    @property
    def usual_direction(self) -> str | None:
        """The direction that it was scored in, if it records one."""
        return self.as_scored.direction if self.as_scored else None

    @property
    def translator(self) -> EncoderDecoder:
        """The network, for code that is only ever given a translation model."""
        assert isinstance(self.network, EncoderDecoder)
        return self.network

    def tag(self, vocabulary: Vocabulary, language: str) -> int:
        """Return the token that marks a sentence of this language, in a model with tags."""
        return BOS if self.config.network.tags == "start_mark" else vocabulary.tag(language)

    def words(self, sentences: Packed) -> Tensor:
        """Return a mask [N] on the CPU of the tokens that are neither a tag nor an end mark."""
        layout = sentences.layout.on_host
        first_word = 1 if self.config.language_tags else 0
        end_mark = layout.lengths[layout.sentences] - 1
        if self.config.language_tags and self.config.network.tags == "last":
            return layout.positions < end_mark - 1
        return (first_word <= layout.positions) & (layout.positions < end_mark)

    def with_unscaled_positions(self) -> "Model":
        """Return a translator of the same logits whose `position_scale` k is 1, as others' is.

        A norm ignores its input's scale, so all else that is added to the states shrinks by k too.
        """
        k = self.config.network.position_scale
        if k == 1:
            return self
        weights = self.network.state_dict()
        for name, weight in weights.items():
            is_embedding = name.startswith("embeddings.") and name != "embeddings.bias"
            ends_a_block = re.search(r"(attention\.out|feed_forward\.down|adapter\.up)\.", name)
            if is_embedding or ends_a_block:
                weights[name] = weight / k
            elif name.startswith("decoder.output_norm."):  # the logits are H E', so H must grow
                weights[name] = weight * k
        config = self.config.with_changes({"network": {"position_scale": 1}})
        network = Model.new(config, self.source, self.target).network.eval()
        network.load_state_dict(weights)
        return replace(self, config=config, network=network)

    def save(self, folder: Path) -> None:
        hashes = {"source": self.source.hash, "target": self.target.hash}
        for vocabulary in (self.source, self.target):
            vocabulary.save(folder / f"vocabulary-{vocabulary.hash}")
        save_tensors(self.network.state_dict(), folder / WEIGHTS_FILE)
        binary_files = [folder / WEIGHTS_FILE, *sorted(folder.glob("vocabulary-*/*.model"))]
        checksums = {path.relative_to(folder).as_posix(): sha256(path) for path in binary_files}
        content = {**self.config.model_dump(), "vocabularies": hashes, "sha256": checksums}
        write_json(folder / CONFIG_FILE, content)

    @classmethod
    def load(cls, folder: Path, device: torch.device | None = None) -> "Model":
        """Open a stored model, in evaluation mode. A damaged one is refused."""
        content = model_config(folder)
        _require_checksums(folder, content.pop("sha256", {}))  # the first release kept none
        vocabularies = {}
        for side, expected_hash in content.pop("vocabularies").items():
            vocabularies[side] = Vocabulary.load(folder / f"vocabulary-{expected_hash}")
            vocabularies[side].require(expected_hash, folder / CONFIG_FILE)
        # Drawing the first weights must not move the caller's random state.
        with at(folder / CONFIG_FILE), torch.random.fork_rng(devices=[]):
            model = cls.new(ModelConfig.parse(content), **vocabularies)
        _load_weights(model.network, folder / WEIGHTS_FILE)
        model.network.to(device).eval()
        if (folder / DECODING).exists():
            with at(folder / DECODING):
                return replace(model, as_scored=AsScored.parse(read_json(folder / DECODING)))
        return model
