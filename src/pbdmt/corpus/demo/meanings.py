"""What demo sentences can mean. Concepts go by their English words."""

from dataclasses import dataclass
from random import Random

_COMMON = {
    "person": "friend doctor teacher girl boy",
    "animal": "dog cat bird",
    "food": "apple cake",
    "thing": "letter basket lamp",
    "place": "house road",
}
_OWN = {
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
NOUNS = {
    domain: {kind: f"{_COMMON[kind]} {words}".split() for kind, words in own.items()}
    for domain, own in _OWN.items()
}
ADJECTIVES = {
    "person": ["young", "old", "tired", "clever", "happy"],
    "animal": ["young", "small", "wild", "hungry", "black"],
    "food": ["sweet", "fresh", "small", "warm"],
    "thing": ["old", "new", "heavy", "black", "broken"],
    "place": ["old", "quiet", "dark", "wide"],
}
# Who may do what to what: these limits are what a language model can learn.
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
PREPOSITIONS = ["near", "behind", "in", "beside"]


@dataclass(frozen=True)
class Phrase:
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
    past: bool
    negated: bool


def draw_clause(random: Random, domain: str) -> Clause:
    def pick(items: list[str]) -> str:
        # Only Random.random() is promised to give the same numbers in every Python.
        return items[int(random.random() * len(items))]

    def chance(p: float) -> bool:
        return random.random() < p

    def phrase(kind: str) -> Phrase:
        adjective = pick(ADJECTIVES[kind]) if chance(0.45) else None
        return Phrase(
            pick(NOUNS[domain][kind]), adjective, plural=chance(0.35), definite=chance(0.6)
        )

    verb = pick(list(VERBS))
    subjects, objects = VERBS[verb]
    placed = not objects or (objects != ["place"] and chance(0.35))
    return Clause(
        subject=phrase(pick(subjects)),
        verb=verb,
        object=phrase(pick(objects)) if objects else None,
        place=(pick(PREPOSITIONS), phrase("place")) if placed else None,
        past=chance(0.4),
        negated=chance(0.2),
    )
