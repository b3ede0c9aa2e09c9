"""Our CPU time to the development BLEU of fairseq on Wu et al.'s recipe. This takes hours."""

import torch

from benchmarks.bench import TRANSFORMER, Figures, build, dev_set, fairseq
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.decoding.translator import Translator
from pbdmt.evaluation.metrics import Metric
from pbdmt.files.versioned import read_json
from pbdmt.files.writing import atomic
from pbdmt.interop.fairseq.importing import import_fairseq
from pbdmt.interop.fairseq.jobs import follow
from pbdmt.interop.fairseq.tools import binarise, training_options
from pbdmt.networks.stored import Model
from pbdmt.study.specs.models import ModelSpec
from pbdmt.workflow.project import Project

OUR_STUDY = "multi30k_tiny"
THEIR_STUDY = "multi30k_fairseq"
THEIR_MODEL = "transformer-fairseq-en-de"
DEV = "multi30k_val_tok.de-en"
EPOCHS = 10
"""They stop after so many without a better development loss, and average the last so many."""
BUDGETS = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0)
"""Multiples of our schedule. Each is a run of its own, since a model is good only once its rate has
fallen."""
LENGTH_PENALTIES = (1.0, 1.5)
"""Theirs and ours. Each model counts with its better one, so that the search favours neither."""


def _bleu(model: Model, project: Project) -> float:
    """Our decoder translates for both toolkits, since it gives fairseq-generate's output."""
    lines, references = dev_set(project, DEV)
    translator = Translator(model, exact=True)
    metric = Metric("pretokenized_bleu", "de", [references])
    return max(
        metric.score(translator.translate(lines, as_is=True, length_penalty=penalty))
        for penalty in LENGTH_PENALTIES
    )


def _mean(models: list[Model]) -> Model:
    """Return the first of these models, with the mean of all their weights."""
    weights = [model.network.state_dict() for model in models]
    means = {name: torch.stack([each[name] for each in weights]).mean(0) for name in weights[0]}
    models[0].network.load_state_dict(means)
    return models[0]


def _fairseq_figures(study: str) -> Figures:
    """Train on one core, or go on from the last epoch, unless an earlier call has finished."""
    inputs = Project.load({"study": study}).plan.named[THEIR_MODEL].inputs
    project = build(*inputs, study=study)
    spec = project.plan.named[THEIR_MODEL].spec_as(ModelSpec, "model")
    vocabulary = Vocabulary.load(project.store[spec.vocabularies["source"]])
    peer = fairseq(project, threads=1)
    folder = project.results / "time_to_quality" / project.plan.keys[THEIR_MODEL]

    if not (folder / "data").exists():
        with atomic(folder / "data", folder=True) as data:
            binarise(peer, spec, project.store, {"en": vocabulary, "de": vocabulary}, data)
    if not (folder / "finished").exists():
        options = training_options(spec) | {"patience": EPOCHS, "keep_last_epochs": EPOCHS}
        lines = peer.lines("train", folder / "data", save_dir=folder, **options)
        follow(lines, folder / "journal.json")
        (folder / "finished").touch()

    last_epochs = sorted(folder.glob("checkpoint[0-9]*.pt"))
    model = _mean([import_fairseq(path, vocabulary, vocabulary, "en-de") for path in last_epochs])
    journal = read_json(folder / "journal.json")
    return {
        "bleu": _bleu(model, project),
        "seconds": journal["seconds"],
        "updates": journal["validations"][-1]["step"],
    }


def _our_figures(study: str, budget: float) -> Figures:
    project = build(TRANSFORMER, study=study, budget=budget, cores=1)
    folder = project.store[TRANSFORMER]
    provenance = read_json(folder / "provenance.json")
    return {
        "bleu": _bleu(Model.load(folder), project),
        "seconds": provenance["seconds"],
        "updates": read_json(folder / "metrics.json")["steps"],
        "precision": provenance["precision"],
    }


def time_to_quality(our_study: str = OUR_STUDY, their_study: str = THEIR_STUDY) -> Figures:
    """The ratio is that of our shortest run which reaches fairseq's BLEU. Without one, none."""
    theirs = _fairseq_figures(their_study)
    attempts = []
    for budget in BUDGETS:
        ours = _our_figures(our_study, budget)
        attempts.append(ours)
        if ours["bleu"] >= theirs["bleu"]:
            ratio = theirs["seconds"] / ours["seconds"]
            return {"ratio": ratio, "fairseq": theirs, "pbdmt": attempts}
    return {"ratio": None, "fairseq": theirs, "pbdmt": attempts}
