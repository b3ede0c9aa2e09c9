"""The jobs that translate: test sets for a table, or training text for another model."""

from typing import ClassVar, Literal

from pydantic import NonNegativeInt, PositiveInt

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Direction, Language, Name, Ref, Settings, Source
from pbdmt.study.costs import FlopsPerToken, flops_per_token
from pbdmt.study.objectives.base import LEARNING_PASSES
from pbdmt.study.recipes import Decoding
from pbdmt.study.specs.base import (
    SENTENCE_BYTES,
    SENTENCE_TOKENS,
    Cost,
    JobKind,
    Outline,
    Planning,
    Spec,
    lines_of,
    lookup,
)
from pbdmt.study.specs.models import ModelSpec


class Hop(Settings):
    """One model translating in one direction. Pivot translation takes two."""

    model: Ref
    direction: Direction


class TranslationSpec(Spec):
    """Test sets, translated by a chain of models. Most chains have one."""

    stage = "translate"
    runs = JobKind(
        rule="translate",
        about="Translate all of a row's test sets.",
        function="pbdmt.decoding.job:translate_test_sets",
        device="one",
        follows_inputs=True,
        translates_test_sets=True,
    )
    runs_in_fairseq: ClassVar[JobKind] = JobKind(
        rule="fairseq_translate",
        about="Translate a row's test sets with fairseq-generate.",
        function="pbdmt.jobs.fairseq:translate",
        takes_job=True,
        environment="fairseq",
        follows_inputs=True,
        translates_test_sets=True,
    )

    toolkit: Literal["pbdmt", "fairseq"] = "pbdmt"
    chain: tuple[Hop, ...]
    test_sets: dict[Name, Ref]
    decoding: Decoding
    timed: bool = False
    """Also measure the latency of one sentence at a time."""

    @property
    def job_kind(self) -> JobKind:
        return self.runs_in_fairseq if self.toolkit == "fairseq" else self.runs


class MultiwayTranslationSpec(Spec):
    """Test sets of several directions, translated by one model."""

    stage = "translate_multiway"
    runs = JobKind(
        rule="translate_multiway",
        about="Translate the test sets of all of a row's directions.",
        function="pbdmt.decoding.job:translate_multiway",
        device="one",
        follows_inputs=True,
        translates_test_sets=True,
    )

    model: Ref
    test_sets: dict[Direction, dict[Name, Ref]]
    decoding: Decoding


class OutsideTranslationSpec(Spec):
    """One test set's translation by a system that ran elsewhere."""

    stage = "import_translation"
    runs = JobKind(
        rule="import_translation",
        about="Take an outside system's output into the store, and check its lines.",
        function="pbdmt.evaluation.outside_outputs:import_translation",
        priority=2,  # so that a wrong file is found before any training
        follows_inputs=True,
        translates_test_sets=True,
    )

    file: Source
    test_set: Ref
    language: Language
    file_name: str
    """What the copy is called."""


class TranslatedCorpusSpec(Spec):
    """Every `shards`-th line of a text, from line `shard` on, beside a model's translation."""

    stage = "translate_corpus"
    runs = JobKind(
        rule="translate_corpus",
        about="Translate one shard of a training text.",
        function="pbdmt.decoding.job:translate_corpus",
        device="one",
        hours=12,
        priority=2,
    )

    hop: Hop
    text: Ref
    shard: NonNegativeInt
    shards: PositiveInt
    decoding: Decoding
    first: PositiveInt | None = None
    """Take only so many of the text's lines."""

    def check(self, planning: Planning) -> None:
        model = lookup(planning.specs, self.hop.model, ModelSpec, "model")
        is_multilingual = len(model.directions) > 1  # it may then translate zero-shot
        if self.hop.direction not in model.directions and not is_multilingual:
            raise PbdmtError(f"{self.hop.model} does not translate {self.hop.direction}.")

    def expected_lines(self, plan: Outline, name: str) -> float:
        return (self.first or lines_of(plan, self.text)) / self.shards

    def cost(self, plan: Outline, name: str) -> Cost:
        lines = lines_of(plan, name)
        model = FlopsPerToken.of(plan, self.hop.model).model
        forward = flops_per_token(plan, model) / LEARNING_PASSES
        tokens = SENTENCE_TOKENS * (1 + self.decoding.beam)  # the source, and each hypothesis
        return Cost(flops=lines * tokens * forward, disk_bytes=2 * lines * SENTENCE_BYTES)
