"""A row at a further seed, which reaches every model that the row is made from."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product

from pbdmt.study.base import Ref, with_inputs
from pbdmt.study.specs.models import ModelSpec, Trial
from pbdmt.study.specs.translations import Hop
from pbdmt.study.tables import Row


def _as_scored(trial: Trial, first: Trial) -> Trial:
    """Settings are chosen once, so the models that decide them stay those of the first seed."""
    additions = tuple(
        addition.with_changes(model=scored.model)
        for addition, scored in zip(trial.additions, first.additions, strict=True)
    )
    return trial.with_changes(model=first.model, additions=additions)


def _alone(model: Ref, seed: int) -> Ref:
    """Give a model this seed, and leave its teachers and parents at the first."""
    return Ref(f"{model}.seed{seed}", model.spec.with_changes(seed=seed))


class Seeding:
    def __init__(
        self, shared_teachers: bool | None, rows: Iterable[Row], was_stored: Callable[[str], bool]
    ) -> None:
        """Unless the study says, it goes on as what `was_stored` shows that it began."""
        self._seeded: dict[tuple[Ref, int], Ref] = {}
        if shared_teachers is None:
            shared_teachers = any(self._has_shared_a_teacher(row, was_stored) for row in rows)
        self.shares_teachers = shared_teachers

    def _throughout(self, ref: Ref, seed: int) -> Ref:
        """Give this seed to each model up to this spec that has no seed of its own."""
        if (ref, seed) not in self._seeded:
            first = ref.spec
            spec = with_inputs(first, partial(self._throughout, seed=seed))
            if isinstance(spec, ModelSpec) and isinstance(first, ModelSpec):
                trials = tuple(map(_as_scored, spec.trials, first.trials))
                spec = spec.with_changes(trials=trials, seed=seed if spec.seed == 1 else spec.seed)
            self._seeded[ref, seed] = ref if spec == first else Ref(f"{ref}.seed{seed}", spec)
        return self._seeded[ref, seed]

    def _has_shared_a_teacher(self, row: Row, was_stored: Callable[[str], bool]) -> bool:
        if not row.is_trained_here:
            return False
        for seed, chain in product(set(row.seeds) - {1}, row.chains.values()):
            model = chain[-1].model
            key = _alone(model, seed).key
            if was_stored(key) and key != self._throughout(model, seed).key:
                return True
        return False

    def chains(self, row: Row, seed: int) -> dict[str, tuple[Hop, ...]]:
        if seed == 1:
            return row.chains
        if not self.shares_teachers:
            return with_inputs(row.chains, partial(self._throughout, seed=seed))
        return {
            key: (*earlier_hops, with_inputs(last_hop, partial(_alone, seed=seed)))
            for key, (*earlier_hops, last_hop) in row.chains.items()
        }
