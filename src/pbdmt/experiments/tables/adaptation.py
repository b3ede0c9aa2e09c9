"""A model from anywhere, finetuned on the study's corpus, against training from scratch.

Direct      the study's Transformer, from random weights
Parent      the stored model as it is, if it already translates this direction
Finetuned   the stored model trained on, with its vocabulary grown to suit the corpus
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pbdmt.errors import at
from pbdmt.experiments.data.bilingual import Bitext, bitext
from pbdmt.experiments.data.corpora import raw_text
from pbdmt.experiments.data.training_text import token_store
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.rows import row_by_directions
from pbdmt.experiments.systems.bilingual import bilingual_row, transformer
from pbdmt.experiments.systems.finetuned import DIRECT
from pbdmt.experiments.systems.stored import outside_model, stored_vocabulary_size
from pbdmt.study.base import (
    Ref,
    sides,
)
from pbdmt.study.recipes import Network
from pbdmt.study.specs.models import Dataset, ModelSpec, Transfer
from pbdmt.study.specs.outside_models import OutsideModelSpec
from pbdmt.study.specs.vocabularies import GrownVocabularySpec
from pbdmt.study.table_settings import BilingualTable, Changes
from pbdmt.study.tables import Claim, Table

PARENT = "Parent"
FINETUNED = "Finetuned"
PARENT_NAME = Ref("parent")


class AdaptationTable(BilingualTable):
    """A stored model, finetuned on one direction. Either language may be new to it."""

    model: str
    """Its folder, from the study file: one of ours, or one that `pbdmt import` made."""
    finetuning: Changes = Changes()
    """How finetuning differs from the parent's network and the study's `translator.training`."""


def _grown_vocabularies(
    specs: Specs, data: Bitext, parent: OutsideModelSpec, folder: Path
) -> list[Ref]:
    """Grow the parent's source and target vocabulary. A joint vocabulary stays joint."""

    def grown(
        label: str,
        side: Literal["source", "target"],
        languages: Sequence[str],
        known: Sequence[str],
    ) -> Ref:
        new_languages = tuple(language for language in languages if language not in known)
        most_new_entries = specs.study.vocabulary.size
        expected_size = stored_vocabulary_size(folder, parent.vocabularies[side])
        if new_languages:
            expected_size += most_new_entries // 2
        spec = GrownVocabularySpec(
            model=PARENT_NAME,
            side=side,
            text=data.text,
            languages=tuple(sorted(languages)),
            new_languages=new_languages,
            entries=most_new_entries,
            size=expected_size,
        )
        return specs.add(f"parent.{label}.vocabulary", spec)

    source, target = sides(data.direction)
    if parent.vocabularies["source"] == parent.vocabularies["target"]:
        joint = grown("joint", "source", sorted([source, target]), parent.languages)
        return [joint, joint]
    known_sources = [sides(direction)[0] for direction in parent.directions]
    known_targets = [sides(direction)[1] for direction in parent.directions]
    return [
        grown("source", "source", [source], known_sources),
        grown("target", "target", [target], known_targets),
    ]


def _autoregressive(network: Network) -> Network:
    """Whatever the parent's decoder was, the child's writes one token after another."""
    layers = {stack: depth for stack, depth in network.layers.items() if stack != "masked_decoder"}
    return network.with_changes(layers=layers, decoder_input="shifted", encoder_head=False)


def _finetuned(
    specs: Specs, settings: AdaptationTable, data: Bitext, parent: OutsideModelSpec, folder: Path
) -> ModelSpec:
    languages = sides(data.direction)
    source_vocabulary, target_vocabulary = _grown_vocabularies(specs, data, parent, folder)
    by_language = dict(zip(languages, (source_vocabulary, target_vocabulary), strict=True))

    def encoded(text: Ref) -> Dataset:
        tokens = token_store(specs, text, by_language, tagged=parent.language_tags)
        return Dataset(tokens=tokens, languages=languages)

    parts = ["*"]
    if parent.network.decoder_input == "upsampled" and parent.network.positions == "learned":
        parts.append("!decoder.positions")  # they are of a CTC decoder's slots, not of tokens
    # A grown vocabulary starts with the parent's entries, so their embeddings match by rank.
    start = Transfer(model=specs.add(PARENT_NAME, parent), parts=tuple(parts), rows="rank")
    dev = raw_text(specs, settings.dev, languages)
    model = transformer(specs.study, data).with_changes(
        network=_autoregressive(parent.network),
        vocabularies={"source": source_vocabulary, "target": target_vocabulary},
        language_tags=parent.language_tags,
        data=(encoded(data.text),),
        dev=(encoded(dev).with_changes(text=dev),),
        initialise=(start,),
    )
    with at("finetuning"):
        return model.with_changes(settings.finetuning)


def build(specs: Specs, settings: AdaptationTable, name: str) -> Table:
    data = bitext(specs, settings, name)
    folder = specs.folder / Path(settings.model).expanduser()
    parent = outside_model(specs, folder)
    finetuned = _finetuned(specs, settings, data, parent, folder)
    rivals = [bilingual_row(specs, data, DIRECT, "from-scratch", transformer(specs.study, data))]
    if settings.direction in parent.directions:
        rivals.append(row_by_directions(PARENT, {settings.direction: PARENT_NAME}))
    return Table(
        name=name,
        title="Finetuning a model on this corpus",
        caption=(
            "The parent's own training is in no row's compute, and its text may overlap the test "
            "sets."
        ),
        remarks={"Direct starts from random weights.": (DIRECT,)},
        columns=data.columns,
        overlap=data.overlap,
        rows=(*rivals, bilingual_row(specs, data, FINETUNED, "finetuned", finetuned)),
        claims=tuple(
            Claim(text=f"Finetuning beats {rival.system}", better=FINETUNED, worse=rival.system)
            for rival in rivals
        ),
    )


TABLE = TableDeclaration(
    summary="A model from anywhere, finetuned on your corpus, beside one from scratch.",
    settings=AdaptationTable,
    build=build,
    place=200,
)
