"""A vocabulary: a list of tokens, and the segmenter that cuts text into them."""

import hashlib
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
from numpy.typing import NDArray

from pbdmt.corpus.subwords.origin import Origin
from pbdmt.corpus.subwords.public_segmenters import SentencePiecePair, TokenizerFile
from pbdmt.corpus.subwords.segmenters import MosesBpe, Segmenter, SentencePiece, Spaces
from pbdmt.corpus.text import normalise, stored_lines, text_files
from pbdmt.corpus.words import MARKERS, WORDS_FILE
from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.study.specs.vocabularies import VocabularySpec

# fairseq's order, so that embeddings pass between the two unchanged.
SPECIALS = ("<s>", "<pad>", "</s>", "<unk>")
BOS, PAD, EOS, UNK = range(4)
MASK = "<mask>"
BLANK = "<blank>"
"""CTC writes this at a position that holds no token."""
# fairseq pads a dictionary to a multiple of 8 with `madeupword`s.
_RESERVED = re.compile(r"<s>|<pad>|<mask>|<blank>|<lang:\w+>|madeupword\d{4,}")
_LANGUAGE_TOKEN = re.compile(r"<lang:(\w+)>")


def language_token(language: str) -> str:
    """Return the token that tags a sentence as being in a language."""
    return f"<lang:{language}>"


def is_language_token(token: str) -> bool:
    return _LANGUAGE_TOKEN.fullmatch(token) is not None


def load_segmenter(kind: str, folder: Path, tokens: Sequence[str]) -> Segmenter:
    with at(folder):
        match kind:
            case SentencePiece.kind:
                return SentencePiece((folder / SentencePiece.FILE).read_bytes())
            case MosesBpe.kind:
                return MosesBpe((folder / MosesBpe.FILE).read_bytes(), tokens)
            case Spaces.kind:
                return Spaces()
            case SentencePiecePair.kind:
                return SentencePiecePair.load(folder)
            case TokenizerFile.kind:
                return TokenizerFile.load(folder)
        known = SentencePiece, MosesBpe, Spaces, SentencePiecePair, TokenizerFile
        raise unknown("segmenter", kind, [segmenter.kind for segmenter in known])


class Vocabulary:
    def __init__(
        self,
        tokens: Sequence[str],
        segmenter: Segmenter,
        origin: Origin | None = None,
        words: Mapping[str, Any] | None = None,
    ) -> None:
        """`origin` is the public model whose vocabulary this is, or was made from.

        One that was learnt from marked text has that text's `words`, by language.
        """
        self.words = words or {}
        self.tokens = tuple(tokens)
        self.segmenter = segmenter
        self.origin = origin
        self.ids = {token: number for number, token in enumerate(self.tokens)}

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def hash(self) -> str:
        """Two vocabularies have the same hash exactly when each id means the same token."""
        return hashlib.sha256("\n".join(self.tokens).encode()).hexdigest()[:16]

    @cached_property
    def reserved(self) -> tuple[int, ...]:
        """The ids that no translation may contain."""
        return tuple(i for i, token in enumerate(self.tokens) if _RESERVED.fullmatch(token))

    @cached_property
    def markers(self) -> tuple[int, ...]:
        """The ids that only the translation of a marked source may contain."""
        markers = frozenset(MARKERS)
        return tuple(i for i, token in enumerate(self.tokens) if not markers.isdisjoint(token))

    @cached_property
    def text_ids(self) -> NDArray[np.int64]:
        """The ids of the ordinary subwords."""
        return np.setdiff1d(np.arange(len(SPECIALS), len(self)), self.reserved)

    @cached_property
    def characters(self) -> frozenset[str]:
        """The characters that occur in the ordinary subwords."""
        return frozenset("".join(self.tokens[i] for i in self.text_ids))

    def special(self, token: str) -> int:
        """Return the id of a mask, blank or tag. A missing one is an error, never <unk>."""
        if token not in self.ids:
            raise PbdmtError(f"the vocabulary has no {token}, which this model needs.")
        return self.ids[token]

    def tag(self, language: str) -> int:
        return self.special(language_token(language))

    @cached_property
    def languages(self) -> tuple[str, ...]:
        """The languages that have a tag."""
        tags = (_LANGUAGE_TOKEN.fullmatch(self.tokens[i]) for i in self.reserved)
        return tuple(tag[1] for tag in tags if tag)

    def encode(self, text: str, language: str) -> list[int]:
        """Return a sentence's ids and the end mark. Training and decoding both encode here."""
        pieces = self.segmenter.split(normalise(text), language)
        ids = map(self.ids.get, pieces, repeat(UNK))  # `get(piece, UNK)`, without a Python loop
        return [*ids, EOS]

    def decode(self, ids: Iterable[int], language: str) -> str:
        return self.segmenter.join([self.tokens[i] for i in ids if i != EOS], language)

    def require(self, other_hash: str, owner: object) -> None:
        """Refuse a model or data, `owner`, that was made with another vocabulary."""
        if other_hash != self.hash:
            raise PbdmtError(
                f"{owner} has vocabulary {other_hash}, and this model has {self.hash}, so their "
                "ids mean different tokens. Give both the same vocabulary."
            )

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self.segmenter.save(folder)
        content: dict[str, object] = {"segmenter": self.segmenter.kind, "tokens": self.tokens}
        if self.origin:
            content["origin"] = self.origin._asdict()
        write_json(folder / "vocabulary.json", content)
        if self.words:
            write_json(folder / WORDS_FILE, {"languages": self.words})

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        content = read_json(folder / "vocabulary.json")
        tokens = content["tokens"]
        origin = Origin(**content["origin"]) if "origin" in content else None
        segmenter = load_segmenter(content["segmenter"], folder, tokens)
        return cls(tokens, segmenter, origin, _words_in([folder]))


def _words_in(folders: Iterable[Path]) -> dict[str, list[Any]]:
    words: dict[str, list[Any]] = {}
    for path in (folder / WORDS_FILE for folder in folders):
        for language, texts in read_json(path)["languages"].items() if path.exists() else ():
            words.setdefault(language, []).extend(texts)
    return words


def _training_sentences(spec: VocabularySpec, paths: Sequence[Path]) -> Iterator[str]:
    """Yield the texts' lines. For a balanced vocabulary, each is repeated to equal the longest."""

    def lines(path: Path) -> Iterator[str]:
        return islice(stored_lines(path), spec.sample)

    if not spec.balanced:
        for path in paths:
            yield from lines(path)
        return
    longest = max(sum(1 for _ in lines(path)) for path in paths)
    for path in paths:
        passes = (lines(path) for _ in range(longest))  # enough even for a text of one line
        yield from islice(chain.from_iterable(passes), longest)


def train_sentencepiece(
    sentences: Iterator[str], size: int, algorithm: str = "bpe", languages: Sequence[str] = ()
) -> SentencePiece:
    model = io.BytesIO()
    sentencepiece.set_random_generator_seed(1)
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=sentences,
            model_writer=model,
            model_type=algorithm,
            vocab_size=size,
            hard_vocab_limit=False,  # a small text may not fill the size
            character_coverage=1.0,
            normalization_rule_name="identity",  # see text.normalise
            input_sentence_size=10_000_000,  # a sample, so that memory is bounded
            bos_id=BOS,
            pad_id=PAD,
            eos_id=EOS,
            unk_id=UNK,
            control_symbols=[MASK, BLANK, *map(language_token, languages)],
            num_threads=1,  # the result must not depend on the number of cores
            minloglevel=2,
        )
    except RuntimeError as error:
        needed = re.search(r"required_chars\. \d+ vs (\d+)", str(error))
        reason = f"the text's alphabet alone needs {needed[1]}" if needed else error
        raise PbdmtError(f"vocabulary.size {size} does not fit: {reason}.") from None
    return SentencePiece(model.getvalue())


def learn_vocabulary(spec: VocabularySpec, inputs: Inputs, out: Path) -> None:
    paths = [path for name in spec.texts for path in text_files(inputs[name])]
    paths = [path for path in paths if path.stem in spec.languages]
    sentences = _training_sentences(spec, paths)
    segmenter = train_sentencepiece(sentences, spec.size, spec.algorithm, spec.languages)
    words = _words_in(inputs[name] for name in spec.texts)
    Vocabulary(segmenter.pieces, segmenter, words=words).save(out)
