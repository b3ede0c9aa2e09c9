"""From a corpus's files to checked, plain, line-aligned text in the store."""

from pathlib import Path

from pbdmt.corpus.demo.generate import generate
from pbdmt.corpus.download import downloaded_file
from pbdmt.corpus.text import read_aligned, text_file, write_aligned, write_lines
from pbdmt.errors import PbdmtError
from pbdmt.files import Inputs, write_json
from pbdmt.study.specs import CorpusSpec, Generated, Source


def read_corpus(spec: CorpusSpec, inputs: Inputs, out: Path) -> None:
    origins, targets, lines = [], [], 0
    for language, file in spec.files.items():
        if isinstance(file, Generated):
            write_lines(text_file(out, language), generate(file, language))
            lines = file.lines
        else:
            origins.append(
                Path(file.location) if isinstance(file, Source) else downloaded_file(inputs[file])
            )
            targets.append(text_file(out, language))
    if origins:
        lines = write_aligned(targets, read_aligned(origins))
    if not lines:
        raise PbdmtError(f"{origins[0]} is empty. A corpus needs at least one line.")
    write_json(out / "counts.json", {"read": lines})
