"""The job that trains a model, and the parts of its spec.

A model is a network, vocabularies, data with noise, objectives, parts from other models, parts
frozen, a schedule and a seed.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import Field, NonNegativeInt

from pbdmt.study.base import Language, Name, Ref, Settings
from pbdmt.study.keys import fingerprint
from pbdmt.study.model_settings import Network, Sampling, Substitution, Training
from pbdmt.study.noises import AnyNoise
from pbdmt.study.objectives import AnyObjective
from pbdmt.study.objectives.base import Architecture
from pbdmt.study.specs.base import JobKind, Spec

DIVERGED = "diverged.txt"
"""A file in a model's resume folder. While it is there, no job tries that model again."""


class Switching(Substitution):
    lexicon: Ref


class Dataset(Settings):
    """A token store, read as sentence pairs or, with one language, as single sentences.

    With the same language twice, each sentence is its own target.
    """

    tokens: Ref
    languages: tuple[Language, ...] = Field(min_length=1, max_length=2)
    text: Ref | None = None
    """The raw text, from which development BLEU is computed."""
    switching: Switching | None = None
    noise: AnyNoise | None = None
    """With a noise, the examples are a task of pretraining and not of translation."""
    lexicon: Ref | None = None
    """The dictionaries of a noise that switches words."""

    @property
    def parallel(self) -> bool:
        return len(set(self.languages)) == 2


class Transfer(Settings):
    """Parameters that start from another model's."""

    model: Ref
    """The name of the model to copy from."""
    parts: tuple[str, ...] = ("*",)
    """Patterns of parameter names, such as `encoder.*`. A leading `!` excludes."""
    rows: Literal["same", "token", "rank", "pieces"] = "same"
    """How embeddings' rows match: the vocabularies are equal; or rows pair up by token, or by
    number, and the rest stay random. `pieces` is by token, and a new token starts at the mean of
    the parent's pieces that spell it."""


class Addition(Settings):
    """A method that a model takes up if it helped on its own."""

    model: Ref
    """The model that tried it on its own. It must have beaten the first trial."""
    label: str
    objectives: dict[Name, AnyObjective] = {}
    data: tuple[Dataset, ...] = ()
    sampling: Sampling | None = None
    longer: float = 1.0
    """The factor on the updates, which more data needs."""

    def applied_to(self, model: "ModelSpec") -> "ModelSpec":
        steps = round(self.longer * model.training.steps)
        return model.with_changes(
            objectives=model.objectives | self.objectives,
            data=model.data + self.data,
            sampling=self.sampling or model.sampling,
            training=model.training.with_changes(steps=steps),
        )


class Trial(Settings):
    """One candidate of a tuned model."""

    model: Ref
    label: str
    settings: "ModelSpec"
    """What is trained at a further seed if it wins, with that seed's teachers and parents."""
    additions: tuple[Addition, ...] = ()
    """If this trial is the best, those of these that helped are added to it."""

    def settings_with(self, additions: Iterable[Addition]) -> "ModelSpec":
        settings = self.settings
        for addition in additions:
            settings = addition.applied_to(settings)
        return settings


class ModelSpec(Spec):
    stage = "train_model"
    is_model = True
    runs = JobKind(
        rule="train_model",
        function="pbdmt.jobs.training:train_model",
        takes_job=True,
        device="many",
        priority=1,
    )
    chooses: ClassVar[JobKind] = JobKind(
        rule="choose_trial",
        about="Take the trial with the best development score as a tuned row's model.",
        function="pbdmt.jobs.tuning:choose_trial",
        takes_job=True,
        priority=1,
    )
    runs_in_fairseq: ClassVar[JobKind] = JobKind(
        rule="fairseq_train_model",
        about="Preprocess and train with fairseq, and import the result.",
        function="pbdmt.jobs.fairseq:train_model",
        takes_job=True,
        environment="fairseq",
        hours=24,
    )

    toolkit: Literal["pbdmt", "fairseq"] = "pbdmt"
    network: Network
    vocabularies: dict[Literal["source", "target"], Ref]
    data: tuple[Dataset, ...]
    """Without any, the model is only put together from its parts."""
    dev: tuple[Dataset, ...] = Field(min_length=1)
    objectives: dict[Name, AnyObjective] = Field(min_length=1)
    """The first is the main one, whose tokens an update's losses are divided by."""
    initialise: tuple[Transfer, ...] = ()
    freeze: tuple[str, ...] = ()
    training: Training
    seed: NonNegativeInt = 1
    language_tags: bool = False
    sampling: Sampling = Sampling()
    lengthen_for_monolingual: bool = False
    """The trainer adds steps for the monolingual examples, whose share only it can count."""
    trials: tuple[Trial, ...] = ()
    """With any, the best one's settings replace these, but for the seed."""

    def key(self) -> str:
        """A key sorts the objectives, so it names the main one unless that is the usual one."""
        main = next(iter(self.objectives))
        if main == "translation" or len(self.objectives) == 1:
            return super().key()
        return fingerprint([super().key(), main])

    @property
    def job_kind(self) -> JobKind:
        if self.toolkit == "fairseq":
            return self.runs_in_fairseq
        if self.adopts_trial:
            return self.chooses
        return replace(self.runs, rule=self._training_rule())

    def _training_rule(self) -> str:
        """Name its stage in the paper. All five rules run the one trainer."""
        if not self.directions:
            return "pretrain_lm"
        if self.network.decoder_input != "shifted":
            return "train_nat"
        if any(transfer.parts != ("embeddings.*",) for transfer in self.initialise):
            return "finetune_model"
        if any(objective.kind == "pbd" for objective in self.objectives.values()):
            return "train_pbd_mt"
        return "train_model"

    @property
    def translates(self) -> bool:
        return "decoder" in self.network.layers

    @property
    def architecture(self) -> Architecture:
        """The kind of network, as far as it decides which objectives suit it."""
        network = self.network
        if not self.translates:
            return Architecture.PBD_TEACHER if network.self_distilling else Architecture.BERT
        if any(data.noise for data in self.data):
            return Architecture.DENOISER
        if network.decoder_input == "masked":
            return Architecture.MASK_PREDICT
        if network.decoder_input == "upsampled":
            return Architecture.CTC
        if network.right_to_left:
            return Architecture.RIGHT_TO_LEFT
        if "masked_decoder" in network.layers:
            return Architecture.TWO_DECODERS
        return Architecture.LEFT_TO_RIGHT

    @property
    def adopts_trial(self) -> bool:
        """At its trials' own seed, a tuned model is the best trial, and needs no training."""
        if not self.trials or any(trial.additions for trial in self.trials):
            return False
        return self.seed == self.trials[0].settings.seed

    @property
    def processes(self) -> int:
        """The most processes that can share its updates, whichever trial wins."""
        if self.adopts_trial:
            return 1
        candidates = [trial.settings for trial in self.trials] or [self]
        return min(spec.training.micro_batches for spec in candidates)

    @property
    def own_steps(self) -> int:
        return self.training.own_steps if self.data else 0

    @property
    def directions(self) -> tuple[str, ...]:
        """The directions that it is trained to translate."""
        if not self.translates:
            return ()
        datasets = self.data or self.dev
        pairs = {"-".join(data.languages) for data in datasets if data.parallel and not data.noise}
        return tuple(sorted(pairs))

    @property
    def languages(self) -> tuple[str, ...]:
        datasets = self.data or self.dev
        return tuple(sorted({language for data in datasets for language in data.languages}))

    def learns_from_pairs(self) -> list[set[str]]:
        datasets = self.data
        if self.training.select != "last":  # the development set then chooses the weights
            datasets += self.dev
        return [set(data.languages) for data in datasets if data.parallel]
