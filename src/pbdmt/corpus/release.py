"""mRASP2's release: all languages in one binarised pair, known only by each line's first token."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from pbdmt.corpus.download import local_file, origin
from pbdmt.corpus.fairseq_data import read_binarised, read_dictionary
from pbdmt.corpus.segmenters import SEGMENTED, MosesBpe
from pbdmt.corpus.text import text_file
from pbdmt.corpus.vocabulary import BLANK, EOS, MASK, Vocabulary
from pbdmt.errors import PbdmtError, at
from pbdmt.files import Inputs, write_json
from pbdmt.study.specs import ReleasedVocabularySpec, ReleaseSpec

TAG = "LANG_TOK_"
APPENDED = (MASK, BLANK)
"""They come last, so that every released id keeps its meaning."""


def import_vocabulary(spec: ReleasedVocabularySpec, inputs: Inputs, out: Path) -> None:
    theirs = read_dictionary(local_file(spec.dictionary, inputs))
    tokens = [f"<lang:{t.removeprefix(TAG).lower()}>" if t.startswith(TAG) else t for t in theirs]
    with at(origin(spec.codes, inputs)):
        segmenter = MosesBpe(local_file(spec.codes, inputs).read_bytes(), tokens)
    vocabulary = Vocabulary([*tokens, *APPENDED], segmenter)
    if missing := sorted(set(spec.languages) - set(vocabulary.languages)):
        raise PbdmtError(f"{origin(spec.dictionary, inputs)} has no {TAG}{missing[0].upper()}.")
    vocabulary.save(out)


def _tagged(data: Path, tokens: list[str]) -> Iterator[tuple[str, str]]:
    """Each line's language, and its subwords as they are."""
    for number, ids in enumerate(read_binarised(data), 1):
        if not ids or max(ids) >= len(tokens) or not tokens[ids[0]].startswith(TAG):
            raise PbdmtError(
                f"{data}, sentence {number} does not read as a {TAG} tag and subwords. "
                "Give the dictionary that made it."
            )
        pieces = " ".join([tokens[i] for i in ids[1:] if i != EOS])
        yield tokens[ids[0]].removeprefix(TAG).lower(), f"{SEGMENTED} {pieces}"


def split_release(spec: ReleaseSpec, inputs: Inputs, out: Path) -> None:
    """A monolingual source is a code-switched copy of its target, so only targets are read."""
    folder, tokens = (
        inputs[spec.files] / "files",
        read_dictionary(local_file(spec.dictionary, inputs)),
    )
    if not (targets := sorted(folder.glob("train*.trg.bin"))):
        found = ", ".join(sorted(path.name for path in folder.iterdir()))
        raise PbdmtError(f"{origin(spec.files, inputs)} lists no train*.trg.bin, but {found}.")
    counts, files = Counter[str](), dict[tuple[str, str], IO[bytes]]()
    with ExitStack() as stack:
        for target in targets:
            source = target.with_name(target.name.removesuffix(".trg.bin") + ".src.bin")
            paths = [target] if spec.monolingual else [source, target]
            if len({path.with_suffix(".idx").stat().st_size for path in paths}) > 1:
                raise PbdmtError(f"{source} and {target} differ in length. Fetch both again.")
            for row in zip(*(_tagged(path, tokens) for path in paths), strict=True):
                name = "-".join(sorted(language for language, _ in row))
                counts[name] += 1
                for language, line in row:
                    if (name, language) not in files:
                        (out / name).mkdir(exist_ok=True)
                        files[name, language] = stack.enter_context(
                            text_file(out / name, language).open("wb")
                        )
                    files[name, language].write(line.encode() + b"\n")
    write_json(out / "counts.json", dict(sorted(counts.items())))
