"""Lines as people write them: cut into cells and sentences, and put together again."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean

from pbdmt.corpus.text import is_letter
from pbdmt.corpus.writing_systems import join_sentences
from pbdmt.decoding.protected import PLACEHOLDER, TAG
from pbdmt.decoding.search import at_rank
from pbdmt.decoding.segments import Cell, Segment
from pbdmt.decoding.sentences import Translation
from pbdmt.decoding.tags import Tagged

Translated = Mapping[str, Translation]
"""By source."""


def _of_segment(segment: Segment, tagged: Tagged, translated: Translated) -> Translation:
    if not segment.sentence:
        has_words = any(map(is_letter, PLACEHOLDER.sub("", TAG.sub("", segment.before))))
        return Translation(segment.before, None, ["untranslated"] if has_words else [])
    text, score, flags, _ = translated[tagged.text]
    if tagged.tags:
        text = tagged.put_back(text, [translated[part].translation for part in tagged.enclosed])
    return Translation(segment.before + text + segment.after, score, flags)


def _of_line(
    line: Sequence[Cell], tagged: Mapping[str, Tagged], translated: Translated
) -> Translation:
    text = []
    sentences = []
    for cell in line:
        of_cell = [_of_segment(each, tagged[each.sentence], translated) for each in cell.segments]
        text += [cell.before, join_sentences(each.translation for each in of_cell)]
        sentences += of_cell
    scores = [each.score for each in sentences if each.score is not None]
    flags = dict.fromkeys(flag for each in sentences for flag in each.flags)
    return Translation("".join(text), fmean(scores) if scores else None, list(flags))


def translate_lines(
    lines: Sequence[Sequence[Cell]],
    translate: Callable[[Iterable[str]], Mapping[str, Sequence[Translation]]],
) -> list[list[Translation]]:
    """Return each line's n-best list. Its entry r joins the entries r of the line's sentences."""
    sentences = (segment.sentence for line in lines for cell in line for segment in cell.segments)
    tagged = {sentence: Tagged(sentence) for sentence in sentences}
    ranked = translate(text for each in tagged.values() for text in (each.text, *each.enclosed))
    by_rank = [
        {source: at_rank(translations, rank) for source, translations in ranked.items()}
        for rank in range(max(map(len, ranked.values()), default=1))
    ]
    return [[_of_line(line, tagged, translated) for translated in by_rank] for line in lines]
