"""What a study says about one direction of the table `methods`."""

from pydantic import PositiveInt

from pbdmt.study.base import Direction, Language, Names
from pbdmt.study.settings.public_names import PublicName
from pbdmt.study.settings.study import Parent, VocabularySettings
from pbdmt.study.table_settings import Adaptation, Changes, Splits


class MethodsTask(Splits):
    """One direction's data, which decides its rows, and the schedules of those rows."""

    monolingual: dict[Language, Names] = {}
    """Corpora of single languages, for the teacher and the BERTs. The target's is translated
    back."""
    more: dict[Direction, Parent] = {}
    """Other pairs, in either order. Their development sets are only watched, and choose nothing."""
    finetune: Adaptation | None = None
    """A model to score as it is, and to finetune."""
    teacher: PublicName | None = None
    """A public masked LM to try as PBD's teacher, as `hf:NAME@REVISION` or `hf:FOLDER`."""
    vocabulary: VocabularySettings | None = None
    """This direction's vocabulary, in place of the study's."""
    translator: Changes = Changes()
    """How all its translators, and the BERTs, differ from the study's `translator`."""
    language_model: Changes = Changes()
    """How its teacher differs from the study's `language_model`."""
    both_directions: Changes = Changes()
    """How the model of both directions differs from its other translators."""
    back_translation: Changes = Changes()
    """How the model that also learns from back-translations differs."""
    back_translated: PositiveInt | None = None
    """Translate back only so many sentences."""
    multilingual: Changes = Changes()
    """How the parent of all pairs differs."""
    multilingual_vocabulary: VocabularySettings | None = None
    """That parent's vocabulary, in place of this direction's."""
    transfer_parent: Changes = Changes()
    """How dual transfer's parent differs."""
    child: Changes = Changes()
    """How the children of those two parents differ."""
