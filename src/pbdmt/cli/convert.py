"""pbdmt import and pbdmt export"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pbdmt.errors import PbdmtError, at
from pbdmt.files import atomic, sha256, write_json
from pbdmt.study.base import Language, Settings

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


def _unused(folder: Path) -> Path:
    if folder.exists():
        raise PbdmtError(f"{folder} exists already. Name a new folder.")
    return folder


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
    from pbdmt.corpus.segmenters import MosesBpe, Segmenter, SentencePiece, Spaces
    from pbdmt.corpus.vocabulary import Vocabulary
    from pbdmt.interop.fairseq_checkpoint import import_fairseq

    source, target = (code.replace("-", "_") for code in (source, target))  # pt-BR is pt_BR
    _Languages.parse({"source": source, "target": target})
    if sentencepiece and bpe_codes:
        raise PbdmtError("give --sentencepiece or --bpe-codes, not both.")
    tokens = [read_dictionary(path) for path in (dictionary, target_dictionary or dictionary)]
    segmenter: Segmenter = Spaces()
    with at(sentencepiece or bpe_codes):
        if sentencepiece:
            segmenter = SentencePiece(sentencepiece.read_bytes())
        elif bpe_codes:
            segmenter = MosesBpe(bpe_codes.read_bytes(), tokens[0])
    with atomic(_unused(out), folder=True) as folder:
        with at(checkpoint):
            vocabularies = Vocabulary(tokens[0], segmenter), Vocabulary(tokens[1], segmenter)
            model = import_fairseq(checkpoint, *vocabularies, f"{source}-{target}")
        model.save(folder)
        write_json(
            folder / "provenance.json", {"imported": checkpoint.name, "sha256": sha256(checkpoint)}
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
    from pbdmt.interop.fairseq_checkpoint import export_fairseq
    from pbdmt.networks.stored import Model

    loaded = Model.load(model)
    if loaded.config.decodes_by is None:
        raise PbdmtError(f"{model} is a language model. Only translation models can be exported.")
    if not loaded.config.directions:
        raise PbdmtError(f"{model} is only pretrained. Export a model that was finetuned from it.")
    if loaded.config.network.adapters or loaded.config.network.right_to_left:
        raise PbdmtError(
            f"{model} has adapters or writes right to left, which neither toolkit can do."
        )
    if loaded.config.decodes_by != "beam":
        raise PbdmtError(
            f"{model} is non-autoregressive. Only left-to-right models can be exported."
        )
    if loaded.config.language_tags:
        print(
            "Start each source with its <lang:xx>, and force the target's as a prefix.",
            file=sys.stderr,
        )
    with atomic(_unused(out), folder=True) as folder:
        if kind is Format.fairseq:
            export_fairseq(loaded, folder)
        else:
            export_ctranslate2(loaded, folder, quantization.value)
