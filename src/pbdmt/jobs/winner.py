"""Choosing a table's best model on the development set, and saying how sure that choice is."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pbdmt.corpus.matching import Learned, leaked_rows
from pbdmt.corpus.text import Row, stored_rows
from pbdmt.decoding.translator import Translator
from pbdmt.errors import PbdmtError
from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.statistics.intervals import Seeds, Uncertain, usual_variance
from pbdmt.evaluation.statistics.significance import estimate, resamples
from pbdmt.files.locations import DECODING, Inputs
from pbdmt.files.versioned import model_config, write_json
from pbdmt.networks.stored import Model
from pbdmt.study.base import reverse, sides
from pbdmt.study.choosing import deciding_metric
from pbdmt.study.model_settings import AsScored, Decoding
from pbdmt.study.specs.winners import CHOICE, WinnerSpec


def judge(
    outputs: Mapping[str, Sequence[str]], reference: Sequence[str], language: str, spread: float
) -> dict[str, Any]:
    """Rank the rows' translations, and give the winner's lead over the runner-up and the first row.

    `spread` is the standard deviation of BLEU between seeds, which the intervals allow for.
    """
    metrics = {name: Metric(name, language, [reference]) for name in ("bleu", "chrf")}
    name = deciding_metric(
        [{name: metrics[name].score(lines) for name in metrics} for lines in outputs.values()]
    )
    metric = metrics[name]
    draws = resamples(len(reference))
    of_training = usual_variance(spread, [])  # chrF varies between seeds about as much as BLEU does
    scores = {}
    for label, lines in outputs.items():
        one_seed = Seeds([estimate(metric, metric.statistics(lines), draws)])
        scores[label] = Uncertain.over(one_seed, of_training)

    winner, *others = sorted(scores, key=lambda label: -scores[label].value)
    # A row that only copies the winner is no rival.
    rivals = [label for label in others if outputs[label] != outputs[winner]]
    baseline = next(iter(outputs))
    leads = []
    for rival in rivals:
        if rival in (rivals[0], baseline):
            lead = scores[winner] - scores[rival]
            low, high = lead.interval
            leads.append({"over": rival, "value": lead.value, "ci_low": low, "ci_high": high})
    values = {label: score.value for label, score in scores.items()}
    return {"winner": winner, "metric": name, "scores": values, "leads": leads}


def _copy_model(folder: Path, direction: str, decoding: Decoding, out: Path) -> None:
    """The copy translates as it did when it was chosen, without being told how."""
    shutil.copytree(folder, out, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    model = Model.load(folder)
    config = model.config.with_changes(length_penalty=decoding.length_penalty)
    replace(model, config=config).save(out)
    write_json(out / DECODING, AsScored(decoding=decoding, direction=direction).model_dump())


def _unseen_rows(spec: WinnerSpec, inputs: Inputs) -> list[Row]:
    """The development pairs, without any that a parent learned from."""
    rows = list(stored_rows(inputs[spec.dev], sides(spec.direction)))
    leaked = set(leaked_rows(rows, [], Learned(Path(file.location) for file in spec.learned)))
    if len(leaked) == len(rows):
        raise PbdmtError(
            f"the parent learned from every line of {spec.dev}, so none can choose a model. Give "
            "a development set that it has not seen."
        )
    return [row for index, row in enumerate(rows) if index not in leaked]


def choose_model(spec: WinnerSpec, inputs: Inputs, out: Path) -> None:
    source, target = sides(spec.direction)
    lines, reference = zip(*_unseen_rows(spec, inputs), strict=True)
    folders = {label: inputs[model] for label, model in zip(spec.labels, spec.models, strict=True)}
    decodings = dict.fromkeys(spec.labels, spec.decoding) | spec.own_decodings
    outputs = {
        label: Translator.load(folder).translate_segments(lines, source, target, decodings[label])
        for label, folder in folders.items()
    }
    choice = judge(outputs, reference, target, spec.seed_spread)
    winner = choice["winner"]
    _copy_model(folders[winner], spec.direction, decodings[winner], out)
    if reverse(spec.direction) in model_config(out)["directions"]:
        back = Translator.load(out).translate_segments(reference, target, source, decodings[winner])
        choice["reverse"] = Metric(choice["metric"], source, [lines]).score(back)
    write_json(out / CHOICE, choice)
