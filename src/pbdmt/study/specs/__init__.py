"""Specs: everything that determines a costly output. Each spec is one job and one store folder.

Specs name one another through `Ref`s, and those references are the DAG.
"""

from pbdmt.study.kinds import declared_kinds
from pbdmt.study.specs.base import Cost, JobKind, Outline, Planning, Spec
from pbdmt.study.specs.dictionaries import DictionarySpec, InducedDictionarySpec, LexiconSpec
from pbdmt.study.specs.models import DIVERGED, Dataset, ModelSpec, Switching, Transfer, Trial
from pbdmt.study.specs.outside_models import (
    MappedEmbeddingSpec,
    OutsideModelSpec,
    ReleasedModelSpec,
)
from pbdmt.study.specs.teachers import ProbeSpec, TeacherCacheSpec
from pbdmt.study.specs.text import (
    AnyText,
    Binarised,
    CleanSpec,
    CorpusSpec,
    DownloadSpec,
    Extract,
    Generated,
    JoinedTextSpec,
    OverlapSpec,
    Released,
    ReleaseSpec,
    Saved,
)
from pbdmt.study.specs.translations import (
    Hop,
    MultiwayTranslationSpec,
    TranslatedCorpusSpec,
    TranslationSpec,
)
from pbdmt.study.specs.vocabularies import (
    AnyVocabularySpec,
    GrownVocabularySpec,
    ReleasedVocabularySpec,
    TokensSpec,
    VocabularySpec,
)

__all__ = [
    "DIVERGED",
    "AnyText",
    "AnyVocabularySpec",
    "Binarised",
    "CleanSpec",
    "CorpusSpec",
    "Cost",
    "Dataset",
    "DictionarySpec",
    "DownloadSpec",
    "Extract",
    "Generated",
    "GrownVocabularySpec",
    "Hop",
    "InducedDictionarySpec",
    "JobKind",
    "JoinedTextSpec",
    "LexiconSpec",
    "MappedEmbeddingSpec",
    "ModelSpec",
    "MultiwayTranslationSpec",
    "Outline",
    "OutsideModelSpec",
    "OverlapSpec",
    "Planning",
    "ProbeSpec",
    "ReleaseSpec",
    "Released",
    "ReleasedModelSpec",
    "ReleasedVocabularySpec",
    "Saved",
    "Spec",
    "Switching",
    "TeacherCacheSpec",
    "TokensSpec",
    "Transfer",
    "TranslatedCorpusSpec",
    "TranslationSpec",
    "Trial",
    "VocabularySpec",
    "job_kinds",
]


def job_kinds() -> list[JobKind]:
    """Every way in which a spec can be run."""
    specs = declared_kinds(__name__, Spec)
    return [value for spec in specs for value in vars(spec).values() if isinstance(value, JobKind)]
