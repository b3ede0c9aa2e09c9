"""`pbdmt import hf:NAME`: from a name and the user's options to a model."""

import sys
from collections.abc import Sequence
from itertools import chain, permutations
from pathlib import Path

from pbdmt.corpus.fetch.hub import PublicFiles, stated_languages
from pbdmt.corpus.subwords.trimming import trimmed
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.corpus.text import read_lines
from pbdmt.errors import PbdmtError, at, listed
from pbdmt.interop.transformers.importing import PublicTranslator
from pbdmt.interop.transformers.loading import transformers
from pbdmt.interop.transformers.public_languages import LANGUAGES_SHOWN
from pbdmt.networks.stored import Model
from pbdmt.study.base import sides
from pbdmt.study.settings.public_names import locate
from pbdmt.training.transfer import copy_parts


def _stated_pair(translator: PublicTranslator) -> tuple[str, ...]:
    """Return a bilingual model's source and target, where its files give them."""
    languages = translator.languages
    if translator.is_multilingual:
        known = listed(sorted(languages.tags), most=LANGUAGES_SHOWN)
        raise PbdmtError(f"it is multilingual, so name two or more --languages, of: {known}.")
    if languages.source and languages.target and not languages.requests:
        return languages.source, languages.target
    on_its_card = stated_languages(translator.folder)
    if translator.outline.family == "bart" and len(on_its_card) == 1:
        return on_its_card[0], on_its_card[0]  # it summarises or paraphrases
    raise PbdmtError("it does not state one direction. Give --languages SOURCE TARGET.")


def _directions(translator: PublicTranslator, languages: Sequence[str], one_way: bool) -> list[str]:
    languages = languages or _stated_pair(translator)
    if translator.is_multilingual and not one_way:
        pairs = list(permutations(dict.fromkeys(languages), 2))
        if not pairs:
            raise PbdmtError("name two or more --languages.")
    elif len(languages) == 2:
        pairs = [(languages[0], languages[1])]
    else:
        raise PbdmtError("it serves one direction at a time. Give --languages SOURCE TARGET.")
    remedy = "`pbdmt init --finetune` can teach it one."
    for source, target in pairs:
        translator.languages.require(source, "source", remedy)
        translator.languages.require(target, "target", remedy)
    return [f"{source}-{target}" for source, target in pairs]


def _trimmed(model: Model, texts: Sequence[Path]) -> Model:
    """Keep the pieces that these files need, in whichever of the model's languages they are."""

    def for_texts(vocabulary: Vocabulary) -> Vocabulary:
        # Only Marian cuts by language, and it has one direction.
        languages = sides(model.config.directions[0])
        lines = {code: chain.from_iterable(map(read_lines, texts)) for code in languages}
        return trimmed(vocabulary, lines)

    source = for_texts(model.source)
    target = source if model.target.hash == model.source.hash else for_texts(model.target)
    smaller = Model.new(model.config, source, target)
    copy_parts(smaller, model, ["*"], rows="token")
    print(f"Kept {len(target):,} of {len(model.target):,} pieces.", file=sys.stderr)
    return smaller


def import_public(
    written: str, languages: Sequence[str], *, one_way: bool, trim_to: Sequence[Path]
) -> Model:
    """Check all that can be checked, and only then download the weights."""
    for path in trim_to:
        if not any(line.strip() for line in read_lines(path)):
            raise PbdmtError(f"{path} has no text to trim the vocabulary to.")
    transformers()  # a missing extra is told of before any download
    files = PublicFiles.open(locate(written, Path()))
    with at(written):
        translator = PublicTranslator(files.folder, files.origin)
        directions = _directions(translator, languages, one_way)
    print(files.origin.notice(), file=sys.stderr)
    files.fetch_weights()
    with at(written):
        model = translator.model(directions)
    return _trimmed(model, trim_to) if trim_to else model
