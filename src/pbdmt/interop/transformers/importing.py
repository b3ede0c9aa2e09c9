"""Reading a Marian, M2M100 (NLLB), mBART or BART model into our own network.

transformers opens the files. It names the layers' weights as fairseq does.
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pbdmt.corpus.fetch.hub import origin_of
from pbdmt.corpus.subwords.origin import Origin
from pbdmt.corpus.subwords.public_segmenters import SentencePiecePair
from pbdmt.corpus.subwords.segmenters import Segmenter, SentencePiece
from pbdmt.corpus.subwords.vocabulary import BOS, EOS, SPECIALS, Vocabulary
from pbdmt.errors import PbdmtError
from pbdmt.files.locations import Inputs
from pbdmt.interop.fairseq.names import POSITION_OFFSET, fairseq_names
from pbdmt.interop.transformers.loading import load_config, load_network, load_tokenizer
from pbdmt.interop.transformers.public_languages import PublicLanguages
from pbdmt.interop.transformers.public_vocabulary import PublicTokens, described_segmenter
from pbdmt.networks.stored import Model, ModelConfig
from pbdmt.study.base import sides
from pbdmt.study.public_networks import PublicNetwork, public_network
from pbdmt.study.specs.public_models import ImportedModelSpec

NEVER = -100.0
"""The output bias of a token that we have and the model lacks, so that it takes no probability."""


class _Side(NamedTuple):
    vocabulary: Vocabulary
    tokens: PublicTokens

    def table(self, public: Tensor, missing: float = 0.0) -> Tensor:
        """Put the rows of a public table in our order. Marian lacks one, that of `<s>`."""
        table = public[self.tokens.rows_of(self.vocabulary)]
        for number, token in enumerate(SPECIALS):
            if token not in self.tokens.rows:
                table[number] = missing
        return table


class PublicTranslator:
    """A public model's folder. Its weights, which take long to read, are read last."""

    def __init__(self, folder: Path, origin: Origin) -> None:
        self.folder = folder
        self.origin = origin
        self.outline: PublicNetwork = public_network(folder)
        self.config = load_config(folder)
        self.tokenizer = load_tokenizer(folder)
        self.languages = PublicLanguages(self.tokenizer)
        self._check_special_tokens()

    @property
    def is_multilingual(self) -> bool:
        return self.outline.language_tags and self.outline.network.tags != "start_mark"

    def _check_special_tokens(self) -> None:
        """The tokenizer must put around a sentence just what our batches will."""
        around = self.tokenizer.convert_ids_to_tokens(self.tokenizer("")["input_ids"])
        shown = ["TAG" if token in self.languages.tags.values() else token for token in around]
        patterns = {
            "first": ["TAG", SPECIALS[EOS]],
            "last": [SPECIALS[EOS], "TAG"],
            "start_mark": [SPECIALS[BOS], SPECIALS[EOS]],
        }
        expected = [SPECIALS[EOS]]
        if self.outline.language_tags:
            expected = patterns[self.outline.network.tags]
        if shown != expected:
            raise PbdmtError(
                f"its tokenizer adds {around} to a sentence, and a {self.outline.family} model "
                f"should have {expected}."
            )

    def _segmenter(self, directions: Sequence[str]) -> Segmenter:
        tokenizer = self.tokenizer
        if hasattr(tokenizer, "spm_source"):  # Marian's
            (direction,) = directions
            _, target = sides(direction)
            return SentencePiecePair(
                source=SentencePiece(tokenizer.spm_source.serialized_model_proto()),
                target=SentencePiece(tokenizer.spm_target.serialized_model_proto()),
                target_language=target,
                request=self.languages.request_for(target),
            )
        if hasattr(tokenizer, "sp_model"):  # M2M100's
            return SentencePiece(tokenizer.sp_model.serialized_model_proto())
        return described_segmenter(tokenizer)

    def _sides(self, directions: Sequence[str]) -> tuple[_Side, _Side]:
        tokenizer = self.tokenizer
        segmenter = self._segmenter(directions)
        chosen = [language for direction in directions for language in sides(direction)]
        tags = self.languages.our_tags(chosen)

        def side(ids: dict[str, int], size: int) -> _Side:
            tokens = PublicTokens.of(tokenizer, ids, tags, size)
            return _Side(Vocabulary(tokens.in_our_order, segmenter, self.origin), tokens)

        # M2M100's tokenizer keeps its tags apart from its other tokens.
        ids = tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})
        source = side(ids, self.config.vocab_size)
        if self.outline.has_joint_vocabulary:
            return source, source
        return source, side(tokenizer.target_encoder, self.config.decoder_vocab_size)

    def _embeddings(
        self, public: Any, model: Model, source: _Side, target: _Side
    ) -> dict[str, Tensor]:
        """Return the embedding matrices, by the names that they have in our network."""
        by_role = {
            "source": source.table(public.model.encoder.embed_tokens.weight),
            "target": target.table(public.model.decoder.embed_tokens.weight),
            "output": target.table(public.lm_head.weight),
        }
        tables: dict[str, Tensor] = {}
        for role, table in by_role.items():
            name = f"embeddings.{model.translator.matrix_name(role)}"
            if not tables.setdefault(name, table).equal(table):
                raise PbdmtError(
                    "its embeddings differ, though its config.json says they are tied. Import a "
                    'copy whose config.json has "tie_word_embeddings": false.'
                )
        if model.config.network.output_bias:
            tables["embeddings.bias"] = target.table(public.final_logits_bias.T, missing=NEVER)
        if model.config.network.fixed_start:
            start = public.config.decoder_start_token_id
            tables["start"] = public.model.decoder.embed_tokens.weight[start]
        return tables

    @torch.no_grad()
    def model(self, directions: Sequence[str], new_languages: Collection[str] = ()) -> Model:
        """Import it. A direction with a new language is left to finetuning."""
        source, target = self._sides(directions)
        public = load_network(self.folder, "AutoModelForSeq2SeqLM")
        network = self.outline.network
        if hasattr(public, "final_logits_bias") and public.final_logits_bias.any():
            network = network.with_changes(output_bias=True)
        languages = {language for direction in directions for language in sides(direction)}
        known = [one for one in directions if set(sides(one)).isdisjoint(new_languages)]
        config = ModelConfig(
            network=network,
            languages=tuple(sorted(languages.difference(new_languages))),
            directions=tuple(sorted(known)),
            decodes_by="beam",
            language_tags=self.outline.language_tags,
        )
        model = Model.new(config, source.vocabulary, target.vocabulary)

        weights = self._embeddings(public, model, source, target)
        public_weights = public.model.state_dict()
        for name in model.network.state_dict().keys() - weights.keys():
            weight = torch.cat([public_weights[part] for part in fairseq_names(name)])
            weights[name] = weight[POSITION_OFFSET:] if name.endswith(".positions") else weight
        if not all(weight.isfinite().all() for weight in weights.values()):
            raise PbdmtError("it has weights that are not finite.")
        model.network.load_state_dict(weights)
        model.network.eval()
        return model


def import_public_model(spec: ImportedModelSpec, inputs: Inputs, out: Path) -> None:
    translator = PublicTranslator(inputs[spec.files], origin_of(inputs[spec.files]))
    for direction in spec.directions:
        for side, language in zip(("source", "target"), sides(direction), strict=True):
            if language not in spec.new_languages:
                remedy = "To finetune it all the same, list that under new_languages."
                translator.languages.require(language, side, remedy)
    model = translator.model(spec.directions, spec.new_languages)
    if model.config.network != spec.network:
        raise PbdmtError(
            "its network is not the one that its config.json gave for planning. Import it with "
            "`pbdmt import`, and name that folder in the study."
        )
    model.save(out)
