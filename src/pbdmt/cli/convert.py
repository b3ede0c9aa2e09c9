"""pbdmt import and pbdmt export"""

import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pbdmt.cli.grouping import SEPARATOR
from pbdmt.errors import PbdmtError, at, listed
from pbdmt.files.checksums import sha256
from pbdmt.files.locations import MEMBERS
from pbdmt.files.versioned import write_json
from pbdmt.files.writing import atomic, write_text
from pbdmt.study.base import Language, Settings, sides
from pbdmt.study.settings.public_names import is_public

if TYPE_CHECKING:
    from pbdmt.corpus.subwords.segmenters import Segmenter
    from pbdmt.networks.stored import Model, ModelConfig

NewFolder = Annotated[Path, Argument(help="The folder to create.")]


class Format(StrEnum):
    fairseq = "fairseq"
    ctranslate2 = "ctranslate2"
    transformers = "transformers"


class Quantization(StrEnum):
    int8 = "int8"
    float32 = "float32"


class _Languages(Settings):
    source: Language
    target: Language


def _require_new(folder: Path) -> None:
    if folder.exists():
        raise PbdmtError(f"{folder} exists already. Name a new folder.")


def _segmenter(
    sentencepiece: Path | None, bpe_codes: Path | None, tokens: list[str]
) -> "Segmenter":
    from pbdmt.corpus.subwords.segmenters import MosesBpe, SentencePiece, Spaces

    if sentencepiece:
        with at(sentencepiece):
            return SentencePiece(sentencepiece.read_bytes())
    if bpe_codes:
        with at(bpe_codes):
            return MosesBpe(bpe_codes.read_bytes(), tokens)
    return Spaces()


def _import_fairseq(
    checkpoint: Path,
    out: Path,
    source: str,
    target: str,
    dictionary: Path,
    target_dictionary: Path | None,
    sentencepiece: Path | None,
    bpe_codes: Path | None,
) -> None:
    from pbdmt.corpus.sources.fairseq_data import read_dictionary
    from pbdmt.corpus.subwords.vocabulary import Vocabulary
    from pbdmt.interop.fairseq.importing import import_fairseq

    source = source.replace("-", "_")  # pt-BR is pt_BR
    target = target.replace("-", "_")
    _Languages.parse({"source": source, "target": target})
    if sentencepiece and bpe_codes:
        raise PbdmtError("give --sentencepiece or --bpe-codes, not both.")
    source_tokens = read_dictionary(dictionary)
    target_tokens = read_dictionary(target_dictionary or dictionary)
    segmenter = _segmenter(sentencepiece, bpe_codes, source_tokens)
    source_vocabulary = Vocabulary(source_tokens, segmenter)
    target_vocabulary = Vocabulary(target_tokens, segmenter)
    direction = f"{source}-{target}"
    _require_new(out)
    with atomic(out, folder=True) as folder:
        with at(checkpoint):
            model = import_fairseq(checkpoint, source_vocabulary, target_vocabulary, direction)
        model.save(folder)
        provenance = {"imported": checkpoint.name, "sha256": sha256(checkpoint)}
        write_json(folder / "provenance.json", provenance)


def _import_public(
    written: str, out: Path, languages: list[str], *, one_way: bool, trim_to: str | None
) -> None:
    from pbdmt.corpus.languages import parse_language
    from pbdmt.interop.transformers.public_import import import_public

    _require_new(out)
    codes = [parse_language(language) for language in languages]
    texts = [Path(name) for name in trim_to.split(SEPARATOR)] if trim_to else []
    model = import_public(written, codes, one_way=one_way, trim_to=texts)
    with atomic(out, folder=True) as folder:
        model.save(folder)


def _for_fairseq(meaning: str) -> object:
    return Option(help=meaning, rich_help_panel="For a fairseq checkpoint")


def _for_public(meaning: str, metavar: str) -> object:
    return Option(help=meaning, metavar=metavar, rich_help_panel="For a public model")


def import_model(
    checkpoint: Annotated[
        str, Argument(metavar="MODEL", help="hf:NAME, hf:FOLDER, or a fairseq checkpoint.")
    ],
    out: NewFolder,
    source: Annotated[str | None, Option("--from", help="The language it reads.")] = None,
    target: Annotated[str | None, Option("--to", help="The language it writes.")] = None,
    dictionary: Annotated[
        Path | None, _for_fairseq("Its dict.txt; the source's, if it has two.")
    ] = None,
    target_dictionary: Annotated[Path | None, _for_fairseq("The target's dict.txt.")] = None,
    sentencepiece: Annotated[Path | None, _for_fairseq("Its SentencePiece model.")] = None,
    bpe_codes: Annotated[
        Path | None, _for_fairseq("Its subword-nmt codes, applied after Moses.")
    ] = None,
    languages: Annotated[
        str | None,
        _for_public("Those of a multilingual model to translate between.", "L L [L ...]"),
    ] = None,
    trim_to: Annotated[
        str | None, _for_public("Keep only the pieces that this text needs.", "FILE [FILE ...]")
    ] = None,
) -> None:
    """Turn a public model or a fairseq checkpoint into one of ours.

    With no subword option, a model from fairseq takes segmented text.
    """
    if not is_public(str(checkpoint)):
        if languages or trim_to:
            raise PbdmtError("--languages and --trim-to are for a public model, named as hf:NAME.")
        if not (source and target and dictionary):
            raise PbdmtError(
                "a fairseq checkpoint needs --from, --to and --dictionary. For a model on the "
                f"hub or in its format, write hf:{checkpoint}."
            )
        _import_fairseq(
            Path(checkpoint),
            out,
            source,
            target,
            dictionary,
            target_dictionary,
            sentencepiece,
            bpe_codes,
        )
        return
    if dictionary or target_dictionary or sentencepiece or bpe_codes:
        raise PbdmtError("a public model brings its own tokenizer. Leave out fairseq's options.")
    if source and target and not languages:
        _import_public(checkpoint, out, [source, target], one_way=True, trim_to=trim_to)
    elif source or target:
        raise PbdmtError("give both --from and --to, or else --languages.")
    else:
        words = re.findall(rf"[^,{SEPARATOR}]+", languages or "")
        _import_public(checkpoint, out, words, one_way=False, trim_to=trim_to)


def _require_exportable(model: Path, config: "ModelConfig") -> None:
    if config.decodes_by is None:
        raise PbdmtError(f"{model} is a language model. Only translation models can be exported.")
    if not config.directions:
        raise PbdmtError(f"{model} is only pretrained. Export a model that was finetuned from it.")
    if config.network.adapters or config.network.right_to_left:
        raise PbdmtError(
            f"{model} has adapters or writes right to left, which no other toolkit can do."
        )
    if config.decodes_by != "beam":
        raise PbdmtError(
            f"{model} is non-autoregressive. Only left-to-right models can be exported."
        )


def _direction(model: "Model", source: str | None, target: str | None) -> str:
    """Return the model's direction that has these languages, by choice the one it was scored in."""
    from pbdmt.corpus.languages import among

    directions = model.config.directions
    for direction in sorted(directions, key=lambda direction: direction != model.usual_direction):
        asked = zip((source, target), sides(direction), strict=True)
        if all(written is None or among(written, [language]) for written, language in asked):
            return direction
    raise PbdmtError(f"it has no such direction. It has: {listed(directions, most=100)}.")


def _export_transformers(
    model: "Model", stored: Path, out: Path, direction: str, licence: str | None
) -> None:
    from pbdmt.interop.transformers.exporting import export_transformers
    from pbdmt.interop.transformers.model_card import model_card

    with atomic(out, folder=True) as folder:
        with at(f"{stored} cannot go to transformers"):
            export_transformers(model, direction, folder)
        write_text(folder / "README.md", model_card(model, stored, direction, licence))
    if len(model.config.directions) > 1:
        print(
            f"It is set up for {direction}. Its README.md shows how to get the others.",
            file=sys.stderr,
        )


def _for_transformers(name: str, meaning: str) -> object:
    return Option(name, help=meaning, rich_help_panel="For transformers")


def export(
    model: Annotated[Path, Argument(help="A translation model's folder.")],
    out: NewFolder,
    kind: Annotated[Format, Option("--format", help="The toolkit to export for.")],
    quantization: Annotated[
        Quantization, Option(help="CTranslate2's weights.")
    ] = Quantization.int8,
    source: Annotated[
        str | None, _for_transformers("--from", "The source to set it up for.")
    ] = None,
    target: Annotated[str | None, _for_transformers("--to", "The target to set it up for.")] = None,
    licence: Annotated[
        str | None, _for_transformers("--licence", "For its card, as in cc-by-4.0.")
    ] = None,
) -> None:
    """Write a model in another toolkit's format."""
    from pbdmt.interop.ctranslate2 import export_ctranslate2
    from pbdmt.interop.export_notes import write_notes
    from pbdmt.interop.fairseq.exporting import export_fairseq
    from pbdmt.networks.stored import Model

    _require_new(out)
    loaded = Model.load(model)
    _require_exportable(model, loaded.config)
    loaded = loaded.with_unscaled_positions()
    if (model / MEMBERS).exists():
        print(
            f"{model} is an ensemble. Only the model at its top is exported, which is the best of "
            f"them alone. The others are in {model / MEMBERS}.",
            file=sys.stderr,
        )
    if loaded.decoding.draws:
        print(
            f"It was scored with {loaded.decoding.label}. The export uses beam search, and so may "
            "score lower.",
            file=sys.stderr,
        )
    if loaded.source.origin:
        print(loaded.source.origin.notice(), file=sys.stderr)
    if kind is Format.transformers:
        with at(model):
            direction = _direction(loaded, source, target)
        _export_transformers(loaded, model, out, direction, licence)
        return
    if source or target or licence:
        raise PbdmtError("--from, --to and --licence are for --format transformers.")
    if loaded.config.network.has_public_conventions:
        raise PbdmtError(
            f"{model} has parts of Marian, mBART or BART. Export it with --format transformers, "
            "which CTranslate2's own ct2-transformers-converter takes."
        )
    direction = _direction(loaded, None, None)
    with atomic(out, folder=True) as folder:
        if kind is Format.fairseq:
            export_fairseq(loaded, folder)
        else:
            export_ctranslate2(loaded, folder, quantization.value)
        toolkit = "fairseq" if kind is Format.fairseq else "CTranslate2"
        write_notes(loaded, direction, toolkit, folder)
    print(f"{out / 'README.md'} shows how to use it.", file=sys.stderr)
