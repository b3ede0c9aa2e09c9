"""Writing a first study: its corpora, and the rows that fit the time."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import chain, count
from pathlib import Path

from pbdmt.corpus.text import normalise
from pbdmt.errors import PbdmtError
from pbdmt.files.locations import OWN_STUDY
from pbdmt.files.writing import remove, write_text
from pbdmt.starter import held_out
from pbdmt.starter.draft import Draft
from pbdmt.starter.fitting import fit_to_time
from pbdmt.starter.given_models import GivenModel, open_parent, open_teacher
from pbdmt.starter.machine import Machine
from pbdmt.starter.rounds import EarlierRound
from pbdmt.starter.survey import Survey, UserCorpus, survey_corpus, survey_with_shared_hints
from pbdmt.study.reading import Hints
from pbdmt.study.specs.costs import peak_bytes, require_memory
from pbdmt.study.specs.models import ModelSpec

EXAMPLE_ROWS = 2
EXAMPLE_CHARACTERS = 100
PAIRS_AN_HOUR = 12_500
"""Without a GPU, a corpus gets an hour for so many pairs by default, within these limits."""
FEWEST_HOURS = 0.8
MOST_HOURS = 8
GPU_HOURS = 24
HOUR = 3600
ROUNDING_ALLOWANCE = 1.1
"""A schedule is rounded, and so may take a little longer than it was given."""


def _refuse_unused(pair: tuple[str, ...], corpora: Sequence[UserCorpus]) -> None:
    is_multilingual = any(corpus.role == "more" for corpus in corpora)
    for corpus in corpora:
        if corpus.role == "more" and set(corpus.languages) == set(pair):
            raise PbdmtError("--more is for other pairs. For more of the same, repeat --train.")
        if corpus.role == "monolingual" and not is_multilingual and corpus.languages[0] not in pair:
            raise PbdmtError(
                f"--monolingual {corpus.languages[0]} is in neither language of the pair."
            )


def _print_survey(name: str, survey: Survey) -> None:
    print(f"{name}: {survey.lines:,} lines, {survey.usable_lines:,} of them usable")
    if survey.untranslated:
        print(f"  {survey.untranslated:,} have the same text on both sides, and are left out")
    for note in survey.reading.summary():
        print(f"  {note}")
    # Examples let a person see which text is taken for which language.
    for rank in sorted(survey.sample)[:EXAMPLE_ROWS]:
        for language, text in zip(survey.corpus.languages, survey.sample[rank], strict=True):
            print(f"  {language}: {normalise(text)[:EXAMPLE_CHARACTERS]}")


def _survey_all(
    corpora: Sequence[UserCorpus],
    hints: Hints,
    trusted: bool,
    parent: GivenModel | None,
    earlier: EarlierRound | None,
) -> dict[str, Survey]:
    """Survey the corpora, and name each new one by its role: train, train_2, and so on."""
    surveys = {}
    taken = set(earlier.written["corpora"] if earlier else ())
    for name, (corpus, own_hints, is_trusted) in earlier.corpora.items() if earlier else ():
        surveys[name] = survey_corpus(corpus, own_hints, trusted=is_trusted, on_command_line=False)
        print(f"{name}: {surveys[name].lines:,} lines, in the study already")
    known_files = [[path.resolve() for path in each.corpus.files] for each in surveys.values()]
    learned = parent.learned if parent else ()
    for corpus in corpora:
        if [path.resolve() for path in corpus.files] in known_files:
            continue
        names = chain([corpus.role], (f"{corpus.role}_{number}" for number in count(2)))
        name = next(name for name in names if name not in taken)
        taken.add(name)
        survey = survey_with_shared_hints(corpus, hints, trusted=trusted, learned=learned)
        _print_survey(name, survey)
        if not survey.usable_lines:
            raise PbdmtError(f"cleaning would drop all of {corpus.files[0]}. See `pbdmt corpus`.")
        surveys[name] = survey
    return surveys


def _default_hours(draft: Draft, machine: Machine) -> float:
    if machine.on_gpu:
        return GPU_HOURS
    hours = draft.usable_pairs("train", "more") / PAIRS_AN_HOUR
    return round(min(MOST_HOURS, max(FEWEST_HOURS, hours)), 1)


def _duration(seconds: float) -> str:
    if seconds < 2 * HOUR:
        return f"{seconds / 60:.0f} minutes"
    return f"{seconds / HOUR:.0f} hours"


def write_study(
    folder: Path,
    pair: tuple[str, ...],
    corpora: Sequence[UserCorpus],
    hints: Hints,
    parent: str | None,
    teacher: str | None,
    hours: float | None,
    trusted: bool,
    earlier: EarlierRound | None,
) -> None:
    """Write `study.yaml` and any held-out sets, or add the corpora to an `earlier` study."""
    study_file = folder / OWN_STUDY
    held_out_folder = folder / held_out.FOLDER
    if earlier:
        parent = parent or earlier.parent
        teacher = teacher or earlier.teacher
    for path in () if earlier else (study_file, held_out_folder):
        if os.path.lexists(path):
            raise PbdmtError(f"{path} exists. Choose another folder, or give --add to add data.")
    earlier_corpora = [each.corpus for each in earlier.corpora.values()] if earlier else []
    _refuse_unused(pair, [*earlier_corpora, *corpora])
    parent_start = open_parent(parent, pair) if parent else None
    teacher_start = open_teacher(teacher) if teacher else None
    surveys = _survey_all(corpora, hints, trusted, parent_start, earlier)
    held_out.refuse_equal_sets(surveys)
    draft = Draft(folder, surveys, parent_start, teacher_start, earlier)
    machine = Machine()
    hours = hours or _default_hours(draft, machine)

    with ExitStack() as on_failure:
        if not earlier:  # whose sets stay
            on_failure.callback(remove, held_out_folder if folder.exists() else folder)
            folder.mkdir(parents=True, exist_ok=True)
            for role, pairs in held_out.draw_sets(folder, surveys, earlier={}).items():
                print(f"{role}: {pairs:,} pairs held out of train")
        fit = fit_to_time(draft, machine, hours * HOUR)
        models = draft.plan(fit.size, fit.dropped).of_kind(ModelSpec)
        require_memory(models, machine.memory, "this machine")
        if earlier:
            print(f"The study as it was, with any sizes of your own, is now {earlier.keep()}.")
        write_text(study_file, draft.text(fit.size, fit.dropped))
        on_failure.pop_all()

    print(f"\nWrote {study_file}. Expected time: about {_duration(fit.seconds)} on {machine}.")
    peak = max(peak_bytes(ref.spec_as(ModelSpec, "model")) for ref in models)
    print(f"Its largest job needs about {peak / 1e9:.1f} GB of memory.")
    if fit.size.share < 1:
        print(f"The Transformer gets {fit.size.share:.0%} of the updates that it could use.")
    if fit.dropped:
        print(
            f"To fit --hours {hours:g}, it leaves out these rows: {', '.join(fit.dropped)}. With "
            f"all, it would take about {_duration(fit.seconds_for_all)}."
        )
    if fit.seconds > ROUNDING_ALLOWANCE * hours * HOUR:
        print(
            "It still takes longer, since fewer updates would give a poor model. For a quick "
            "trial, run it with `--config budget=0.1`."
        )
