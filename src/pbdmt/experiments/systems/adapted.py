"""A parent from outside the study, and a child with that parent's network and vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pbdmt.corpus.fetch.hub import described
from pbdmt.errors import PbdmtError, at
from pbdmt.experiments.data.bilingual import Bitext
from pbdmt.experiments.data.files import local_file
from pbdmt.experiments.data.training_text import token_store
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.bilingual import transformer
from pbdmt.experiments.systems.public import TRIMMED_TO_OWN_SIZE, public_files
from pbdmt.files.locations import LEARNED
from pbdmt.files.versioned import model_config, read_json
from pbdmt.study.base import Ref, sides
from pbdmt.study.model_settings import Network
from pbdmt.study.public_networks import public_network
from pbdmt.study.settings.public_names import is_public, locate
from pbdmt.study.specs.models import Dataset, ModelSpec, Transfer
from pbdmt.study.specs.outside_models import OutsideModelSpec
from pbdmt.study.specs.public_models import ImportedModelSpec
from pbdmt.study.specs.vocabularies import GrownVocabularySpec
from pbdmt.study.table_settings import Adaptation

Side = Literal["source", "target"]

PARENT = "Parent"
FINETUNED = "Finetuned"
PARENT_NAME = "parent"


@dataclass(frozen=True)
class OutsideParent:
    """What planning knows of a parent, for a child of one direction."""

    name: Ref
    network: Network
    language_tags: bool
    has_joint_vocabulary: bool
    entries: dict[Side, int]
    new_languages: frozenset[str]
    """The child's languages that the parent's vocabulary was not made for."""
    translates: bool
    """Whether it has the child's direction already."""
    is_public: bool = False


def _cuts_sides_apart(network: Network) -> bool:
    """Marian has a SentencePiece model for each side, even where they share one vocabulary."""
    return network.positions == "marian"


def stored_parent(specs: Specs, name: str, folder: Path, direction: str) -> OutsideParent:
    """Add one of our models, or one that `pbdmt import` made."""
    spec = outside_model(specs, folder)
    source, target = sides(direction)
    is_joint = spec.vocabularies["source"] == spec.vocabularies["target"]
    if is_joint and not _cuts_sides_apart(spec.network):
        new_languages = {source, target} - set(spec.languages)
    else:
        new_languages = {source} - {sides(known)[0] for known in spec.directions}
        new_languages |= {target} - {sides(known)[1] for known in spec.directions}
    return OutsideParent(
        name=specs.add(name, spec),
        network=spec.network,
        language_tags=spec.language_tags,
        has_joint_vocabulary=is_joint,
        entries={
            side: stored_vocabulary_size(folder, hash) for side, hash in spec.vocabularies.items()
        },
        new_languages=frozenset(new_languages),
        translates=direction in spec.directions,
    )


def public_parent(
    specs: Specs,
    name: str,
    written: str,
    directions: Sequence[str],
    new_languages: Sequence[str] = (),
) -> OutsideParent:
    """Add the import of a model on the hub, or of a folder in the hub's format."""
    folder = described(locate(written, specs.folder))
    with at(written):
        outline = public_network(folder)
    spec = ImportedModelSpec(
        files=public_files(specs, written),
        network=outline.network,
        has_joint_vocabulary=outline.has_joint_vocabulary,
        directions=tuple(directions),
        new_languages=tuple(sorted(new_languages)),
    )
    return OutsideParent(
        name=specs.add(name, spec),
        network=outline.network,
        language_tags=outline.language_tags,
        has_joint_vocabulary=outline.has_joint_vocabulary,
        entries={"source": outline.entries, "target": outline.entries},
        new_languages=frozenset(new_languages),
        translates=bool(directions) and not new_languages,
        is_public=True,
    )


def _vocabularies(
    specs: Specs, parent: OutsideParent, label: str, text: Ref, languages: Sequence[str], trim: bool
) -> tuple[Ref, Ref]:
    """Fit the parent's source and target vocabulary to a text. A joint vocabulary stays joint."""
    source, target = languages

    def fitted(role: str, side: Side, own_languages: Sequence[str]) -> Ref:
        new_languages = tuple(code for code in own_languages if code in parent.new_languages)
        most_new_entries = specs.study.vocabulary.size
        expected_size = parent.entries[side]
        if trim:
            expected_size = min(expected_size, TRIMMED_TO_OWN_SIZE * most_new_entries)
        if new_languages:
            expected_size += most_new_entries // 2
        spec = GrownVocabularySpec(
            model=parent.name,
            side=side,
            text=text,
            languages=tuple(own_languages),
            new_languages=new_languages,
            entries=most_new_entries,
            size=expected_size,
            trim=trim,
            target=target if _cuts_sides_apart(parent.network) else None,
        )
        return specs.add(f"{label}.{role}.vocabulary", spec)

    if parent.has_joint_vocabulary:
        joint = fitted("joint", "source", sorted(languages))
        return joint, joint
    return fitted("source", "source", [source]), fitted("target", "target", [target])


def _autoregressive(network: Network) -> Network:
    """Whatever the parent's decoder was, the child's writes one token after another."""
    layers = {stack: depth for stack, depth in network.layers.items() if stack != "masked_decoder"}
    return network.with_changes(layers=layers, decoder_input="shifted", encoder_head=False)


def adapted_child(
    specs: Specs, parent: OutsideParent, model: ModelSpec, text: Ref, *, label: str, trim: bool
) -> ModelSpec:
    """Give a bilingual model the parent's network, weights and pieces. It trains on `text`.

    `label` starts the names of its vocabularies.
    """
    (dev,) = model.dev
    assert dev.text
    source_vocabulary, target_vocabulary = _vocabularies(
        specs, parent, label, text, dev.languages, trim
    )
    by_language = dict(zip(dev.languages, (source_vocabulary, target_vocabulary), strict=True))

    def encoded(text: Ref) -> Dataset:
        tokens = token_store(specs, text, by_language, tagged=parent.language_tags)
        return Dataset(tokens=tokens, languages=dev.languages)

    parts = ["*"]
    if parent.network.decoder_input == "upsampled" and parent.network.positions == "learned":
        parts.append("!decoder.positions")  # they are of a CTC decoder's slots, not of tokens
    # A vocabulary that only grew starts with the parent's entries, so their rows match by rank.
    rows: Literal["pieces", "rank"] = "pieces" if trim or parent.is_public else "rank"
    return model.with_changes(
        network=_autoregressive(parent.network),
        vocabularies={"source": source_vocabulary, "target": target_vocabulary},
        language_tags=parent.language_tags,
        data=(encoded(text),),
        dev=(encoded(dev.text).with_changes(text=dev.text),),
        initialise=(Transfer(model=parent.name, parts=tuple(parts), rows=rows),),
    )


def _outside_parent(specs: Specs, settings: Adaptation, direction: str) -> OutsideParent:
    if not is_public(settings.model):
        folder = specs.folder / Path(settings.model).expanduser()
        return stored_parent(specs, PARENT_NAME, folder, direction)
    foreign = set(settings.new_languages) - set(sides(direction))
    if foreign:
        raise PbdmtError(f"new_languages has {min(foreign)}, which is not in {direction}.")
    return public_parent(specs, PARENT_NAME, settings.model, [direction], settings.new_languages)


def parent_and_finetuned(
    specs: Specs, settings: Adaptation, data: Bitext
) -> tuple[OutsideParent, ModelSpec]:
    """Add the model that a table names, and return it with its child on the table's pairs."""
    parent = _outside_parent(specs, settings, data.direction)
    trim = parent.is_public if settings.trim is None else settings.trim
    child = adapted_child(
        specs, parent, transformer(specs.study, data), data.text, label=PARENT_NAME, trim=trim
    )
    with at("finetuning"):
        return parent, child.with_changes(settings.finetuning)


def stored_config(folder: Path) -> dict[str, Any]:
    """Read the `config.json` of a model, which must be one that translates."""
    config = model_config(folder)
    if config["decodes_by"] is None:
        raise PbdmtError(
            f"{folder} is a language model. Finetuning needs an encoder and a decoder."
        )
    return config


def stored_vocabulary_size(folder: Path, vocabulary_hash: str) -> int:
    return len(read_json(folder / f"vocabulary-{vocabulary_hash}" / "vocabulary.json")["tokens"])


def outside_model(specs: Specs, folder: Path) -> OutsideModelSpec:
    """Make the spec that copies the model into the store, keyed by its files' checksums."""
    config = stored_config(folder)
    paths = [
        folder / "config.json",
        folder / "model.safetensors",
        *sorted(folder.glob("vocabulary-*/*")),
    ]
    files = {path.relative_to(folder).as_posix(): local_file(specs, path) for path in paths}
    fields = {key: config[key] for key in OutsideModelSpec.model_fields if key in config}
    if (folder / LEARNED).is_file():
        fields["learned"] = local_file(specs, folder / LEARNED)
    return OutsideModelSpec.parse({"language_tags": False, **fields, "files": files})
