"""What a language model reads when it teaches: only the kinds of input that it learned.

A teacher that learned single sentences, and is shown a sentence beside a copy of it, predicts the
copy. Its student then learns to copy, and answers in the wrong language.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pbdmt.errors import PbdmtError

if TYPE_CHECKING:
    from pbdmt.study.specs.models import Dataset, ModelSpec


def _learned_single_sentences(teacher: ModelSpec, data: Dataset) -> bool:
    learned = {own.languages[0] for own in teacher.data if len(own.languages) == 1}
    return set(data.languages) <= learned


def reads_alone(teacher: ModelSpec, data: Dataset) -> bool:
    """Whether the teacher takes this dataset's sentences one at a time, and not as pairs."""
    # The teacher cannot tell a pair's order, since positions restart at its second half.
    learned_pairs = [set(own.languages) for own in teacher.data if own.parallel]
    if set(data.languages) in learned_pairs:
        return False
    if data.parallel and learned_pairs:
        # It knows other pairs. If it has seen these languages only in pairs, those are nearest.
        return _learned_single_sentences(teacher, data)
    return True


def check_teacher_learned(teacher: ModelSpec, name: str, data: Dataset) -> None:
    """Refuse a dataset that the teacher would have to read in a form that it did not learn."""
    alone = reads_alone(teacher, data)
    if alone and not _learned_single_sentences(teacher, data):
        languages = " and ".join(dict.fromkeys(data.languages))
        raise PbdmtError(
            f"{name} would have to read single sentences of {languages}, which it did not "
            "learn. Give it monolingual text."
        )
    reads_switched_words = data.parallel and data.switching
    learned_switched_words = not alone and any(own.switching for own in teacher.data)
    if reads_switched_words and not learned_switched_words:
        raise PbdmtError(
            f"{name} learned no {'-'.join(data.languages)} pairs with switched words, so "
            "it cannot teach these. Switch words for both models, or for neither."
        )
