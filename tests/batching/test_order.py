"""How often each dataset is drawn."""

from itertools import islice, takewhile

import numpy as np
import pytest
import tiny

from pbdmt.batching.examples import Examples
from pbdmt.batching.order import Cursor, epoch_sizes, shuffled
from pbdmt.study.model_settings import Sampling
from pbdmt.training.trainer import initial_model


def test_temperature_sampling_follows_its_formula_and_repeats_nothing_early():
    project = tiny.whole(corpora={"more": {"generated": {"lines": 20}}})
    spec, store = (
        project.plan.specs["mrasp2"],
        tiny.build(project, *project.plan.named["mrasp2"].inputs),
    )
    examples = Examples(spec.data, store, initial_model(spec, store))
    n, sampling = np.diff(examples.starts), Sampling(temperature=5, monolingual_share=0.25)
    sizes = epoch_sizes(examples, sampling)
    assert sizes[:4] / n[:4].sum() == pytest.approx(n[:4] ** 0.2 / (n[:4] ** 0.2).sum(), abs=0.002)
    assert sizes[4:].sum() / sizes.sum() == pytest.approx(0.25, abs=0.002)
    stream = list(
        takewhile(lambda found: found[1].epoch < 3, shuffled(examples, 400, 1, Cursor(), sampling))
    )
    drawn = np.split(
        np.bincount(np.concatenate([numbers for numbers, _ in stream]), minlength=len(examples)),
        examples.starts[1:-1],
    )
    assert [counts.sum() for counts in drawn] == (3 * sizes).tolist()
    assert all(np.ptp(counts) <= 1 for counts in drawn)
    resumed = islice(shuffled(examples, 400, 1, stream[30][1], sampling), 5)
    assert [numbers.tolist() for numbers, _ in resumed] == [
        numbers.tolist() for numbers, _ in stream[31:36]
    ]
