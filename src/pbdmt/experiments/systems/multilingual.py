"""The multilingual systems of Tables 1 to 5. Each adds one thing to the one before.

m-Transformer   one model for all directions, with language tags
mRASP           and source words replaced from dictionaries
mRASP2          and monolingual text, and a contrastive loss
PBD-MT          and the two PBD losses, from a multilingual teacher
"""

from collections.abc import Iterable

from pbdmt.errors import at
from pbdmt.experiments.data.corpora import raw_text
from pbdmt.experiments.data.files import whole_file
from pbdmt.experiments.data.multilingual import MultilingualData
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.base import base_translator, pbd_losses, self_distilled_lm
from pbdmt.study.base import Ref
from pbdmt.study.model_settings import Sampling
from pbdmt.study.objectives.contrastive import Contrastive
from pbdmt.study.settings.study import BaselineSchedules, ReleasedModel
from pbdmt.study.specs.models import Dataset, ModelSpec, Transfer
from pbdmt.study.specs.outside_models import ReleasedModelSpec
from pbdmt.study.table_settings import Splits
from pbdmt.study.tables import Row, row_by_directions

M_TRANSFORMER = "m-Transformer"
MRASP = "mRASP"
MRASP2 = "mRASP2"
PBD_MT = "PBD-MT"


def _has_monolingual_data(model: ModelSpec) -> bool:
    return not all(dataset.parallel for dataset in model.data)


def _with_equal_passes(model: ModelSpec) -> ModelSpec:
    """Give monolingual examples updates of their own, so that they displace no pair."""
    if not _has_monolingual_data(model):
        return model
    share = model.sampling.monolingual_share
    if share is None:  # it follows from the sizes of the texts, which only the trainer can count
        return model.with_changes(lengthen_for_monolingual=True)
    return model.with_changes(training=model.training.lengthened(share))


class MultilingualSystems:
    """These systems are tested as they are, or are parents: the start of a bilingual child."""

    def __init__(self, specs: Specs) -> None:
        self.specs = specs
        self.study = specs.study
        self.data = MultilingualData(specs)
        self.settings = self.data.settings

    def _translator(self, train: Iterable[Dataset], dev: Iterable[Dataset]) -> ModelSpec:
        vocabulary = self.data.vocabulary
        model = base_translator(self.study, vocabulary, vocabulary, train, dev)
        with at("multilingual.translator"):
            return model.with_changes(self.settings.translator, language_tags=True)

    def m_transformer(self) -> ModelSpec:
        model = self._translator(self.data.pairs(), self.data.dev_sets())
        return model.with_changes(sampling=Sampling(temperature=self.settings.sampling.temperature))

    def mrasp(self) -> ModelSpec:
        return self.m_transformer().with_changes(data=self.data.switched_pairs())

    def mrasp2(self) -> ModelSpec:
        model = self.mrasp()
        contrastive = Contrastive(weight=self.settings.contrastive_weight)
        return model.with_changes(
            data=model.data + self.data.switched_sentences(),
            sampling=self.settings.sampling,
            objectives=model.objectives | {"contrastive": contrastive},
        )

    def pbd_mt(self) -> ModelSpec:
        return self.with_pbd_losses(self.mrasp2())

    def teacher(self) -> Ref:
        """Add the self-distilled LM of all the text. It sees switched words, as its students do."""
        train = self.data.switched_pairs() + self.data.sentences()
        model = self_distilled_lm(self.study, self.data.vocabulary, train, self.data.dev_sets())
        with at("multilingual.language_model"):
            model = model.with_changes(
                self.settings.language_model, language_tags=True, sampling=self.settings.sampling
            )
        return self.specs.add("lm", model)

    def with_pbd_losses(self, model: ModelSpec) -> ModelSpec:
        losses = pbd_losses(self.study, self.teacher())
        return model.with_changes(objectives=model.objectives | losses)

    def _model_of(self, system: str) -> ModelSpec:
        builders = {
            M_TRANSFORMER: self.m_transformer,
            MRASP: self.mrasp,
            MRASP2: self.mrasp2,
            PBD_MT: self.pbd_mt,
        }
        return builders[system]()

    def _released_model(self, name: str, files: ReleasedModel) -> Ref:
        spec = ReleasedModelSpec(
            checkpoint=whole_file(self.specs, files.checkpoint),
            vocabulary=self.data.released_vocabulary(name, files),
            directions=tuple(sorted(self.data.parallel)),
        )
        return self.specs.add(name, spec)

    def row(self, system: str, directions: Iterable[str]) -> Row:
        """Make a row in which one model, trained here or released, translates every direction."""
        name = system.lower()
        released = {str(row): files for row, files in self.settings.released_models.items()}
        if system in released:
            model = self._released_model(f"{name}-released", released[system])
        else:
            model = self.specs.add(name, _with_equal_passes(self._model_of(system)))
        return row_by_directions(system, dict.fromkeys(directions, model))

    def one_direction(self, train: Dataset, dev: Dataset) -> ModelSpec:
        """Return a bilingual model with the multilingual ones' vocabulary, size and schedule."""
        return self._translator([train], [dev])

    def with_bilingual_schedule(self, model: ModelSpec) -> ModelSpec:
        """Apply the settings for baselines that learn one direction from random weights."""
        with at("multilingual.bilingual"):
            return model.with_changes(self.settings.bilingual)

    def at_parents_size(self, model: ModelSpec) -> ModelSpec:
        with at("multilingual.parent"):
            return model.with_changes(self.settings.parent)

    def recipe(self, system: str) -> BaselineSchedules:
        recipes = {str(baseline): recipe for baseline, recipe in self.settings.recipes.items()}
        return recipes.get(system, BaselineSchedules())

    def with_own_pretraining(self, system: str, model: ModelSpec) -> ModelSpec:
        with at(f"multilingual.recipes.{system}.pretraining"):
            return model.with_changes(self.recipe(system).pretraining)

    def with_own_finetuning(self, system: str, child: ModelSpec) -> ModelSpec:
        recipe = self.recipe(system)
        fills_masks = child.network.decoder_input == "masked"
        with at(f"multilingual.recipes.{system}"):
            return child.with_changes(recipe.mask_predict if fills_masks else recipe.finetuning)

    def child(self, direction: str, splits: Splits) -> tuple[Ref, ModelSpec]:
        """Return a direction's cleaned text, and a model on it that can take a parent's weights."""
        languages = self.data.known_languages(direction)
        text = self.data.further_text(splits.train, languages)
        dev = raw_text(self.specs, splits.dev, languages)
        train = self.data.dataset(text, languages)
        model = self.one_direction(train, self.data.dev_set(dev, direction))
        return text, self.at_parents_size(model)

    def _parent(self, system: str) -> Ref:
        """Add a system as a parent. It is the model of Tables 1, 3 and 4 wherever it can be."""
        name = system.lower()
        model = self._model_of(system)
        tables = self.study.tables.requested().values()
        is_also_a_row = any(table.tests_multilingual_models for table in tables)
        if self.settings.parent or system in self.settings.recipes:
            name += "-parent"
        elif is_also_a_row and _has_monolingual_data(model):
            # The row takes further updates for its monolingual text, but all parents must stop
            # together. So this is another model, which still follows the study's changes to that.
            with at(f"models.{name}"):
                model = model.with_changes(self.study.models.get(name, {}))
            name += "-parent"
        return self.specs.add(name, self.with_own_pretraining(system, self.at_parents_size(model)))

    def started_from(self, system: str, child: ModelSpec, random: Iterable[str] = ()) -> ModelSpec:
        """Start a child from a multilingual system, but for the parts that stay `random`."""
        return initialised_from(self._parent(system), child, random)


def initialised_from(parent: Ref, child: ModelSpec, random: Iterable[str]) -> ModelSpec:
    """Start all of a child's parameters from its parent's, but for those that match `random`."""
    parts = ("*", *(f"!{pattern}" for pattern in random))
    return child.with_changes(initialise=(Transfer(model=parent, parts=parts),))
