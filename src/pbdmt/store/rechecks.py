"""Results that an earlier release stored, and that a fix may have changed.

Most come out the same, and a new key would train all models again. So each such folder is checked
once against today's code. Only one that differs is made again, with all that follows from it.
"""

import filecmp
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from pkgutil import resolve_name

from pbdmt.errors import PbdmtError
from pbdmt.files.locations import LEARNED
from pbdmt.files.versioned import read_json
from pbdmt.files.writing import atomic
from pbdmt.study.base import Ref
from pbdmt.study.choosing import Choice, has_stopped_improving
from pbdmt.study.plan import Plan, distinct
from pbdmt.study.specs.base import Spec
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.text import CleanSpec, CorpusSpec, OverlapSpec

MARK = ".checked-1"
"""A file in each folder that agrees with today's code. A further fix raises its number."""


def _may_have_changed(spec: Spec) -> bool:
    if isinstance(spec, ModelSpec):
        return bool(spec.trials or spec.training.patience)
    return isinstance(spec, CorpusSpec | CleanSpec | OverlapSpec)


def unchecked(plan: Plan, store: Mapping[str, Path]) -> list[Ref]:
    candidates = distinct(ref for ref in plan.named.values() if _may_have_changed(ref.spec))
    return [ref for ref in candidates if store[ref].exists() and not (store[ref] / MARK).exists()]


def _gives_the_same_files(ref: Ref, store: Mapping[str, Path]) -> bool:
    spec = ref.spec
    if isinstance(spec, CorpusSpec):  # the checks change no line, and its user has accepted it
        spec = spec.with_changes(trusted=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        try:
            resolve_name(spec.job_kind.function)(spec, store, folder)
        except PbdmtError:
            return False  # its job will say why
        results = [*folder.rglob("*.txt"), *folder.glob("overlap.json")]
        names = [path.relative_to(folder) for path in results]
        equal, _, _ = filecmp.cmpfiles(folder, store[ref], names, shallow=False)
    return len(equal) == len(names)


def _makes_the_same_choices(spec: ModelSpec, folder: Path, store: Mapping[str, Path]) -> bool:
    """Trials and patience once went by BLEU, however low it was."""
    if spec.trials:
        then, now = read_json(folder / "tuning.json")["trials"], Choice(spec, store).notes["trials"]
        return [trial["chosen"] for trial in then] == [trial["chosen"] for trial in now]
    if spec.toolkit != "pbdmt":
        return True
    metrics = read_json(folder / "metrics.json")
    ran_to_the_end = metrics["steps"] >= spec.own_steps
    return ran_to_the_end or has_stopped_improving(metrics["validations"], spec.training)


def _is_still_right(ref: Ref, store: Mapping[str, Path]) -> bool:
    try:
        if isinstance(ref.spec, ModelSpec):
            return _makes_the_same_choices(ref.spec, store[ref], store)
        # Without its inputs, nothing speaks against it.
        has_inputs = all(store[source].exists() for source in ref.inputs)
        return not has_inputs or _gives_the_same_files(ref, store)
    except FileNotFoundError:
        return True


def changed_by_fixes(refs: Iterable[Ref], store: Mapping[str, Path]) -> set[str]:
    """Return the keys of those that today's code would make otherwise."""
    return {ref.key for ref in refs if not _is_still_right(ref, store)}


def mark_as_checked(ref: Ref, folder: Path) -> None:
    if isinstance(ref.spec, CleanSpec) and not (folder / LEARNED).exists():
        from pbdmt.corpus.clean import hashes_of_text

        with atomic(folder / LEARNED) as partial, partial.open("wb") as file:
            file.writelines(hashes_of_text(folder) if ref.spec.partition is None else ())
    if _may_have_changed(ref.spec):
        (folder / MARK).touch()
