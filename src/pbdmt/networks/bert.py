"""A plain masked language model, shaped so that it can become a translator's stack."""

import torch.nn.functional as F
from torch import Tensor, nn

from pbdmt.networks.layers import Stack, embedding_table
from pbdmt.networks.masked_lm import Text
from pbdmt.study.recipes import Network


class Bert(nn.Module):
    """As in XLM, it has no head: its states meet the embeddings directly."""

    def __init__(self, network: Network, size: int) -> None:
        super().__init__()
        self.embeddings = nn.ParameterDict({"shared": embedding_table(size, network.width)})
        self.encoder = Stack(network, network.layers["encoder"])

    @property
    def embedding(self) -> Tensor:
        table: Tensor = self.embeddings["shared"]
        return table

    def states(self, text: Text) -> Tensor:
        x = self.encoder.inputs(F.embedding(text.tokens, self.embedding), text.positions)
        output: Tensor = self.encoder(x, text.layout, text.layout.keys).output
        return output
