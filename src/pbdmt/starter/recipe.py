"""The settings of every row of a first study, from the sizes of its texts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pbdmt.starter.sizing import LEAST_WEIGHT_DECAY, Size, TextSize, learning_rate_for, schedule

MOST_CACHED_PAIRS = 1_000_000
"""The teacher's predictions are cached up to this many pairs. They take 256 bytes a token."""
CACHED_ENTRIES = 64
DEEPEST_DISTILLED_LAYER = 4
MOST_BACK_TRANSLATIONS_A_PAIR = 5
SMALL_TEXT_LENGTH_PENALTY = 1.5
LENGTH_PENALTIES = (1.0, 1.5, 2.5)
MBR_SAMPLES = 32
SMALL_TEXT_SUBWORD_DROPOUT = 0.1
PUBLIC_FINETUNING = {
    "optimiser": "adamw",
    "learning_rate": 1e-4,
    "weight_decay": 0.01,
    "subword_dropout": 0,
}
"""Public models were trained with Adam, on whole subwords. A rate like ours would undo that."""

_Settings = dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    size: Size
    pairs: TextSize

    def vocabulary(self, text: TextSize) -> _Settings:
        return {"size": self.size.vocabulary_size(text)}

    def _on(self, text: TextSize) -> _Settings:
        """Return the changes that suit a model of this much text."""
        training = {
            **schedule(self.size.steps_for(text)),
            "batch_tokens": self.size.batch_tokens_for(text),
            "weight_decay": self.size.weight_decay_for(text),
        }
        return {"training": training}

    def translator(self) -> _Settings:
        training = {
            **self._on(self.pairs)["training"],
            "optimiser": "muon",
            "learning_rate": self.size.learning_rate,
            "validations": 4,
        }
        if self.pairs.is_small:
            training["subword_dropout"] = SMALL_TEXT_SUBWORD_DROPOUT
        return {"network": self.size.translator(), "training": training}

    def language_model(self) -> _Settings:
        own = {"learning_rate": self.size.learning_rate / 2, "select": "loss"}
        return {"network": self.size.teacher(), "training": self.translator()["training"] | own}

    def distillation(self) -> _Settings:
        settings: _Settings = {
            "layer": min(self.size.decoder_layers - 1, DEEPEST_DISTILLED_LAYER),
            "normalise": True,
        }
        # A cache cannot follow sampled subwords.
        if not self.pairs.is_small and self.pairs.lines <= MOST_CACHED_PAIRS:
            settings["cache"] = {"entries": CACHED_ENTRIES}
        return settings

    def decoding(self) -> _Settings:
        """A model of a small text writes too little, which a higher penalty makes up for."""
        return {"length_penalty": SMALL_TEXT_LENGTH_PENALTY if self.pairs.is_small else 1.0}

    def searches(self) -> list[_Settings]:
        """What each model tries on the development set. Only a weak one gains from MBR."""
        usual = self.decoding()["length_penalty"]
        searches: list[_Settings] = [
            {"length_penalty": penalty} for penalty in LENGTH_PENALTIES if penalty != usual
        ]
        return [*searches, {"mbr": MBR_SAMPLES}] if self.pairs.is_small else searches

    def finetuning(self, width: int, *, is_public: bool = False) -> _Settings:
        """Finetuning takes half the steps and half the learning rate of the pairs alone.

        Its weight decay is the least, since the weights hold what the parent knew.
        """
        training = {
            **schedule(self.size.steps_for(self.pairs) / 2),
            "learning_rate": learning_rate_for(width) / 2,
            "weight_decay": LEAST_WEIGHT_DECAY,
            "select": "chrf",
        }
        return {"training": training | PUBLIC_FINETUNING if is_public else training}

    def task(self, target_text: TextSize | None, other_pairs: Mapping[str, TextSize]) -> _Settings:
        """Return the schedules of the rows that learn from more text than the pairs."""
        task: _Settings = {"both_directions": self._on(self.pairs + self.pairs)}
        if target_text:
            used = target_text.first(MOST_BACK_TRANSLATIONS_A_PAIR * self.pairs.lines)
            task["back_translated"] = used.lines
            task["back_translation"] = self._on(self.pairs + used)
        if other_pairs:
            all_pairs = sum(other_pairs.values(), self.pairs)
            largest = max(other_pairs.values(), key=lambda text: text.lines)
            task["multilingual_vocabulary"] = self.vocabulary(all_pairs)
            task["multilingual"] = self._on(all_pairs)
            task["transfer_parent"] = self._on(largest)
            task["child"] = self.finetuning(self.size.width)
        return task
