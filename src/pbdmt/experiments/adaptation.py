"""A model from anywhere, finetuned on the study's corpus, against training from scratch."""

from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError
from pbdmt.experiments.data import Specs
from pbdmt.experiments.finetune import DIRECT
from pbdmt.experiments.multilingual import changed, having, separate_row
from pbdmt.experiments.systems import bilingual_row, transformer
from pbdmt.files import model_config, read_json
from pbdmt.study.base import Ref, sides
from pbdmt.study.specs import Dataset, GrownVocabularySpec, OutsideModelSpec, Transfer
from pbdmt.study.table_settings import AdaptationTable
from pbdmt.study.tables import Claim, Table

PARENT, FINETUNED = "Parent", "Finetuned"


def stored_config(folder: Path) -> dict[str, Any]:
    if (config := model_config(folder))["decodes_by"] is None:
        raise PbdmtError(
            f"{folder} is a language model. Finetuning needs an encoder and a decoder."
        )
    return config


def _parent(specs: Specs, folder: Path) -> OutsideModelSpec:
    config = stored_config(folder)
    paths = [
        folder / "config.json",
        folder / "model.safetensors",
        *sorted(folder.glob("vocabulary-*/*")),
    ]
    files = {path.relative_to(folder).as_posix(): specs.local(path) for path in paths}
    known = {key: config[key] for key in OutsideModelSpec.model_fields if key in config}
    return OutsideModelSpec.parse({"language_tags": False, **known, "files": files})


def _vocabularies(
    specs: Specs, settings: AdaptationTable, parent: OutsideModelSpec, folder: Path, text: Ref
) -> dict[str, Ref]:
    """One for both sides, if the parent has that."""
    pair, found = sides(settings.direction), dict[str, Ref]()
    joint = len(set(parent.vocabularies.values())) == 1
    for number, (side, digest) in enumerate(sorted(parent.vocabularies.items())):
        languages = tuple(sorted(pair)) if joint else (pair[number],)
        known = parent.languages if joint else [sides(d)[number] for d in parent.directions]
        new = tuple(code for code in languages if code not in known)
        size = len(read_json(folder / f"vocabulary-{digest}" / "vocabulary.json")["tokens"])
        spec = GrownVocabularySpec(
            model=Ref("parent"),
            side="source" if joint else side,
            text=text,
            languages=languages,
            new_languages=new,
            entries=specs.study.vocabulary.size,
            size=size + specs.study.vocabulary.size // 2 * bool(new),
        )
        found[side] = specs.add(f"parent.{'joint' if joint else side}.vocabulary", spec)
    return found


def adaptation(specs: Specs, settings: AdaptationTable) -> Table:
    data, pair = specs.bitext("adaptation", settings), sides(settings.direction)
    folder, direct = (
        specs.folder / Path(settings.model).expanduser(),
        transformer(specs.study, data),
    )
    parent, text, dev = (
        _parent(specs, folder),
        specs.clean(settings.train, pair),
        specs.corpus(settings.dev, pair),
    )
    vocabularies = _vocabularies(specs, settings, parent, folder, text)

    def dataset(text: Ref) -> Dataset:
        by_language = dict(zip(pair, vocabularies.values(), strict=True))
        return Dataset(
            tokens=specs.tokens(text, by_language, tagged=parent.language_tags), languages=pair
        )

    # Whatever the parent's decoder was, the child's writes one token after another.
    shape = {"decoder_input": "shifted", "encoder_head": False, "layers": {"masked_decoder": 1}}
    network = parent.network.with_changes(shape).with_changes({"layers": {"masked_decoder": None}})
    stretched = (parent.network.decoder_input, network.positions) == ("upsampled", "learned")
    start = Transfer(
        model=specs.add("parent", parent),
        parts=("*", *["!decoder.positions"] * stretched),
        rows="rank",
    )
    child = having(
        direct,
        network=network,
        vocabularies=vocabularies,
        language_tags=parent.language_tags,
        data=(dataset(text),),
        dev=(dataset(dev).with_changes({"text": dev}),),
        initialise=(start,),
    )
    models = {
        DIRECT: ("from-scratch", direct),
        FINETUNED: ("finetuned", changed(child, settings.finetuning, "finetuning")),
    }
    rows = [bilingual_row(specs, data, system, *model) for system, model in models.items()]
    if settings.direction in parent.directions:
        rows.insert(1, separate_row(PARENT, {settings.direction: start.model}))
    return Table(
        name="adaptation",
        title="Finetuning a model on this corpus",
        caption=(
            "The parent's own training is in no row's compute, and its text may overlap the test "
            "sets."
        ),
        remarks={"Direct starts from random weights.": (DIRECT,)},
        columns=data.columns,
        overlap=data.overlap,
        rows=tuple(rows),
        claims=tuple(
            Claim(text=f"Finetuning beats {row.system}", better=FINETUNED, worse=row.system)
            for row in rows[:-1]
        ),
    )
