"""The multilingual systems of Tables 1 to 5. Each adds one thing to the one before."""

from collections.abc import Iterable, Mapping
from typing import Any

from pbdmt.errors import at
from pbdmt.experiments.data import Specs
from pbdmt.experiments.multiway import Multiway
from pbdmt.experiments.systems import both_pbd, language_model
from pbdmt.study.base import Ref
from pbdmt.study.objectives import Contrastive, CrossEntropy, Objective
from pbdmt.study.recipes import Sampling
from pbdmt.study.specs import Dataset, Hop, ModelSpec, Transfer
from pbdmt.study.table_settings import Changes, Splits
from pbdmt.study.tables import Row

M_TRANSFORMER, MRASP, MRASP2, PBD_MT = "m-Transformer", "mRASP", "mRASP2", "PBD-MT"


def changed(model: ModelSpec, changes: Changes, key: str) -> ModelSpec:
    with at(key):
        return model.with_changes(dict(changes))


def having(model: ModelSpec, **fields: Any) -> ModelSpec:
    """Whole fields replaced, where `with_changes` would merge them."""
    return model.model_copy(update=fields)


def adding(model: ModelSpec, objectives: Mapping[str, Objective]) -> ModelSpec:
    return having(model, objectives={**model.objectives, **objectives})


def smoothing_of(model: ModelSpec) -> float:
    """For a loss that replaces its translation loss, which a table may have changed."""
    return getattr(model.objectives.get("translation"), "label_smoothing", 0.0)


def with_equal_passes(model: ModelSpec) -> ModelSpec:
    """Monolingual examples get updates of their own, so that they displace no pair."""
    if all(data.parallel for data in model.data):
        return model
    if share := model.sampling.monolingual_share:
        return having(model, training=model.training.lengthened(share))
    return having(model, lengthen_for_monolingual=True)


def separate_row(system: str, models: Mapping[str, Ref]) -> Row:
    """`models` is by direction."""
    return Row(system=system, chains={d: (Hop(model=m, direction=d),) for d, m in models.items()})


class Multilingual:
    def __init__(self, specs: Specs) -> None:
        self.specs, self.study, self.data = specs, specs.study, Multiway(specs)
        self.settings = self.data.settings

    def m_transformer(self) -> ModelSpec:
        settings, vocabulary = self.study.translator, self.data.vocabulary
        model = ModelSpec(
            network=settings.network,
            vocabularies={"source": vocabulary, "target": vocabulary},
            language_tags=True,
            data=self.data.pairs(switched=False),
            sampling=Sampling(temperature=self.settings.sampling.temperature),
            dev=self.data.dev_sets(),
            objectives={"translation": CrossEntropy(label_smoothing=settings.label_smoothing)},
            training=settings.training,
        )
        return changed(model, self.settings.translator, "multilingual.translator")

    def mrasp(self) -> ModelSpec:
        return having(self.m_transformer(), data=self.data.pairs(switched=True))

    def mrasp2(self) -> ModelSpec:
        model = self.mrasp()
        model = having(
            model, data=model.data + self.data.reconstructions(), sampling=self.settings.sampling
        )
        return adding(model, {"contrastive": Contrastive(weight=self.settings.contrastive_weight)})

    def teacher(self) -> Ref:
        text = self.data.pairs(switched=True) + self.data.sentences()
        model = language_model(self.study, self.data.vocabulary, text, self.data.dev_sets())
        model = having(model, language_tags=True, sampling=self.settings.sampling)
        model = changed(model, self.settings.language_model, "multilingual.language_model")
        return self.specs.add("lm", model)

    def pbd_mt(self) -> ModelSpec:
        return adding(self.mrasp2(), both_pbd(self.study, self.teacher()))

    def _named(self, system: str) -> tuple[str, ModelSpec]:
        build = {
            M_TRANSFORMER: self.m_transformer,
            MRASP: self.mrasp,
            MRASP2: self.mrasp2,
            PBD_MT: self.pbd_mt,
        }
        return system.lower(), build[system]()

    def row(self, system: str, directions: Iterable[str]) -> Row:
        released = next((m for s, m in self.settings.released_models.items() if s == system), None)
        if released:
            model = self.data.released_model(f"{system.lower()}-released", released)
        else:
            name, spec = self._named(system)
            model = self.specs.add(name, with_equal_passes(spec))
        return separate_row(system, dict.fromkeys(directions, model))

    @property
    def _has_unified_tables(self) -> bool:
        tables = self.study.tables
        return bool(tables.supervised or tables.zero_shot or tables.unsupervised)

    def at_parents_size(self, model: ModelSpec) -> ModelSpec:
        return changed(model, self.settings.parent or Changes(), "multilingual.parent")

    def one_direction(self, train: Dataset, dev: Dataset, *, as_parent: bool) -> ModelSpec:
        """The multilingual recipe on one direction, at the size of Table 1 or of the parents."""
        model = having(self.m_transformer(), data=(train,), dev=(dev,), sampling=Sampling())
        return self.at_parents_size(model) if as_parent else model

    def child(self, direction: str, splits: Splits) -> tuple[Ref, ModelSpec]:
        """A direction's own cleaned text, and a plain model of the parents' size on it."""
        pair = self.data.known(direction)
        self.data.check_raw(splits.train)
        text, dev = self.specs.clean(splits.train, pair), self.specs.corpus(splits.dev, pair)
        train, validation = self.data.dataset(text, pair), self.data.development(dev, direction)
        return text, self.one_direction(train, validation, as_parent=True)

    def from_scratch(self, model: ModelSpec) -> ModelSpec:
        return changed(model, self.settings.bilingual, "multilingual.bilingual")

    def started_from(self, system: str, model: ModelSpec, *parts: str) -> ModelSpec:
        name, parent = self._named(system)
        if self.settings.parent:
            name += "-parent"
        elif self._has_unified_tables and with_equal_passes(parent) != parent:
            # It is those tables' model, but stops when the other parents do.
            with at(f"models.{name}"):
                parent = parent.with_changes(self.study.models.get(name, {}))
            name += "-parent"
        reference = self.specs.add(name, self.at_parents_size(parent))
        return having(model, initialise=(Transfer(model=reference, parts=("*", *parts)),))
