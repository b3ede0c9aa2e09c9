"""The jobs that run a trained language model: over its students' data, or for a figure."""

from typing import Literal

from pbdmt.study.base import Language, Ref
from pbdmt.study.costs import FlopsPerToken
from pbdmt.study.recipes import TeacherCache
from pbdmt.study.specs.base import SENTENCE_TOKENS, Cost, JobKind, Outline, Spec, lines_of
from pbdmt.study.specs.models import Dataset


class TeacherCacheSpec(Spec):
    """A sparse copy of a teacher's distribution at each training token."""

    stage = "cache_teacher"
    runs = JobKind(
        rule="cache_teacher",
        about="Run a teacher once over its students' data.",
        function="pbdmt.training.teacher_cache:cache_teacher",
        device="one",
        priority=2,
    )

    teacher: Ref
    data: tuple[Dataset, ...]
    cache: TeacherCache

    def cost(self, plan: Outline, name: str) -> Cost:
        pairs = sum(lines_of(plan, data.tokens) for data in self.data)
        tokens = 2 * SENTENCE_TOKENS * pairs
        teacher = FlopsPerToken.of(plan, self.teacher)
        entry_bytes = 4  # a 16-bit id and a 16-bit weight
        return Cost(
            flops=tokens * (teacher.encoder + teacher.output),
            disk_bytes=tokens * self.cache.entries * entry_bytes,
        )


class ProbeSpec(Spec):
    """A language model's part in a figure."""

    stage = "probe_teacher"
    runs = JobKind(
        rule="probe_teacher",
        about="Measure what one of the paper's figures shows of a language model.",
        function="pbdmt.training.probes:probe_teacher",
        device="one",
        follows_inputs=True,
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
