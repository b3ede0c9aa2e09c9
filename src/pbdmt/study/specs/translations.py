"""The jobs that translate: test sets for a table, or training text for another model."""

from typing import ClassVar, Literal

from pydantic import NonNegativeInt, PositiveInt

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Direction, Language, Name, Ref, Settings, Source
from pbdmt.study.keys import fingerprint, keyed_fields
from pbdmt.study.model_settings import Decoding
from pbdmt.study.objectives.base import LEARNING_PASSES
from pbdmt.study.specs.base import SENTENCE_BYTES, SENTENCE_TOKENS, Cost, JobKind, Planning, Spec
from pbdmt.study.specs.costs import flops_per_token
from pbdmt.study.specs.models import ModelSpec


class Hop(Settings):
    """One model translating in one direction. Pivot translation takes two."""

    model: Ref
    direction: Direction
    joined: tuple[Ref, ...] = ()
    """Further models, with which it decodes as an ensemble."""

    @property
    def models(self) -> tuple[Ref, ...]:
        return self.model, *self.joined


class TranslationSpec(Spec):
    """A row's test sets, each translated by a chain of models. Most chains have one model.

    It has several chains where one model serves several directions, and is loaded only once.
    """

    stage = "translate"
    runs = JobKind(
        rule="translate",
        function="pbdmt.decoding.job:translate_test_sets",
        device="one",
        translates_test_sets=True,
    )
    runs_in_fairseq: ClassVar[JobKind] = JobKind(
        rule="fairseq_translate",
        about="Translate a row's test sets with fairseq-generate.",
        function="pbdmt.jobs.fairseq:translate",
        takes_job=True,
        environment="fairseq",
        translates_test_sets=True,
    )

    toolkit: Literal["pbdmt", "fairseq"] = "pbdmt"
    chains: dict[str, tuple[Hop, ...]]
    test_sets: dict[str, dict[Name, Ref]]
    """For each chain, the corpora by the name of their file."""
    decoding: Decoding
    searches: dict[str, Ref] = {}
    """For each chain whose search is chosen on development data, the job that chooses."""
    timed: bool = False
    """Also measure the latency of one sentence at a time."""

    @property
    def job_kind(self) -> JobKind:
        return self.runs_in_fairseq if self.toolkit == "fairseq" else self.runs

    def file(self, chain_key: str, test_set: str) -> str:
        """Where a test set's translation is, in the spec's folder."""
        return f"{chain_key}/{test_set}.txt" if len(self.chains) > 1 else f"{test_set}.txt"

    def key(self) -> str:
        """What a row calls a lone chain changes no output, and so stays out of the key."""
        fields = keyed_fields(self)
        chain_key, chain = fields.pop("chains").popitem()
        if len(self.chains) > 1:
            stage = "translate_multiway"
            fields["model"] = chain[0]["model"]
        else:
            stage = self.stage
            fields |= {"chain": chain, "test_sets": fields["test_sets"].get(chain_key, {})}
        return fingerprint([stage, self.version, fields])


class OutsideTranslationSpec(Spec):
    """One test set's translation by a system that ran elsewhere."""

    stage = "import_translation"
    runs = JobKind(
        rule="import_translation",
        about="Take an outside system's output into the store, and check its lines.",
        function="pbdmt.evaluation.system_files:import_translation",
        priority=2,  # so that a wrong file is found before any training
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
        model = self.hop.model.spec_as(ModelSpec, "model")
        is_multilingual = len(model.directions) > 1  # it may then translate zero-shot
        if self.hop.direction not in model.directions and not is_multilingual:
            raise PbdmtError(f"{self.hop.model} does not translate {self.hop.direction}.")

    def expected_lines(self) -> float:
        return (self.first or self.text.spec.expected_lines()) / self.shards

    def cost(self) -> Cost:
        lines = self.expected_lines()
        forward = flops_per_token(self.hop.model.spec_as(ModelSpec, "model")) / LEARNING_PASSES
        tokens = SENTENCE_TOKENS * (1 + self.decoding.beam)  # the source, and each hypothesis
        return Cost(flops=lines * tokens * forward, disk_bytes=2 * lines * SENTENCE_BYTES)
