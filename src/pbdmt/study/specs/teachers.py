"""The jobs that run a trained language model: over its students' data, or for a figure."""

from typing import Literal

from pbdmt.study.base import Language, Ref
from pbdmt.study.model_settings import TeacherCache
from pbdmt.study.specs.base import SENTENCE_TOKENS, Cost, JobKind, Spec
from pbdmt.study.specs.costs import FlopsPerToken
from pbdmt.study.specs.models import Dataset

ENTRY_BYTES = 4
"""A cache's entry is a 16-bit id and a 16-bit weight."""


class AnyCacheSpec(Spec):
    """A sparse copy of a teacher's distribution at each training token."""

    data: tuple[Dataset, ...]

    @property
    def keeps_probabilities(self) -> bool:
        """Whether its weights are the teacher's probabilities, and not the counts of a sample."""
        raise NotImplementedError

    def expected_tokens(self) -> float:
        pairs = sum(data.tokens.spec.expected_lines() for data in self.data)
        return 2 * SENTENCE_TOKENS * pairs


class TeacherCacheSpec(AnyCacheSpec):
    """The cache of one of our own language models."""

    stage = "cache_teacher"
    runs = JobKind(
        rule="cache_teacher",
        function="pbdmt.training.teacher_cache:cache_teacher",
        device="one",
        priority=2,
    )

    teacher: Ref
    cache: TeacherCache

    @property
    def keeps_probabilities(self) -> bool:
        return self.cache.method == "top_k"

    def cost(self) -> Cost:
        tokens = self.expected_tokens()
        teacher = FlopsPerToken.of(self.teacher)
        return Cost(
            flops=tokens * (teacher.encoder + teacher.output),
            disk_bytes=tokens * self.cache.entries * ENTRY_BYTES,
        )


class ProbeSpec(Spec):
    """A language model's part in a figure."""

    stage = "probe_teacher"
    runs = JobKind(
        rule="probe_teacher",
        about="Measure what one of the paper's figures shows of a language model.",
        function="pbdmt.training.probes:probe_teacher",
        device="one",
    )

    figure: Literal["mask_matrix", "global_distillation", "token_probabilities"]
    model: Ref
    sentences: tuple[tuple[tuple[Language, str], ...], ...] = ()
    """The examples to show. Without any, they come from `data`."""
    data: tuple[Dataset, ...] = ()
    mask_ratios: tuple[float, ...] = ()

    @property
    def quotes_corpus(self) -> bool:
        return bool(self.data) and self.figure != "global_distillation"
