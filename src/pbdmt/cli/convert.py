"""pbdmt import and pbdmt export"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pbdmt.errors import PbdmtError, at
from pbdmt.files.checksums import sha256
from pbdmt.files.versioned import write_json
from pbdmt.files.writing import atomic
from pbdmt.study.base import Language, Settings

if TYPE_CHECKING:
    from pbdmt.corpus.segmenters import Segmenter
    from pbdmt.networks.stored import ModelConfig

NewFolder = Annotated[Path, Argument(help="The folder to create.")]


class Format(StrEnum):
    fairseq = "fairseq"
    ctranslate2 = "ctranslate2"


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
    from pbdmt.corpus.segmenters import MosesBpe, SentencePiece, Spaces

    if sentencepiece:
        with at(sentencepiece):
            return SentencePiece(sentencepiece.read_bytes())
    if bpe_codes:
        with at(bpe_codes):
            return MosesBpe(bpe_codes.read_bytes(), tokens)
    return Spaces()


def import_model(
    checkpoint: Annotated[Path, Argument(help="A fairseq Transformer checkpoint.")],
    out: NewFolder,
    source: Annotated[str, Option("--from", help="The language it reads.")],
    target: Annotated[str, Option("--to", help="The language it writes.")],
    dictionary: Annotated[Path, Option(help="Its dict.txt; the source's, if it has two.")],
    target_dictionary: Annotated[Path | None, Option(help="The target's dict.txt.")] = None,
    sentencepiece: Annotated[Path | None, Option(help="Its SentencePiece model.")] = None,
    bpe_codes: Annotated[
        Path | None, Option(help="Its subword-nmt codes, applied after Moses.")
    ] = None,
) -> None:
    """Turn a fairseq checkpoint into a model. With no subword option, it takes segmented text."""
    from pbdmt.corpus.fairseq_data import read_dictionary
    from pbdmt.corpus.vocabulary import Vocabulary
    from pbdmt.interop.fairseq_import import import_fairseq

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


def _require_exportable(model: Path, config: "ModelConfig") -> None:
    if config.decodes_by is None:
        raise PbdmtError(f"{model} is a language model. Only translation models can be exported.")
    if not config.directions:
        raise PbdmtError(f"{model} is only pretrained. Export a model that was finetuned from it.")
    if config.network.adapters or config.network.right_to_left:
        raise PbdmtError(
            f"{model} has adapters or writes right to left, which neither toolkit can do."
        )
    if config.decodes_by != "beam":
        raise PbdmtError(
            f"{model} is non-autoregressive. Only left-to-right models can be exported."
        )


def export(
    model: Annotated[Path, Argument(help="A translation model's folder.")],
    out: NewFolder,
    kind: Annotated[Format, Option("--format", help="The toolkit to export for.")],
    quantization: Annotated[
        Quantization, Option(help="CTranslate2's weights.")
    ] = Quantization.int8,
) -> None:
    """Write a model in another toolkit's format."""
    from pbdmt.interop.ctranslate2_export import export_ctranslate2
    from pbdmt.interop.fairseq_export import export_fairseq
    from pbdmt.networks.stored import Model

    loaded = Model.load(model)
    _require_exportable(model, loaded.config)
    if loaded.config.language_tags:
        print(
            "Start each source with its <lang:xx>, and force the target's as a prefix.",
            file=sys.stderr,
        )
    _require_new(out)
    with atomic(out, folder=True) as folder:
        if kind is Format.fairseq:
            export_fairseq(loaded, folder)
        else:
            export_ctranslate2(loaded, folder, quantization.value)
