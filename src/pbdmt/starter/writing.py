"""Writing a first study: its corpora, and the largest recipe that fits the time."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from pbdmt.corpus.text import normalise
from pbdmt.errors import PbdmtError
from pbdmt.files.locations import OWN_STUDY
from pbdmt.files.writing import remove, write_text
from pbdmt.starter import held_out
from pbdmt.starter.draft import Draft
from pbdmt.starter.given_models import open_parent, open_teacher
from pbdmt.starter.machine import Machine
from pbdmt.starter.sizing import EPOCHS, SIZES, Size
from pbdmt.starter.survey import Survey, UserCorpus, survey_with_shared_hints
from pbdmt.study.reading import Hints

EXAMPLE_ROWS = 2
EXAMPLE_CHARACTERS = 100
FEWEST_EPOCHS = 5
"""If the time allows a network fewer epochs than this, the next smaller one is tried."""
SMALL_CORPUS_PAIRS = 50_000
NEARLY_FULL_SHARE = 0.95
HOUR = 3600


class _Recipe(NamedTuple):
    size: Size
    share: float
    """The share of the full schedules."""
    seconds: float


def _refuse_unused(corpora: Sequence[UserCorpus], parent: str | None, teacher: str | None) -> None:
    pair = corpora[0].languages
    extras = [corpus for corpus in corpora if corpus.role in ("more", "monolingual")]
    if parent and extras:
        raise PbdmtError(
            f"--finetune trains on the one pair, so it has no use for --{extras[0].role}."
        )
    is_multilingual = any(corpus.role == "more" for corpus in extras)
    if teacher and (parent or is_multilingual):
        raise PbdmtError(
            "--teacher gives a bilingual model its own vocabulary, so it goes with neither "
            "--finetune nor --more."
        )
    for corpus in extras:
        if set(corpus.languages) == set(pair):
            raise PbdmtError("--more is for other pairs. For more of the same, repeat --train.")
        if not is_multilingual and corpus.languages[0] not in pair:
            raise PbdmtError(
                f"--monolingual {corpus.languages[0]} is in neither language of the pair."
            )


def _print_survey(name: str, survey: Survey) -> None:
    print(f"{name}: {survey.lines:,} lines, {survey.usable_lines:,} of them usable")
    for note in survey.reading.summary():
        print(f"  {note}")
    # Examples let a person see which text is taken for which language.
    for source_hash in sorted(survey.sample)[:EXAMPLE_ROWS]:
        for language, text in zip(survey.corpus.languages, survey.sample[source_hash], strict=True):
            print(f"  {language}: {normalise(text)[:EXAMPLE_CHARACTERS]}")


def _survey_all(corpora: Sequence[UserCorpus], hints: Hints, trusted: bool) -> dict[str, Survey]:
    """Survey the corpora, and name each by its role: train, train_2, and so on."""
    surveys = {}
    seen = Counter[str]()
    for corpus in corpora:
        seen[corpus.role] += 1
        name = corpus.role if seen[corpus.role] == 1 else f"{corpus.role}_{seen[corpus.role]}"
        survey = survey_with_shared_hints(corpus, hints, trusted=trusted)
        _print_survey(name, survey)
        if not survey.usable_lines:
            raise PbdmtError(f"cleaning would drop all of {corpus.files[0]}. See `pbdmt corpus`.")
        surveys[name] = survey
    return surveys


def _default_hours(draft: Draft, machine: Machine) -> float:
    if machine.on_gpu:
        return 24
    if draft.usable_pairs < SMALL_CORPUS_PAIRS:
        return 0.5
    return 8


def _largest_recipe(draft: Draft, machine: Machine, seconds_allowed: float) -> _Recipe:
    """Choose the largest size that gets enough epochs in the time, or else the smallest."""
    sizes = [size for size in SIZES if draft.usable_pairs >= size.fewest_pairs]
    if not machine.on_gpu:
        sizes = [size for size in sizes if not size.needs_gpu]
    for size in sizes:
        full_plan = draft.plan(size, share=1)
        speed = machine.flops_per_second(full_plan)
        # The time is about a fixed part, plus a part in proportion to the share.
        fixed_seconds = machine.seconds(draft.plan(size, share=0), speed)
        training_seconds = max(1, machine.seconds(full_plan, speed) - fixed_seconds)
        seconds_left = max(0, seconds_allowed - fixed_seconds)
        share = min(1, seconds_left / training_seconds)
        if share * EPOCHS >= FEWEST_EPOCHS:
            break
    return _Recipe(size, share, machine.seconds(draft.plan(size, share), speed))


def _duration(seconds: float) -> str:
    if seconds < 2 * HOUR:
        return f"{seconds / 60:.0f} minutes"
    return f"{seconds / HOUR:.0f} hours"


def write_study(
    folder: Path,
    corpora: Sequence[UserCorpus],
    hints: Hints,
    parent: str | None,
    teacher: str | None,
    hours: float | None,
    trusted: bool,
) -> None:
    """Write `study.yaml` and any held-out sets. The first of the corpora is for training."""
    study_file = folder / OWN_STUDY
    held_out_folder = folder / held_out.FOLDER
    for path in (study_file, held_out_folder):
        if os.path.lexists(path):
            raise PbdmtError(f"{path} exists. Choose another folder, or delete it.")
    _refuse_unused(corpora, parent, teacher)
    parent_start = open_parent(parent, corpora[0].languages) if parent else None
    teacher_start = open_teacher(teacher) if teacher else None
    draft = Draft(folder, _survey_all(corpora, hints, trusted), parent_start, teacher_start)
    machine = Machine()
    hours = hours or _default_hours(draft, machine)

    with ExitStack() as on_failure:
        on_failure.callback(remove, held_out_folder if folder.exists() else folder)
        folder.mkdir(parents=True, exist_ok=True)
        for role, pairs in held_out.draw_sets(folder, draft.surveys).items():
            print(f"{role}: {pairs:,} pairs held out of train")
        recipe = _largest_recipe(draft, machine, hours * HOUR)
        write_text(study_file, draft.text(recipe.size, recipe.share))
        on_failure.pop_all()

    print(f"\nWrote {study_file}. Expected time: about {_duration(recipe.seconds)} on {machine}.")
    if recipe.share < NEARLY_FULL_SHARE:
        print(
            f"To fit {hours:g} hours, it has {recipe.share:.0%} of the full schedule. "
            "--hours allows more."
        )
