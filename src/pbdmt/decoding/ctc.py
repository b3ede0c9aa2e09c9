"""Best-path decoding for a model that was trained with CTC."""

from itertools import groupby

from pbdmt.corpus.subwords.vocabulary import BLANK
from pbdmt.decoding.greedy import likeliest_tokens
from pbdmt.decoding.hypothesis import Hypothesis
from pbdmt.networks.packing import Packed
from pbdmt.networks.stored import Model


def collapse(path: list[int], blank: int) -> list[int]:
    """Merge repeated tokens, and then drop the blanks."""
    return [token for token, _ in groupby(path) if token != blank]


def ctc_best_path(model: Model, source: Packed) -> list[list[Hypothesis]]:
    """Return each sentence's one translation, from the likeliest token in each of its slots."""
    network = model.translator
    blank = model.target.special(BLANK)
    encoded = network.encode(source)
    copies, slots = network.upsample(encoded)
    h = network.spell(copies, slots, encoded).output
    log_p, tokens = likeliest_tokens(model, h, allowed=blank)
    paths = slots.grid(tokens, padding=blank).tolist()
    scores = (slots.grid(log_p).sum(1).cpu() / slots.lengths).tolist()
    return [[Hypothesis(collapse(path, blank), s)] for path, s in zip(paths, scores, strict=True)]
