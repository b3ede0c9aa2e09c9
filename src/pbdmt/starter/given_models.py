"""The parent or the teacher that `pbdmt init` was given, checked before the study is written."""

from dataclasses import dataclass
from pathlib import Path

from pbdmt.corpus.fetch.hub import PublicFiles, origin_of, stated_languages
from pbdmt.corpus.matching import Learned
from pbdmt.errors import at
from pbdmt.experiments.systems.adapted import stored_config
from pbdmt.files.locations import LEARNED
from pbdmt.interop.transformers.importing import PublicTranslator
from pbdmt.interop.transformers.loading import load_config, transformers
from pbdmt.interop.transformers.public_vocabulary import masked_lm_vocabulary
from pbdmt.study.settings.public_names import HubName, is_public, locate

PAIR_OVERHEAD = 6
"""The positions that a masked LM keeps for special tokens around a pair, and for padding."""


@dataclass(frozen=True)
class GivenModel:
    place: Path | HubName
    """A folder, or a name with its commit."""
    max_tokens: int
    """The longest sentence that it takes."""
    width: int
    is_public: bool = True
    new_languages: tuple[str, ...] = ()
    """The languages of the pair that a parent lacks."""

    @property
    def learned(self) -> Learned:
        files = self.place.glob(LEARNED) if isinstance(self.place, Path) else ()
        return Learned(files)


def _open(written: str) -> tuple[Path | HubName, Path]:
    """Pin a model and show its licence. Returns it, and a folder with all but its weights."""
    transformers()  # a missing extra is told of before any download
    files = PublicFiles.open(locate(written, Path()))
    print(files.origin.notice())
    return files.place, files.folder


def open_teacher(written: str) -> GivenModel:
    place, folder = _open(written)
    with at(written):
        masked_lm_vocabulary(folder)  # it refuses other models, and tokenizers that we cannot read
        config = load_config(folder)
    max_tokens = (config.max_position_embeddings - PAIR_OVERHEAD) // 2
    return GivenModel(place, max_tokens, config.hidden_size)


def open_parent(written: str, pair: tuple[str, ...]) -> GivenModel:
    if not is_public(written):
        stored = stored_config(Path(written))["network"]
        return GivenModel(Path(written), stored["max_positions"], stored["width"], is_public=False)
    place, folder = _open(written)
    with at(written):
        translator = PublicTranslator(folder, origin_of(folder))
    network = translator.outline.network
    new_languages = []
    for side, language in zip(("source", "target"), pair, strict=True):
        is_known = translator.languages.has(language, side)
        if network.tags == "start_mark":  # BART's tokenizer does not say
            is_known = language in (stated_languages(folder) or ["en"])
        if not is_known:
            print(f"It has no {side} language {language}, and will learn that from your pairs.")
            new_languages.append(language)
    return GivenModel(
        place, network.max_positions, network.width, new_languages=tuple(new_languages)
    )
