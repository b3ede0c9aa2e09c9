"""A plain masked language model, shaped so that it can become a translator's stack."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pbdmt.networks.layers import Stack, embedding_table
from pbdmt.networks.masked_lm import Text
from pbdmt.study.recipes import Network


class Bert(nn.Module):
    """As in XLM, it has no head: the logits are its states times the embeddings."""

    def __init__(self, network: Network, size: int, languages: int) -> None:
        super().__init__()
        self.embeddings = nn.ParameterDict({"shared": embedding_table(size, network.width)})
        self.encoder = Stack(network, network.layers["encoder"])
        self.languages: nn.Parameter | None = None
        if network.language_embeddings:
            # A translator cannot inherit them, so they start at zero and grow only as needed.
            self.languages = nn.Parameter(torch.zeros(languages, network.width))

    @property
    def embedding(self) -> Tensor:
        """E [V, D], which both embeds the input and projects the output."""
        table: Tensor = self.embeddings["shared"]
        return table

    def states(self, text: Text) -> Tensor:
        """Return the encoder's output [N, D]."""
        embedded = F.embedding(text.tokens, self.embedding)
        if self.languages is not None:
            embedded = embedded + F.embedding(text.languages, self.languages)
        x = self.encoder.inputs(embedded, text.positions)
        output: Tensor = self.encoder(x, text.layout, "all").output
        return output
