"""Intervals: against scipy, in simulation, and on the recorded seeds."""

import itertools

import numpy as np
import pytest
import tiny
from scipy import stats

from pbdmt.corpus.text import read_lines
from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.statistics.intervals import NO_VARIANCE, Seeds, Uncertain, usual_variance
from pbdmt.evaluation.statistics.power import SENTENCE_VARIANCE, SYSTEM_VARIANCE, smallest_gain
from pbdmt.evaluation.statistics.significance import RESAMPLES, Estimate, estimate, mean, resamples
from pbdmt.study.base import slug
from pbdmt.workflow.project import Project


def difference(first, second, spread, others=()):
    usual = usual_variance(spread, [first, second, *others])
    return Uncertain.over(first, usual) - Uncertain.over(second, usual)


def differs(gain):
    low, high = gain.interval
    return low > 0 or high < 0


def exact(*values):
    """Seeds on a test set so large that it adds no luck."""
    return Seeds([Estimate(v, np.full(RESAMPLES, v)) for v in values])


def test_with_only_measured_luck_it_is_welchs_test():
    first, second = [30.1, 31.4, 30.9, 32.0], [29.0, 29.3, 28.1]
    ours = Uncertain.over(exact(*first), NO_VARIANCE) - Uncertain.over(exact(*second), NO_VARIANCE)
    theirs = stats.ttest_ind(first, second, equal_var=False)
    assert ours.p_value == pytest.approx(theirs.pvalue)
    assert ours.interval == pytest.approx(tuple(theirs.confidence_interval()))


def test_trainings_luck_is_never_zero():
    assert not differs(difference(exact(30.5), exact(30.0), 0.5))
    assert not differs(difference(exact(30.1, 30.1), exact(30.0, 30.0), 0.5))


def test_one_seed_takes_its_luck_from_the_other_rows():
    assert differs(difference(exact(33.0), exact(30.0), 0.5))
    assert not differs(difference(exact(33.0), exact(30.0), 0.5, [exact(20.0, 24.0, 28.0)]))


def half_width(gain):
    low, high = gain.interval
    return (high - low) / 2


def test_more_seeds_narrow_the_interval():
    def row(n):
        values = np.resize([0.5, -0.5], n)
        return exact(*values * 0.5 / values.std(ddof=1)) if n > 1 else exact(0.0)

    widths = [half_width(difference(row(n), row(n), 0.5)) for n in (1, 3, 5, 10, 100)]
    assert widths == sorted(widths, reverse=True)
    assert widths[-1] == pytest.approx(1.96 * 0.5 * np.sqrt(2 / 100), rel=0.02)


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


LINES = 200
DRAWS = resamples(LINES) / LINES


def simulated_row(random, seeds, mean, spread):
    """A metric that is a mean over sentences, with the variances that `power.py` assumes."""
    of_system = random.normal(mean, np.sqrt(SYSTEM_VARIANCE / 2), LINES)
    of_training = random.normal(0, spread, (seeds, 1))
    scores = of_system + of_training + random.normal(0, np.sqrt(SENTENCE_VARIANCE), (seeds, LINES))
    return Seeds(list(map(Estimate, scores.mean(axis=1), scores @ DRAWS.T)))


def simulated_gains(seeds, gain, spread, stated, teachers="none"):
    """Yield each simulated study's gain, and the true gain that its interval should cover."""
    random = np.random.default_rng(0)
    for _ in range(600):
        shared = random.normal(0, 0.5) if teachers == "shared" else 0
        students_spread = np.hypot(spread, 0.5) if teachers == "separate" else spread
        student = simulated_row(random, seeds, gain + shared, students_spread)
        baseline = simulated_row(random, seeds, 0, spread)
        yield difference(student, baseline, stated), gain + shared


@pytest.mark.parametrize("teachers", ["shared", "separate"])
@pytest.mark.parametrize("seeds", [2, 5])
def test_the_interval_covers_the_gain_of_the_method_or_of_its_one_teacher(teachers, seeds):
    gains = simulated_gains(seeds, 1.0, spread=0.3, stated=0.5, teachers=teachers)
    covered = [abs(gain.value - true) <= half_width(gain) for gain, true in gains]
    assert 0.95 <= np.mean(covered) < 1


def test_what_both_the_seeds_and_the_bootstrap_show_counts_once():
    """Without variance in training, the true one is known. Counted twice, it would be 1.5 times."""
    seeds = 10
    true_variance = (SYSTEM_VARIANCE + 2 * SENTENCE_VARIANCE / seeds) / LINES
    widths = [half_width(gain) for gain, _ in simulated_gains(seeds, 0, spread=0, stated=0.01)]
    assert np.mean(widths) == pytest.approx(1.96 * np.sqrt(true_variance), rel=0.05)


@pytest.mark.parametrize(("seeds", "spread"), [(1, 0.5), (3, 0.5), (4, 2.0)])
def test_the_detectable_gain_is_found_four_times_in_five(seeds, spread):
    gain = smallest_gain((seeds, seeds), spread, LINES, 0.05, usual_degrees=2 + 2 * seeds)
    found = [differs(each) for each, _ in simulated_gains(seeds, gain, spread, stated=spread)]
    assert 0.75 <= np.mean(found) <= 0.87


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
        for column, corpus in table.columns.items():
            reference = list(read_lines(store[corpus] / "de.txt"))
            metric = Metric("bleu", "de", [reference])
            draws = resamples(len(reference))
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
