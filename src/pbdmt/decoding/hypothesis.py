"""What every search returns, and how the hypotheses of a batch are laid out."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray


class Hypothesis(NamedTuple):
    tokens: list[int]
    """Without any tag, and without the end mark."""
    score: float
    """The mean log-probability of what the model wrote."""


class Beams:
    """N hypotheses, a row each, of which each of B sentences has from 1 to K in succession."""

    def __init__(self, counts: NDArray[np.int64], device: torch.device) -> None:
        places = np.arange(counts.max())
        is_taken = places < counts[:, None]  # [B, K]
        first_rows = (counts.cumsum() - counts)[:, None]
        self.is_empty = torch.as_tensor(~is_taken, device=device)
        # The row at each place [B, K]. An empty place repeats its sentence's first row.
        self.rows = torch.as_tensor(first_rows + places * is_taken, device=device)
        # The place of each row [N], as an index into B * K.
        self.places = torch.as_tensor(np.flatnonzero(is_taken), device=device)

    @classmethod
    def one_each(cls, sentences: int, device: torch.device) -> "Beams":
        return cls(np.ones(sentences, dtype=np.int64), device)
