"""What demo sentences can mean. A concept goes by its English word."""

from dataclasses import dataclass
from random import Random

# Nouns by their kind: those of both domains, and those of each domain alone.
_COMMON_NOUNS = {
    "person": "friend doctor teacher girl boy",
    "animal": "dog cat bird",
    "food": "apple cake",
    "thing": "letter basket lamp",
    "place": "house road",
}
_DOMAIN_NOUNS = {
    "village": {
        "person": "farmer baker hunter king",
        "animal": "horse goat cow rabbit pig",
        "food": "carrot egg onion pear",
        "thing": "wagon ladder hammer chair",
        "place": "field barn garden forest",
    },
    "harbour": {
        "person": "sailor captain pirate trader",
        "animal": "whale seal crab gull shark",
        "food": "oyster lemon biscuit orange",
        "thing": "anchor rope barrel map",
        "place": "ship island dock cave",
    },
}


def _nouns_of(domain: str) -> dict[str, list[str]]:
    return {
        kind: common.split() + _DOMAIN_NOUNS[domain][kind].split()
        for kind, common in _COMMON_NOUNS.items()
    }


NOUNS = {domain: _nouns_of(domain) for domain in _DOMAIN_NOUNS}
"""By domain, then by kind."""
ADJECTIVES = {
    "person": ["young", "old", "tired", "clever", "happy"],
    "animal": ["young", "small", "wild", "hungry", "black"],
    "food": ["sweet", "fresh", "small", "warm"],
    "thing": ["old", "new", "heavy", "black", "broken"],
    "place": ["old", "quiet", "dark", "wide"],
}
# Kinds of subject, verbs, and kinds of object. These limits are what a language model can learn.
_FRAMES = [
    ("person animal", "follow chase help avoid", "person animal"),
    ("person animal", "want taste smell", "food"),
    ("person", "cook share", "food"),
    ("person", "paint repair borrow lift", "thing"),
    ("person animal", "visit enter", "place"),
    ("person animal", "wait jump rest play", ""),
]
VERBS = {
    verb: (subjects.split(), objects.split())
    for subjects, verbs, objects in _FRAMES
    for verb in verbs.split()
}
"""For each verb, the kinds of its subject and the kinds of its object."""
PREPOSITIONS = ["near", "behind", "in", "beside"]


@dataclass(frozen=True)
class Phrase:
    """A noun phrase."""

    noun: str
    adjective: str | None
    plural: bool
    definite: bool


@dataclass(frozen=True)
class Clause:
    subject: Phrase
    verb: str
    object: Phrase | None
    place: tuple[str, Phrase] | None
    """A preposition and its noun phrase."""
    past: bool
    negated: bool


def draw_clause(random: Random, domain: str) -> Clause:
    """Draw a meaning. The order of the draws fixes the demo's text, so it must never change."""

    def pick(items: list[str]) -> str:
        # Only Random.random() is promised to give the same numbers in every Python.
        return items[int(random.random() * len(items))]

    def chance(probability: float) -> bool:
        return random.random() < probability

    def phrase(kind: str) -> Phrase:
        adjective = pick(ADJECTIVES[kind]) if chance(0.45) else None
        noun = pick(NOUNS[domain][kind])
        return Phrase(noun, adjective, plural=chance(0.35), definite=chance(0.6))

    verb = pick(list(VERBS))
    subject_kinds, object_kinds = VERBS[verb]
    if not object_kinds:
        has_place = True
    elif object_kinds == ["place"]:
        has_place = False
    else:
        has_place = chance(0.35)
    return Clause(
        subject=phrase(pick(subject_kinds)),
        verb=verb,
        object=phrase(pick(object_kinds)) if object_kinds else None,
        place=(pick(PREPOSITIONS), phrase("place")) if has_place else None,
        past=chance(0.4),
        negated=chance(0.2),
    )
