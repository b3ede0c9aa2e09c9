"""mRASP2's release: all languages in one binarised pair, known only by each line's first token."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from pbdmt.corpus.fetch.download import local_file, origin
from pbdmt.corpus.fetch.download_scripts import TARGET_FILES
from pbdmt.corpus.sources.fairseq_data import read_binarised, read_dictionary
from pbdmt.corpus.subwords.segmenters import MosesBpe
from pbdmt.corpus.subwords.vocabulary import BLANK, EOS, MASK, Vocabulary, language_token
from pbdmt.corpus.text import SEGMENTED, text_file
from pbdmt.errors import PbdmtError, at
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import write_json
from pbdmt.study.specs.text import ReleaseSpec
from pbdmt.study.specs.vocabularies import ReleasedVocabularySpec

TAG = "LANG_TOK_"
"""The release's language tags start with this, as in LANG_TOK_DE."""
APPENDED = (MASK, BLANK)
"""These tokens are added at the end, so that every released id keeps its meaning."""

_TaggedLine = tuple[str, str]
"""A line's language, and its text."""


def _language_of(tag: str) -> str:
    return tag.removeprefix(TAG).lower()


def import_vocabulary(spec: ReleasedVocabularySpec, inputs: Inputs, out: Path) -> None:
    """Make a vocabulary of the release's dictionary and codes, with tags in our spelling."""
    tokens = []
    for token in read_dictionary(local_file(spec.dictionary, inputs)):
        tokens.append(language_token(_language_of(token)) if token.startswith(TAG) else token)
    with at(origin(spec.codes, inputs)):
        segmenter = MosesBpe(local_file(spec.codes, inputs).read_bytes(), tokens)
    vocabulary = Vocabulary([*tokens, *APPENDED], segmenter)
    untagged = set(spec.languages) - set(vocabulary.languages)
    if untagged:
        raise PbdmtError(f"{origin(spec.dictionary, inputs)} has no {TAG}{min(untagged).upper()}.")
    vocabulary.save(out)


def _tagged_lines(data: Path, tokens: list[str]) -> Iterator[_TaggedLine]:
    """Yield each line's language, and its subwords as the release cut them."""
    for number, ids in enumerate(read_binarised(data), 1):
        if not ids or max(ids) >= len(tokens) or not tokens[ids[0]].startswith(TAG):
            raise PbdmtError(
                f"{data}, sentence {number} does not read as a {TAG} tag and subwords. "
                "Give the dictionary that made it."
            )
        pieces = " ".join([tokens[i] for i in ids[1:] if i != EOS])
        yield _language_of(tokens[ids[0]]), f"{SEGMENTED} {pieces}"


def _tagged_rows(spec: ReleaseSpec, inputs: Inputs) -> Iterator[tuple[_TaggedLine, ...]]:
    folder = inputs[spec.files] / "files"
    tokens = read_dictionary(local_file(spec.dictionary, inputs))
    for target in sorted(folder.glob(TARGET_FILES)):
        source = target.with_name(target.name.removesuffix(".trg.bin") + ".src.bin")
        paths = [target] if spec.monolingual else [source, target]
        index_sizes = {path.with_suffix(".idx").stat().st_size for path in paths}
        if len(index_sizes) > 1:
            raise PbdmtError(f"{source} and {target} differ in length. Fetch both again.")
        yield from zip(*(_tagged_lines(path, tokens) for path in paths), strict=True)


def split_release(spec: ReleaseSpec, inputs: Inputs, out: Path) -> None:
    """Sort a release's lines into a folder for each pair, such as de-en, or for each language."""
    counts = Counter[str]()
    files: dict[tuple[str, str], IO[bytes]] = {}
    with ExitStack() as stack:
        for row in _tagged_rows(spec, inputs):
            folder = "-".join(sorted(language for language, _ in row))
            counts[folder] += 1
            for language, line in row:
                if (folder, language) not in files:
                    (out / folder).mkdir(exist_ok=True)
                    path = text_file(out / folder, language)
                    files[folder, language] = stack.enter_context(path.open("wb"))
                files[folder, language].write(line.encode() + b"\n")
    write_json(out / "counts.json", dict(sorted(counts.items())))
