"""The jobs that fetch a public model, and make a parent or a teacher of it."""

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from pbdmt.study.base import Direction, Language, Ref, Settings, Source
from pbdmt.study.model_settings import Network
from pbdmt.study.objectives.base import LEARNING_PASSES
from pbdmt.study.specs.base import Cost, JobKind, Spec
from pbdmt.study.specs.teachers import ENTRY_BYTES, AnyCacheSpec
from pbdmt.study.specs.vocabularies import AnyVocabularySpec

BASE_PARAMETERS = 85_000_000
"""Those of XLM-R base's layers. Estimates assume them, since planning reads no public model."""


class HubDownloadSpec(Spec):
    stage = "download_model"
    runs = JobKind(
        rule="download_model",
        about="Fetch a model's weights and tokenizer from the Hugging Face hub.",
        function="pbdmt.corpus.fetch.hub:download_model",
        network=True,
    )

    name: str
    revision: str | None = None


class PublicFolderSpec(Spec):
    """The same files, from a folder."""

    stage = "copy_public_model"
    runs = JobKind(
        rule="copy_public_model",
        about="Take a folder in the format of transformers into the store.",
        function="pbdmt.corpus.subwords.growing:copy_model",
    )

    files: dict[str, Source]


class ImportedModelSpec(Spec):
    """A public translation model, in our own network."""

    stage = "import_public_model"
    is_model = True
    runs = JobKind(
        rule="import_public_model",
        about="Turn a Marian, M2M100, NLLB, mBART or BART model into one of ours.",
        function="pbdmt.interop.transformers.importing:import_public_model",
        megabytes=48_000,
    )

    files: Ref
    network: Network
    has_joint_vocabulary: bool
    directions: tuple[Direction, ...]
    new_languages: tuple[Language, ...] = ()
    """The languages of those directions that it lacks, and that only its children will learn."""

    @property
    def vocabularies(self) -> dict[str, str]:
        """Names that tell whether its vocabularies are one. No spec makes them."""
        return {
            "source": "its vocabulary",
            "target": "its vocabulary" if self.has_joint_vocabulary else "its target's",
        }


class TrimmedVocabularySpec(AnyVocabularySpec):
    """A public model's vocabulary, less the pieces that a text does not need."""

    unkeyed = ("size",)
    stage = "trim_vocabulary"
    runs = JobKind(
        rule="trim_vocabulary",
        about="Cut a public model's vocabulary down to the pieces that a text needs.",
        function="pbdmt.interop.transformers.public_vocabulary:trim_vocabulary",
    )

    files: Ref
    text: Ref
    languages: tuple[Language, ...]
    size: PositiveInt
    """A guess at how many entries it ends with, for estimates."""

    @property
    def expected_entries(self) -> int:
        return self.size


class PublicEmbeddingsSpec(Spec):
    """An untrained language model, whose embeddings are a public model's at another width."""

    stage = "narrow_embeddings"
    runs = JobKind(
        rule="narrow_embeddings",
        about="Project a public model's embeddings to the width of a student.",
        function="pbdmt.interop.transformers.public_teacher:narrow_embeddings",
        device="one",
        megabytes=16_000,
    )

    files: Ref
    vocabulary: Ref
    width: PositiveInt

    @property
    def network(self) -> Network:
        """The smallest language model that holds such embeddings."""
        return Network(
            layers={"encoder": 1}, width=self.width, feed_forward=1, heads=1, self_distilling=False
        )


class PublicTeaching(Settings):
    """How a public masked LM becomes a teacher."""

    epochs: NonNegativeInt = 1
    """Passes of masked training over the pairs, in which it learns to use the other sentence."""
    learning_rate: PositiveFloat = 1e-4
    """The peak rate of that training."""
    passes: PositiveInt = 4
    """It then reads each pair so many times, each time with every so-manyth token masked."""
    entries: PositiveInt = 64
    """The likeliest pieces that are kept for each token."""


class PublicTeacherSpec(AnyCacheSpec):
    """What a public masked LM predicts at each training token, when that token is masked."""

    stage = "cache_public_teacher"
    runs = JobKind(
        rule="cache_public_teacher",
        about="Adapt a public masked LM to its students' data, and run it over them.",
        function="pbdmt.interop.transformers.public_teacher:cache_public_teacher",
        device="one",
        hours=24,
        megabytes=16_000,
        priority=2,
    )

    files: Ref
    vocabulary: Ref
    teaching: PublicTeaching = PublicTeaching()

    @property
    def keeps_probabilities(self) -> bool:
        return True

    def cost(self) -> Cost:
        tokens = self.expected_tokens()
        forward_passes = self.teaching.passes + LEARNING_PASSES * self.teaching.epochs
        return Cost(
            flops=tokens * forward_passes * 2 * BASE_PARAMETERS,
            disk_bytes=tokens * self.teaching.entries * ENTRY_BYTES,
        )
