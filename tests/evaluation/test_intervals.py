"""Intervals: against scipy, in simulation, and on the recorded seeds."""

import itertools

import numpy as np
import pytest
import tiny
from scipy import stats

from pbdmt.corpus.text import read_lines
from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.statistics.intervals import Seeds, Uncertain, usual_variance
from pbdmt.evaluation.statistics.significance import RESAMPLES, Estimate, estimate, mean, resamples
from pbdmt.study.base import slug
from pbdmt.workflow.project import Project


def difference(first, second, spread, others=()):
    usual = usual_variance(spread, [first, second, *others])
    return Uncertain.over(first, usual) - Uncertain.over(second, usual)


def differs(gain):
    low, high = gain.interval
    return low > 0 or high < 0


def exact(*values, shared=False):
    """Seeds on a test set so large that it adds no luck."""
    return Seeds([Estimate(v, np.full(RESAMPLES, v)) for v in values], shared)


def test_with_only_measured_luck_it_is_welchs_test():
    first, second = [30.1, 31.4, 30.9, 32.0], [29.0, 29.3, 28.1]
    ours = Uncertain.over(exact(*first), 0) - Uncertain.over(exact(*second), 0)
    theirs = stats.ttest_ind(first, second, equal_var=False)
    assert ours.p_value == pytest.approx(theirs.pvalue)
    assert ours.interval == pytest.approx(tuple(theirs.confidence_interval()))


def test_trainings_luck_is_never_zero():
    assert not differs(difference(exact(30.5), exact(30.0), 0.5))
    assert not differs(difference(exact(30.1, 30.1), exact(30.0, 30.0), 0.5))


def test_one_seed_takes_its_luck_from_the_other_rows():
    assert differs(difference(exact(33.0), exact(30.0), 0.5))
    assert not differs(difference(exact(33.0), exact(30.0), 0.5, [exact(20.0, 24.0, 28.0)]))


def test_more_seeds_do_not_average_a_shared_teachers_luck_away():
    values = [31.0, 31.1] * 5
    baseline = exact(*[30.7] * 10)
    assert differs(difference(exact(*values), baseline, 0.5))
    assert not differs(difference(exact(*values, shared=True), baseline, 0.5))


def share_called_different(seeds, spreads, gain=0.0):
    """Two rows whose table states a spread of 0.5. Each score has 0.25 of luck in its sentences."""
    random = np.random.default_rng(0)
    noise = 0.25 * random.standard_normal((sum(seeds), RESAMPLES))
    called = []
    for _ in range(1000):
        bootstraps = iter(noise)
        rows = [
            Seeds([Estimate(v, v + next(bootstraps)) for v in random.normal(centre, sd, n)])
            for centre, n, sd in zip((gain, 0), seeds, np.hypot(spreads, 0.25), strict=True)
        ]
        called.append(differs(difference(*rows, 0.5)))
    return np.mean(called)


@pytest.mark.parametrize(
    ("seeds", "spreads"),
    [
        ((1, 1), (0.5, 0.5)),
        ((3, 1), (0.5, 0.5)),
        ((2, 2), (1.0, 1.0)),
        ((3, 3), (0.5, 0.5)),
        ((3, 3), (3.0, 3.0)),
    ],
)
def test_equal_systems_differ_in_no_more_than_one_case_in_twenty(seeds, spreads):
    assert share_called_different(seeds, spreads) <= 0.05


@pytest.mark.parametrize(("seeds", "spreads"), [((1, 1), (0.65, 0.65)), ((3, 3), (2.0, 0.1))])
def test_the_limits_that_the_docs_state(seeds, spreads):
    """One seed leans on the stated spread, and Welch's test is bold where one row has all of it."""
    assert share_called_different(seeds, spreads) <= 0.07


def test_real_gains_are_found():
    assert share_called_different((1, 1), (0.3, 0.3), gain=3.0) > 0.9
    assert share_called_different((3, 3), (0.3, 0.3), gain=1.5) > 0.9


SEEDED = {
    "ablation": ["Transformer", "PBD-MT"],
    "controls": [
        *("Transformer", "Transformer, equal compute", "Real-token losses"),
        *("Ordinary MLM teacher", "R-Drop", "PBD-MT", "PBD-MT, more data"),
    ],
}


@pytest.mark.slow
@tiny.needs_shared
def test_recorded_seeds_of_one_system_are_seldom_called_different():
    """Each of 27 pairs is judged as two rows of one seed, beside the table's other rows."""
    project = Project.load({"study": "multi30k", "mirror": str(tiny.SHARED / "mirror")})
    called = []
    for name, systems in SEEDED.items():
        table = project.plan.tables[name]
        store = tiny.build(project, *table.columns.values())
        folder = tiny.ROOT / "results/recorded/multi30k/translations" / name
        cells = {}
        for number, (column, corpus) in enumerate(table.columns.items()):
            reference = list(read_lines(store[corpus] / "de.txt"))
            metric = Metric("bleu", "de", [reference])
            draws = resamples(len(reference), number)
            for system, seed in itertools.product(systems, (1, 2, 3)):
                lines = list(read_lines(folder / slug(system) / f"{column.key}.seed{seed}.txt.gz"))
                score = estimate(metric, metric.statistics(lines), draws)
                cells.setdefault((system, seed), []).append(score)
        rows = {s: Seeds([mean(cells[s, seed]) for seed in (1, 2, 3)]) for s in systems}
        for system, row in rows.items():
            others = [other for s, other in rows.items() if s != system]
            for one, other in itertools.combinations(row.estimates, 2):
                gain = difference(Seeds([one]), Seeds([other]), table.seed_spread, others)
                called.append(differs(gain))
    assert len(called) == 27
    assert sum(called) <= 1
