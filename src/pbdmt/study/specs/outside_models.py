"""The jobs that give a model without our trainer: from a release, a folder, or a mapping."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import PositiveInt

from pbdmt.study.base import Direction, Language, Ref, Source
from pbdmt.study.model_settings import Network
from pbdmt.study.specs.base import JobKind, Planning, Spec
from pbdmt.study.specs.models import Dataset


class ReleasedModelSpec(Spec):
    stage = "import_model"
    is_model = True
    runs = JobKind(
        rule="import_model",
        about="Turn a released checkpoint into a row's model.",
        function="pbdmt.interop.fairseq.importing:import_model",
        megabytes=16_000,
    )

    checkpoint: Source | Ref
    vocabulary: Ref
    directions: tuple[Direction, ...]


class OutsideModelSpec(Spec):
    """A model's folder from anywhere, copied into the store."""

    stage = "copy_model"
    is_model = True
    runs = JobKind(
        rule="copy_model",
        about="Take a model's folder into the store.",
        function="pbdmt.corpus.subwords.growing:copy_model",
    )

    unkeyed = ("learned",)

    files: dict[str, Source]
    learned: Source | None = None
    """The hashes of the sentences that it learned from, if it has them."""
    network: Network
    vocabularies: dict[Literal["source", "target"], str]
    """The hash of each vocabulary."""
    language_tags: bool
    languages: tuple[Language, ...]
    directions: tuple[Direction, ...]


def learned_by_parents(refs: Iterable[Ref]) -> tuple[Source, ...]:
    """The files of hashes of those of these specs that are models from outside, and have one."""
    files = [ref.spec.learned for ref in refs if isinstance(ref.spec, OutsideModelSpec)]
    return tuple(dict.fromkeys(filter(None, files)))


class MappedEmbeddingSpec(Spec):
    """A model with one side's embeddings replaced by a new language's, mapped into their space."""

    stage = "map_embeddings"
    runs = JobKind(
        rule="map_embeddings",
        about="Give a model a new language's embeddings, mapped into its space.",
        function="pbdmt.training.mapped_embeddings:map_embeddings",
        device="one",
    )

    model: Ref
    side: Literal["source", "target"]
    vocabulary: Ref
    text: Dataset
    steps: PositiveInt
    """Skip-gram's updates."""

    def completed(self, planning: Planning) -> Self:
        return self.with_changes(steps=max(1, round(self.steps * planning.budget)))
