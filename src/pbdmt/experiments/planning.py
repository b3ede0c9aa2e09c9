"""From `--config` to the plan: find the study, read it, and run its experiments."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.experiments import dual_transfer_variants as variants
from pbdmt.experiments.ablation import ablation
from pbdmt.experiments.adaptation import adaptation
from pbdmt.experiments.cemat import cemat_ablation, cemat_bt, cemat_nat
from pbdmt.experiments.controls import controls, gain_by_size
from pbdmt.experiments.data import Specs
from pbdmt.experiments.dual_transfer import dual_transfer
from pbdmt.experiments.fairseq_check import fairseq_check
from pbdmt.experiments.finetune import finetune, pretraining
from pbdmt.experiments.global_distillation import global_distillation
from pbdmt.experiments.nat import nat
from pbdmt.experiments.supervised import supervised
from pbdmt.experiments.teacher_figures import add_teacher_figure
from pbdmt.experiments.triangular import triangular
from pbdmt.experiments.unseen import unsupervised, zero_shot
from pbdmt.files import WORKFLOW
from pbdmt.study.base import merged, read_yaml
from pbdmt.study.plan import Plan, make_plan
from pbdmt.study.settings import Run, Study
from pbdmt.study.sources import Corpus
from pbdmt.study.tables import Table

CONFIG = WORKFLOW / "config"

EXPERIMENTS: dict[str, Callable[[Specs, Any], Table]] = {
    "supervised": supervised,
    "finetune": finetune,
    "zero_shot": zero_shot,
    "unsupervised": unsupervised,
    "nat": nat,
    "ablation": ablation,
    "global_distillation": global_distillation,
    "dual_transfer": dual_transfer,
    "dual_transfer_size": variants.dual_transfer_size,
    "dual_transfer_directions": variants.dual_transfer_directions,
    "dual_transfer_bt": variants.dual_transfer_bt,
    "dual_transfer_domain": variants.dual_transfer_domain,
    "triangular": triangular,
    "cemat_ablation": cemat_ablation,
    "cemat_bt": cemat_bt,
    "cemat_nat": cemat_nat,
    "pretraining": pretraining,
    "controls": controls,
    "gain_by_size": gain_by_size,
    "adaptation": adaptation,
    "fairseq_check": fairseq_check,
}
"""One for each field of `table_settings.Tables`."""


def _shipped() -> dict[str, Path]:
    return {path.stem: path for path in (CONFIG / "studies").glob("*.yaml")}


def study_file(study: str) -> Path:
    if study in (shipped := _shipped()):
        return shipped[study]
    if not (path := Path(study).expanduser()).is_file():
        raise PbdmtError(f"{unknown('study', study, shipped)} Or give the path of a study file.")
    return path.absolute()


def _study_name(path: Path) -> str:
    """The folder under results/."""
    name = path.resolve().parent.name if path.stem == "study" else path.stem
    if name == "recorded" or name.startswith(".") or set(name) & set("{}"):
        raise PbdmtError(f"a study cannot be called {name!r}. Rename it.")
    return name


def _extended(content: Any) -> Any:
    if not isinstance(content, dict) or not (name := content.get("extends")):
        return content
    if str(name) not in (shipped := _shipped()):
        raise unknown("study to extend", name, shipped)
    return merged(_extended(read_yaml(shipped[name])), content)


def parse_study(content: Any, path: Path) -> Study:
    """The study, with the catalogue's corpora beside its own."""
    with at(catalogue := CONFIG / "corpora.yaml"):
        entries = read_yaml(catalogue).items()  # published corpora have their known flaws
        shipped = {name: Corpus.parse({"trust": True, **entry}) for name, entry in entries}
    with at(path):
        study = Study.parse(_extended(content))
    return study.model_copy(update={"corpora": shipped | study.corpora})


def plan_run(run: Run) -> Plan:
    with at(path := study_file(run.study)):
        content = read_yaml(path)
    return plan_study(parse_study(content, path), run, path)


def plan_study(study: Study, run: Run, path: Path) -> Plan:
    specs, tables = Specs(study, path.parent), []
    with at(path):
        for name, settings in study.tables:
            if settings is not None:
                with at(f"tables.{name}"):
                    tables.append(EXPERIMENTS[name](specs, settings))
        if not tables:
            raise PbdmtError(f"tables: name at least one of {', '.join(EXPERIMENTS)}.")
        for name, settings in study.figures:
            if settings is not None:
                with at(f"figures.{name}"):
                    add_teacher_figure(specs, name, settings)
        return make_plan(
            _study_name(path), study, run, specs.named, tables, specs.sentences, path.parent
        )
