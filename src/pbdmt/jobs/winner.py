"""Choosing on the development set: each model's search, and then a table's best model."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pbdmt.corpus.matching import Learned, leaked_rows
from pbdmt.corpus.text import Row, read_lines, stored_rows, write_lines
from pbdmt.decoding.translator import Translator
from pbdmt.errors import PbdmtError
from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.statistics.intervals import Seeds, Uncertain, usual_variance
from pbdmt.evaluation.statistics.significance import estimate, resamples
from pbdmt.files.locations import DECODING, MEMBERS, Inputs
from pbdmt.files.versioned import model_config, write_json
from pbdmt.study.base import reverse, sides
from pbdmt.study.choosing import deciding_metric
from pbdmt.study.model_settings import AsScored
from pbdmt.study.specs.winners import CHOICE, SEARCHES, SearchSpec, WinnerSpec

LEAST_GAIN = 0.2
"""Another search must beat the usual one by this much, since less is noise."""
DEV_FILES = ("source.txt", "reference.txt", "translation.txt")


def _figures(
    outputs: Iterable[Sequence[str]], reference: Sequence[str], language: str
) -> list[dict[str, float]]:
    metrics = [Metric(name, language, [reference]) for name in ("bleu", "chrf", "length_ratio")]
    return [{metric.name: metric.score(lines) for metric in metrics} for lines in outputs]


def _unseen_rows(spec: SearchSpec, inputs: Inputs) -> list[Row]:
    """The development pairs, without any that a parent learned from."""
    rows = list(stored_rows(inputs[spec.dev], sides(spec.hop.direction)))
    leaked = set(leaked_rows(rows, [], Learned(Path(file.location) for file in spec.learned)))
    if len(leaked) == len(rows):
        raise PbdmtError(
            f"the parent learned from every line of {spec.dev}, so none can choose a model. Give "
            "a development set that it has not seen."
        )
    return [row for index, row in enumerate(rows) if index not in leaked]


def choose_search(spec: SearchSpec, inputs: Inputs, out: Path) -> None:
    source, target = sides(spec.hop.direction)
    lines, reference = zip(*_unseen_rows(spec, inputs), strict=True)
    translator = Translator.load(*(inputs[model] for model in spec.hop.models))
    outputs = [
        translator.translate_segments(lines, source, target, each) for each in spec.decodings
    ]
    figures = _figures(outputs, reference, target)
    metric = deciding_metric(figures)
    merits = [each[metric] for each in figures]
    merits[0] += LEAST_GAIN
    best = merits.index(max(merits))

    tried = [
        {"label": decoding.label, **figures[number], "chosen": number == best}
        for number, decoding in enumerate(spec.decodings)
    ]
    write_json(out / SEARCHES, {"direction": spec.hop.direction, "tried": tried})
    as_scored = AsScored(decoding=spec.decodings[best], direction=spec.hop.direction)
    write_json(out / DECODING, as_scored.model_dump())
    for name, text in zip(DEV_FILES, (lines, reference, outputs[best]), strict=True):
        write_lines(out / name, text)


def judge(
    outputs: Mapping[str, Sequence[str]], reference: Sequence[str], language: str, spread: float
) -> dict[str, Any]:
    """Rank the rows' translations, and give the winner's lead over the runner-up and the first row.

    `spread` is the standard deviation of BLEU between seeds, which the intervals allow for.
    """
    figures = dict(zip(outputs, _figures(outputs.values(), reference, language), strict=True))
    name = deciding_metric(figures.values())
    metric = Metric(name, language, [reference])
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
    return {"winner": winner, "metric": name, "scores": values, "leads": leads, "figures": figures}


def _copy_models(folders: Sequence[Path], out: Path) -> None:
    """The first model lies at the top, so that whatever takes a single model takes that."""
    for number, folder in enumerate(folders, 1):
        place = out if number == 1 else out / MEMBERS / str(number)
        shutil.copytree(folder, place, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))


def choose_model(spec: WinnerSpec, inputs: Inputs, out: Path) -> None:
    searches = dict(zip(spec.labels, spec.searches, strict=True))
    hops = {label: search.spec_as(SearchSpec, "search").hop for label, search in searches.items()}
    texts = {
        label: [list(read_lines(inputs[search] / name)) for name in DEV_FILES]
        for label, search in searches.items()
    }
    lines, reference, _ = texts[spec.labels[0]]
    direction = hops[spec.labels[0]].direction
    source, target = sides(direction)
    outputs = {label: output for label, (*_, output) in texts.items()}
    choice = judge(outputs, reference, target, spec.seed_spread)

    winner = choice["winner"]
    alone = {hop.model: choice["scores"][label] for label, hop in hops.items() if not hop.joined}
    members = sorted(hops[winner].models, key=lambda model: -alone.get(model, 0))
    _copy_models([inputs[model] for model in members], out)
    shutil.copy(inputs[searches[winner]] / DECODING, out)
    if len(members) > 1:
        choice["members"] = members
    if all(reverse(direction) in model_config(inputs[model])["directions"] for model in members):
        back = Translator.load(out).translate(reference, source=target, target=source, as_is=True)
        choice["reverse"] = Metric(choice["metric"], source, [lines]).score(back)
    write_json(out / CHOICE, choice)
