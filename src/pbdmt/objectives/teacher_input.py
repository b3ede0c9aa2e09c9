"""From a student's batch to the text that its teacher reads. `study/teaching.py` says why."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from pbdmt.batching.examples import Batch
from pbdmt.networks.masked_lm import Text
from pbdmt.networks.packing import Layout, select

UNTAUGHT = -1


class TeacherInput(NamedTuple):
    """For each of the student's tokens, the row of `text` that teaches it, or UNTAUGHT."""

    text: Text | None
    """None if the batch has nothing for the teacher."""
    source_rows: Tensor  # [source tokens], on the CPU
    target_rows: Tensor  # [target tokens], on the CPU
    maskable: Tensor
    """Which rows of `text` are the corpus's own words. On the CPU."""


@dataclass(frozen=True)
class TeachingRules:
    """How a teacher takes each kind of example. The fields are `BidirectionalDistillation`'s."""

    alone: tuple[str, ...] = ()
    monolingual: Literal["none", "decoder", "both"] = "none"
    switched_words: bool = True

    def __call__(self, batch: Batch, languages: tuple[str, ...]) -> TeacherInput:
        x, y = batch.source.layout.on_host, batch.target.layout.on_host
        is_pair = torch.tensor([codes[0] != codes[-1] for codes in batch.languages])  # [B]
        is_alone = torch.tensor(["-".join(codes) in self.alone for codes in batch.languages])

        # A monolingual example's source is a switched copy, which the teacher never reads.
        reads_source = is_pair
        reads_target = is_pair | (self.monolingual != "none")
        halves = torch.stack([x.lengths, y.lengths], 1)  # [B, 2]
        reads_half = torch.stack([reads_source, reads_target], 1)
        is_read = reads_half.flatten().repeat_interleave(halves.flatten())  # [N]

        whole = batch.as_text(languages)
        rows = torch.where(is_read, is_read.cumsum(0) - 1, UNTAUGHT)
        source_rows = rows[whole.in_source]
        target_rows = rows[~whole.in_source]
        if self.monolingual == "both":
            # A source token learns what the teacher says of the clean word that it stands for.
            first_target = y.lengths.cumsum(0) - y.lengths  # [B]
            in_copy = ~is_pair[x.sentences]
            clean = first_target[x.sentences] + batch.clean_positions
            source_rows[in_copy] = target_rows[clean[in_copy]]
        if not self.switched_words:
            source_rows[batch.switched] = UNTAUGHT

        # A pair is one sequence, and a sentence that is read alone is a sequence of its own.
        apart = halves.where(reads_half, 0)
        together = torch.stack([apart.sum(1), torch.zeros_like(x.lengths)], 1)
        lengths = torch.where(is_alone[:, None], apart, together).flatten()
        text = _part(whole, is_read, lengths[lengths > 0]) if is_read.any() else None
        return TeacherInput(text, source_rows, target_rows, batch.unswitched()[is_read])


def _part(text: Text, kept: Tensor, lengths: Tensor) -> Text:
    """The kept tokens, cut into sequences of these lengths."""
    return Text(
        tokens=select(text.tokens, kept),
        positions=select(text.positions, kept),
        languages=select(text.languages, kept),
        in_source=text.in_source[kept],
        layout=Layout(lengths, text.tokens.device),
    )
