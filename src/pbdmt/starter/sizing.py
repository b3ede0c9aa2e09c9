"""A first network, vocabulary and schedule for a corpus of a given size."""

import math
from dataclasses import dataclass
from typing import Any

BYTES_A_TOKEN = 3.5
TOKENS_SEEN_PER_ROOT = 8_000
"""A small text converges after about this times the root of its tokens, which is more epochs."""
FEWEST_STEPS = 600
MOST_STEPS = 300_000
MOST_WARMUP_STEPS = 4000
FEWEST_ENTRIES = 4000
"""With sampled subwords, even 3,000 pairs do better with this many than with fewer."""
TOKENS_AN_ENTRY = 50
"""This counts one side. With both, each entry is seen about a hundred times."""
WIDE_LEARNING_RATE = 5e-4
"""This is for a parent that is wider than every size here."""
EPOCHS_REMEMBERED = 3
"""Weight decay shrinks an update's trace to 1/e in so many epochs, if the limits below allow."""
LEAST_WEIGHT_DECAY = 0.05
MOST_WEIGHT_DECAY = 0.5
POSITION_SCALE = 3
"""At our rates, token embeddings soon outgrow plain positions. This did better than 1 or 8."""
SMALL_TEXT_TOKENS = 250_000
SMALL_TEXT_BATCH_TOKENS = 1024


@dataclass(frozen=True)
class TextSize:
    lines: int
    bytes: int
    """Of each line's longer side."""
    alphabet: frozenset[str]

    @property
    def tokens(self) -> float:
        return self.bytes / BYTES_A_TOKEN

    @property
    def is_small(self) -> bool:
        return self.tokens < SMALL_TEXT_TOKENS

    def __add__(self, other: "TextSize") -> "TextSize":
        alphabet = self.alphabet | other.alphabet
        return TextSize(self.lines + other.lines, self.bytes + other.bytes, alphabet)

    def first(self, lines: int) -> "TextSize":
        lines = min(lines, self.lines)
        return TextSize(lines, self.bytes * lines // self.lines, self.alphabet)


@dataclass(frozen=True, kw_only=True)
class Size:
    """A network, and how it is trained."""

    fewest_tokens: int
    """A text needs this many to get this size."""
    needs_gpu: bool = False
    encoder_layers: int
    decoder_layers: int
    width: int
    feed_forward: int
    heads: int = 4
    dropout: float
    batch_tokens: int
    learning_rate: float
    most_entries: int
    epochs: int = 30
    """After about so many, it has converged."""
    share: float = 1.0
    """The share of that schedule for which there is time."""

    def translator(self) -> dict[str, Any]:
        """Return the settings of the translation network."""
        return {
            "layers": {"encoder": self.encoder_layers, "decoder": self.decoder_layers},
            "width": self.width,
            "feed_forward": self.feed_forward,
            "heads": self.heads,
            "position_scale": POSITION_SCALE,
            "dropout": round(self.dropout * self.share, 2),  # fewer epochs overfit less
        }

    def teacher(self) -> dict[str, Any]:
        """Return the settings of the language model's network, which has only an encoder."""
        return self.translator() | {"layers": {"encoder": self.encoder_layers + 1}, "dropout": 0.05}

    def vocabulary_size(self, text: TextSize) -> int:
        for_the_text = max(FEWEST_ENTRIES, text.tokens / TOKENS_AN_ENTRY)
        for_the_alphabet = 1.5 * len(text.alphabet) + 150  # every character, and some merges
        entries = max(min(for_the_text, self.most_entries), for_the_alphabet)
        return int(round(entries, -2))

    def batch_tokens_for(self, text: TextSize) -> int:
        return SMALL_TEXT_BATCH_TOKENS if text.is_small else self.batch_tokens

    def weight_decay_for(self, text: TextSize) -> float:
        """Weights forget in 1 / (rate * decay) updates, so a short epoch needs a strong decay."""
        updates_an_epoch = text.tokens / self.batch_tokens_for(text)
        decay = 1 / (self.learning_rate * EPOCHS_REMEMBERED * updates_an_epoch)
        return round(min(MOST_WEIGHT_DECAY, max(LEAST_WEIGHT_DECAY, decay)), 2)

    def steps_for(self, text: TextSize) -> float:
        seen = max(TOKENS_SEEN_PER_ROOT * math.sqrt(text.tokens), self.epochs * text.tokens)
        to_converge = round(min(MOST_STEPS, max(FEWEST_STEPS, seen / self.batch_tokens_for(text))))
        return self.share * to_converge


# fmt: off
SIZES = (
    Size(fewest_tokens=25_000_000, needs_gpu=True,
         encoder_layers=6, decoder_layers=6, width=512, feed_forward=2048, heads=8, dropout=0.1,
         batch_tokens=8192, learning_rate=1e-3, most_entries=32000, epochs=20),
    Size(fewest_tokens=6_000_000,
         encoder_layers=6, decoder_layers=3, width=384, feed_forward=1536, heads=6, dropout=0.15,
         batch_tokens=8192, learning_rate=3e-3, most_entries=16000),
    Size(fewest_tokens=1_200_000,
         encoder_layers=4, decoder_layers=2, width=256, feed_forward=1024, dropout=0.15,
         batch_tokens=4096, learning_rate=4e-3, most_entries=8000),
    Size(fewest_tokens=800_000,
         encoder_layers=4, decoder_layers=2, width=192, feed_forward=768, dropout=0.15,
         batch_tokens=3072, learning_rate=6e-3, most_entries=6000),
    Size(fewest_tokens=SMALL_TEXT_TOKENS,
         encoder_layers=4, decoder_layers=2, width=128, feed_forward=384, dropout=0.2,
         batch_tokens=4096, learning_rate=1e-2, most_entries=5000),
    Size(fewest_tokens=0,
         encoder_layers=2, decoder_layers=2, width=128, feed_forward=384, dropout=0.1,
         batch_tokens=2048, learning_rate=8e-3, most_entries=6000, epochs=20),
)
"""The largest comes first."""
# fmt: on


def learning_rate_for(width: int) -> float:
    """Return the learning rate of the smallest size that is at least this wide."""
    for size in reversed(SIZES):
        if size.width >= width:
            return size.learning_rate
    return WIDE_LEARNING_RATE


def schedule(steps: float) -> dict[str, object]:
    """Return the settings for about this many steps, rounded to two significant digits."""
    rounded = max(10, int(float(f"{steps:.2g}")))
    return {"steps": rounded, "warmup": min(MOST_WARMUP_STEPS, math.ceil(rounded / 15))}
