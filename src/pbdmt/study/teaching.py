"""What a language model reads when it teaches: only the kinds of input that it learned.

A teacher that learned single sentences, and is shown a sentence beside a copy of it, predicts the
copy. Its student then learns to copy, and answers in the wrong language.
"""

from collections.abc import Mapping

from pbdmt.errors import PbdmtError, at
from pbdmt.study.objectives import BidirectionalDistillation
from pbdmt.study.specs import Dataset, ModelSpec, Spec, TeacherCacheSpec


def _knows_sentences(teacher: ModelSpec, data: Dataset) -> bool:
    learned = {own.languages[0] for own in teacher.data if len(own.languages) == 1}
    return set(data.languages) <= learned


def _read_alone(data: Dataset, teacher: ModelSpec) -> bool:
    """Whether the teacher takes this dataset's sentences one at a time."""
    # The teacher cannot tell a pair's order, since positions restart at its second half.
    pairs = [set(own.languages) for own in teacher.data if own.parallel]
    if set(data.languages) in pairs:
        return False
    if data.parallel and pairs:
        # It knows other pairs. If it has seen these languages only in pairs, those are nearest.
        return _knows_sentences(teacher, data)
    return True


def _check_learned(
    data: Dataset, loss: BidirectionalDistillation, teacher: ModelSpec, alone: bool
) -> None:
    if not data.parallel and loss.monolingual == "none":
        return  # the teacher never reads it
    if alone and not _knows_sentences(teacher, data):
        languages = " and ".join(dict.fromkeys(data.languages))
        raise PbdmtError(
            f"{loss.teacher} would have to read single sentences of {languages}, which it did not "
            "learn. Give it monolingual text."
        )
    reads_switched_words = data.parallel and data.switching
    learned_switched_words = not alone and any(own.switching for own in teacher.data)
    if reads_switched_words and not learned_switched_words:
        raise PbdmtError(
            f"{loss.teacher} learned no {'-'.join(data.languages)} pairs with switched words, so "
            "it cannot teach these. Switch words for both models, or for neither."
        )


def with_teacher_inputs(model: ModelSpec, specs: Mapping[str, Spec]) -> ModelSpec:
    """Fill in `alone` of each PBD loss, and reset what its data leaves without effect.

    For plain pairs that the teacher learned, all then stay at their defaults, and out of the key.
    """
    objectives = dict(model.objectives)
    for name, loss in model.objectives.items():
        if not isinstance(loss, BidirectionalDistillation):
            continue
        teacher = specs[loss.teacher]
        cached = isinstance(teacher, TeacherCacheSpec)
        if isinstance(teacher, TeacherCacheSpec):
            teacher = specs[teacher.teacher]
        assert isinstance(teacher, ModelSpec)
        alone = [data for data in model.data if _read_alone(data, teacher)]
        with at(f"objectives.{name}"):
            if cached and alone:
                raise PbdmtError(f"the cache {loss.teacher} can hold only pairs that it learned.")
            for data in model.data:
                _check_learned(data, loss, teacher, data in alone)
        filled: dict[str, object] = {"alone": tuple(sorted({"-".join(d.languages) for d in alone}))}
        if not any(data.switching for data in model.data):
            filled["switched_words"] = True
        if all(data.parallel for data in model.data):
            filled["monolingual"] = "none"
        objectives[name] = loss.model_copy(update=filled)
    return model.model_copy(update={"objectives": objectives})
