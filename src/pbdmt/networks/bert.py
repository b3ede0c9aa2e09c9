"""A plain masked language model, shaped so that it can become a translator's stack."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pbdmt.networks.layers import Stack, embedding_table
from pbdmt.networks.masked_lm import Text
from pbdmt.study.recipes import Network


class Bert(nn.Module):
    """As in XLM, it has no head: its states meet the embeddings directly."""

    def __init__(self, network: Network, size: int, languages: int) -> None:
        super().__init__()
        self.embeddings = nn.ParameterDict({"shared": embedding_table(size, network.width)})
        self.encoder = Stack(network, network.layers["encoder"])
        # A translator has none to inherit, so they start at zero, and grow only as far as needed.
        table = nn.Parameter(torch.zeros(languages, network.width))
        self.languages = table if network.language_embeddings else None

    @property
    def embedding(self) -> Tensor:
        table: Tensor = self.embeddings["shared"]
        return table

    def states(self, text: Text) -> Tensor:
        embedded = F.embedding(text.tokens, self.embedding)
        if self.languages is not None:
            embedded = embedded + F.embedding(text.languages, self.languages)
        x = self.encoder.inputs(embedded, text.positions)
        output: Tensor = self.encoder(x, text.layout, "all").output
        return output
