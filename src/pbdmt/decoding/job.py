"""The job that translates a row's test sets."""

from pathlib import Path

from pbdmt.corpus.text import read_lines, text_file, write_lines
from pbdmt.decoding.translator import Translator
from pbdmt.files import Inputs
from pbdmt.study.base import sides
from pbdmt.study.specs import TranslationSpec


def translate_test_sets(spec: TranslationSpec, inputs: Inputs, out: Path) -> None:
    hops = [(Translator.load(inputs[hop.model]), *sides(hop.direction)) for hop in spec.chain]
    for name, corpus in spec.test_sets.items():
        lines = list(read_lines(text_file(inputs[corpus], hops[0][1])))
        for translator, source, target in hops:
            lines = translator.translate(
                lines, source=source, target=target, **spec.decoding.model_dump()
            )
        write_lines(out / f"{name}.txt", lines)
