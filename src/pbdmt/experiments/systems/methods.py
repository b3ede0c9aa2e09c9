"""One direction's rows in the table `methods`: every way to train that its data allows."""

from functools import cached_property

from pbdmt.errors import PbdmtError, at
from pbdmt.experiments.data.bilingual import bitext
from pbdmt.experiments.data.training_text import cleaned_text, token_store, translated_text
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.adapted import FINETUNED, PARENT, parent_and_finetuned
from pbdmt.experiments.systems.base import R_DROP, pbd_losses, with_language_tags, with_r_drop
from pbdmt.experiments.systems.bilingual import (
    TRANSFORMER,
    bilingual_lm,
    cached_if_asked,
    transformer,
)
from pbdmt.experiments.systems.multilingual import PBD_MT
from pbdmt.experiments.systems.other_pairs import EVEN_SAMPLING, OtherPairs
from pbdmt.experiments.systems.public_teaching import public_students
from pbdmt.study.base import Ref, reverse, sides, slug
from pbdmt.study.settings.methods import MethodsTask
from pbdmt.study.settings.study import Study
from pbdmt.study.specs.models import Addition, Dataset, ModelSpec, Trial
from pbdmt.study.specs.public_models import PublicTeaching
from pbdmt.study.specs.translations import Hop
from pbdmt.study.table_settings import BilingualTable, Splits

BOTH_DIRECTIONS = "Both directions"
BACK_TRANSLATION = "Back-translation"
MULTILINGUAL = "Multilingual parent"
DUAL_TRANSFER = "Dual transfer"
PIVOTING = "Pivoting"
PUBLIC_TEACHER = "PBD-MT, public teacher"
COMBINED = "Combined"
ENSEMBLE = "Ensemble"

PUBLIC_TEMPERATURE = 2.0
"""On Multi30k's development set, XLM-R taught better at 2 than at 1."""

STARTS = (TRANSFORMER, BOTH_DIRECTIONS, MULTILINGUAL, DUAL_TRANSFER, FINETUNED)
"""The rows that exclude each other. Combined takes the best of them."""
JOINED = (TRANSFORMER, R_DROP, PBD_MT, BOTH_DIRECTIONS, BACK_TRANSLATION)
"""The rows that have the Transformer's vocabulary, and so make up the ensemble."""


def _study_of(study: Study, task: MethodsTask) -> Study:
    """Return the study with one direction's vocabulary and translator in place of its own."""
    if task.translator.objectives:
        raise PbdmtError("translator takes only network and training.")
    with at("translator"):
        changes = {"network": task.translator.network, "training": task.translator.training}
        translator = study.translator.with_changes(changes)
    return study.with_changes(translator=translator, vocabulary=task.vocabulary or study.vocabulary)


class Methods:
    def __init__(self, specs: Specs, task: MethodsTask, direction: str, table: str) -> None:
        self.specs = specs.under(_study_of(specs.study, task))
        self.task = task
        self.direction = direction
        splits = task.model_dump(include=set(Splits.model_fields))
        as_table = BilingualTable(direction=direction, **splits)
        self.data = bitext(self.specs, as_table, f"{table}.{direction}")
        # A model from elsewhere knows more words than the pairs have, and so learns no markers.
        without_markers = self.specs.under(self.specs.study.with_changes(markers=False))
        self._unmarked = bitext(without_markers, as_table, f"{table}.{direction}.unmarked")
        self.baseline = transformer(self.specs.study, self.data)
        self.other_pairs = OtherPairs(self.specs, task, direction, table)
        self.chains: dict[str, tuple[Hop, ...]] = {}
        """Each row's models."""
        self._as_added: dict[str, ModelSpec] = {}
        self._add_rows()

    def _add_row(self, system: str, model: ModelSpec) -> None:
        name = self.specs.add(f"{slug(system)}-{self.direction}", model, shared=True)
        self.chains[system] = (Hop(model=name, direction=self.direction),)
        self._as_added[system] = model

    def _add_rows(self) -> None:
        task = self.task
        self._add_row(TRANSFORMER, self.baseline)
        self._add_row(R_DROP, with_r_drop(self.baseline))
        if self.specs.study.language_model:
            teacher = cached_if_asked(self.specs, self._teacher, self.data)
            losses = self.baseline.objectives | pbd_losses(self.specs.study, teacher)
            self._add_row(PBD_MT, self.baseline.with_changes(objectives=losses))
        self._add_row(BOTH_DIRECTIONS, self._both_directions())
        if self._target_text:
            self._add_row(BACK_TRANSLATION, self._with_back_translations())
        if task.more:
            self._add_row(MULTILINGUAL, self.other_pairs.multilingual_child())
            self._add_row(DUAL_TRANSFER, self.other_pairs.dual_transfer())
            pivot_chain = self.other_pairs.pivot_chain()
            if pivot_chain:
                self.chains[PIVOTING] = pivot_chain
        if task.finetune:
            parent, finetuned = parent_and_finetuned(self.specs, task.finetune, self._unmarked)
            if parent.translates:
                self.chains[PARENT] = (Hop(model=parent.name, direction=self.direction),)
            self._add_row(FINETUNED, finetuned)
        if task.teacher:
            *_, student = public_students(
                self.specs,
                self._unmarked,
                transformer(self.specs.study, self._unmarked),
                task.teacher,
                PublicTeaching(),
                PUBLIC_TEMPERATURE,
            )
            self._add_row(PUBLIC_TEACHER, student)

    @property
    def training_texts(self) -> list[Ref]:
        """All that may have a test sentence, for the count of leaks."""
        monolingual = [
            cleaned_text(self.specs, corpora, [language])
            for language, corpora in self.task.monolingual.items()
        ]
        return [*self.other_pairs.texts.values(), *monolingual]

    @cached_property
    def _teacher(self) -> Ref:
        assert self.specs.study.language_model
        monolingual = self.specs.study.language_model.monolingual | self.task.monolingual
        model = bilingual_lm(self.specs, self.data, monolingual)
        with at("language_model"):
            model = model.with_changes(self.task.language_model)
        return self.specs.add(f"lm-{self.direction}", model, shared=True)

    def _both_directions(self) -> ModelSpec:
        backward = self.data.train.with_changes(languages=sides(reverse(self.direction)))
        model = with_language_tags(self.baseline).with_changes(data=(self.data.train, backward))
        with at("both_directions"):
            return model.with_changes(self.task.both_directions)

    @cached_property
    def _target_text(self) -> Ref | None:
        _, target = sides(self.direction)
        corpora = self.task.monolingual.get(target)
        return cleaned_text(self.specs, corpora, [target]) if corpora else None

    def _back_translations(self, model: ModelSpec) -> Dataset:
        """Return them in this model's vocabulary. The model of both directions makes them."""
        assert self._target_text
        (hop,) = self.chains[BOTH_DIRECTIONS]
        pairs = translated_text(
            self.specs,
            f"back-translated-{self.direction}",
            Hop(model=hop.model, direction=reverse(self.direction)),
            self._target_text,
            shards=1,
            first=self.task.back_translated,
        )
        source, target = sides(self.direction)
        vocabularies = {source: model.vocabularies["source"], target: model.vocabularies["target"]}
        lacks_room_for_tag = model.network.max_positions <= self.specs.study.cleaning.max_tokens
        tagged = model.language_tags and lacks_room_for_tag
        # The vocabulary never saw this text, and <unk> in a target teaches a model to write it.
        tokens = token_store(self.specs, pairs, vocabularies, tagged=tagged, writable_in=target)
        return Dataset(tokens=tokens, languages=(source, target))

    def _with_back_translations(self) -> ModelSpec:
        data = (self.data.train, self._back_translations(self.baseline))
        with at("back_translation"):
            return self.baseline.with_changes(
                self.task.back_translation, data=data, sampling=EVEN_SAMPLING
            )

    def _model(self, system: str) -> tuple[Ref, ModelSpec]:
        (hop,) = self.chains[system]
        return hop.model, self._as_added[system]

    def _additions(self, start: ModelSpec, kept: list[str]) -> tuple[Addition, ...]:
        """List the methods that were tried on the Transformer, as they apply to this start.

        Each has any changes that the study's `models` make to its row, since it helped with them.
        """
        study = self.specs.study
        additions = []
        if R_DROP in kept:
            name, _ = self._model(R_DROP)
            model = self.specs.as_named(name, with_r_drop(start))
            loss = {"translation": model.objectives["translation"]}
            additions.append(Addition(model=name, label=R_DROP, objectives=loss))
        if BACK_TRANSLATION in kept:
            name, model = self._model(BACK_TRANSLATION)
            model = self.specs.as_named(name, model)
            back_translation = Addition(
                model=name,
                label=BACK_TRANSLATION,
                data=(self._back_translations(start),),
                sampling=EVEN_SAMPLING,
                longer=model.training.steps / self.baseline.training.steps,
            )
            additions.append(back_translation)
        if PBD_MT in kept and start == self.baseline:  # the teacher reads no other model's tokens
            name, model = self._model(PBD_MT)
            if BACK_TRANSLATION in kept:  # a cache lacks the back-translations
                uncached = pbd_losses(study, self._teacher)
                model = model.with_changes(objectives=model.objectives | uncached)
            losses = self.specs.as_named(name, model).objectives.copy()
            del losses["translation"]
            additions.append(Addition(model=name, label=PBD_MT, objectives=losses))
        return tuple(additions)

    def add_combined(self, kept: list[str]) -> None:
        """Add the row that combines what helped among these, unless there is nothing to combine."""
        if TRANSFORMER not in kept:
            return
        trials = []
        for system in STARTS:
            if system in kept:
                name, start = self._model(system)
                additions = self._additions(start, kept)
                trials.append(Trial(model=name, label=system, settings=start, additions=additions))
        plain, *other_starts = trials
        can_combine = len(plain.additions) > 1 or any(start.additions for start in other_starts)
        if not can_combine:
            return
        # Planning checks and prices the Transformer with every addition.
        model = plain.settings_with(plain.additions)
        self._add_row(COMBINED, model.with_changes(trials=tuple(trials)))
