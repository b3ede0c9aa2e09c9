"""A model with its vocabularies, and the folder that stores it."""

import errno
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from pbdmt.corpus.vocabulary import MASK, Vocabulary
from pbdmt.errors import PbdmtError, at
from pbdmt.files import model_config, sha256, write_json
from pbdmt.networks.bert import Bert
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.masked_lm import MaskedLM
from pbdmt.networks.packing import Packed
from pbdmt.study.base import Direction, Language, Settings
from pbdmt.study.recipes import Network

Search = Literal["beam", "mask_predict", "ctc"]
SEARCHES: dict[str, Search] = {"shifted": "beam", "masked": "mask_predict", "upsampled": "ctc"}
"""How each kind of decoder decodes."""


class ModelConfig(Settings):
    """The content of `config.json`, less the vocabularies' hashes."""

    network: Network
    languages: tuple[Language, ...]
    directions: tuple[Direction, ...]
    decodes_by: Search | None
    """A language model does not decode."""
    language_tags: bool = False
    """Every sentence starts with its language's tag, and decoding forces the target's."""


def save_tensors(
    tensors: Mapping[str, Tensor], path: Path, metadata: dict[str, str] | None = None
) -> None:
    try:
        save_file(
            {name: t.detach().cpu().contiguous() for name, t in tensors.items()}, path, metadata
        )
    except SafetensorError as error:
        # safetensors hides the system's error, a full disk for one, in its message.
        found = re.search(r"os error (\d+)", str(error))
        code = int(found[1]) if found else errno.EIO
        raise OSError(code, os.strerror(code), str(path)) from error
    path.chmod(path.parent.stat().st_mode & 0o666)  # it is written private, whatever the umask


def _damaged(path: Path, cause: object) -> PbdmtError:
    return PbdmtError(f"{path} is damaged ({cause}). Copy the model again.")


@dataclass(frozen=True)
class Model:
    config: ModelConfig
    source: Vocabulary
    target: Vocabulary
    network: EncoderDecoder | MaskedLM | Bert

    @classmethod
    def new(cls, config: ModelConfig, source: Vocabulary, target: Vocabulary) -> "Model":
        """A model with random weights."""
        network: EncoderDecoder | MaskedLM | Bert
        if config.decodes_by is None and not config.network.self_distilling:
            network = Bert(config.network, len(source), len(config.languages))
        elif config.decodes_by is None:
            network = MaskedLM(
                config.network, len(source), len(config.languages), source.special(MASK)
            )
        else:
            shared = config.network.share_embeddings and source.hash == target.hash
            network = EncoderDecoder(config.network, len(source), None if shared else len(target))
        return cls(config, source, target, network)

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @property
    def translator(self) -> EncoderDecoder:
        assert isinstance(self.network, EncoderDecoder)
        return self.network

    def words(self, sentences: Packed) -> Tensor:
        """Which tokens are text: all but each sentence's tag and end mark. On the CPU."""
        layout = sentences.layout.on_host
        before_end = layout.positions < layout.lengths[layout.sentences] - 1
        return before_end & (layout.positions >= self.config.language_tags)

    def save(self, folder: Path) -> None:
        hashes = {"source": self.source.hash, "target": self.target.hash}
        for vocabulary in (self.source, self.target):
            vocabulary.save(folder / f"vocabulary-{vocabulary.hash}")
        save_tensors(self.network.state_dict(), folder / "model.safetensors")
        binary = [folder / "model.safetensors", *sorted(folder.glob("vocabulary-*/*.model"))]
        checksums = {path.relative_to(folder).as_posix(): sha256(path) for path in binary}
        content = {**self.config.model_dump(), "vocabularies": hashes, "sha256": checksums}
        write_json(folder / "config.json", content)

    @classmethod
    def load(cls, folder: Path, device: torch.device | None = None) -> "Model":
        content = model_config(folder)
        for name, checksum in content.pop("sha256", {}).items():  # the first release kept none
            if not (folder / name).is_file() or sha256(folder / name) != checksum:
                raise _damaged(folder / name, "its checksum is not the one in config.json")
        vocabularies = {}
        for side, expected in content.pop("vocabularies").items():
            vocabularies[side] = Vocabulary.load(folder / f"vocabulary-{expected}")
            vocabularies[side].require(expected, folder / "config.json")
        with at(folder / "config.json"), torch.random.fork_rng(devices=[]):
            model = cls.new(ModelConfig.parse(content), **vocabularies)
        weights = folder / "model.safetensors"
        try:
            model.network.load_state_dict(load_file(weights))
        except (SafetensorError, RuntimeError, FileNotFoundError) as error:
            raise _damaged(weights, error) from None
        if not all(weight.isfinite().all() for weight in model.network.parameters()):
            raise _damaged(weights, "it has weights that are not finite")
        model.network.to(device).eval()
        return model
