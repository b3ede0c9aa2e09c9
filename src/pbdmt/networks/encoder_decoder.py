"""The translation network."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pbdmt.corpus.vocabulary import EOS
from pbdmt.networks.layers import Encoded, Stack, embedding_table
from pbdmt.networks.packing import Packed
from pbdmt.study.recipes import Network


class EncoderDecoder(nn.Module):
    def __init__(self, network: Network, source_size: int, target_size: int | None = None) -> None:
        """Without `target_size`, both languages share one vocabulary and one embedding matrix."""
        super().__init__()
        self.network = network
        rows = (
            {"shared": source_size}
            if target_size is None
            else {"source": source_size, "target": target_size}
        )
        if not network.tie_output:
            rows["output"] = target_size or source_size
        self.embeddings = nn.ParameterDict(
            {name: embedding_table(size, network.width) for name, size in rows.items()}
        )
        self.encoder = Stack(network, network.layers["encoder"])
        self.decoder = Stack(network, network.layers["decoder"], reads_source=True)

    def embedding(self, role: str) -> Tensor:
        """The matrix [V, D] that serves as `source`, `target` or `output`."""
        if role == "output" and self.network.tie_output:
            role = "target"
        table: Tensor = self.embeddings[role if role in self.embeddings else "shared"]
        return table

    def encode(self, source: Packed) -> Encoded:
        embedded = F.embedding(source.tokens, self.embedding("source"))
        x = self.encoder.inputs(embedded, source.layout.positions)
        encoded: Encoded = self.encoder(x, source.layout, source.layout.keys)
        return encoded

    def decode(self, target: Packed, source: Encoded) -> Encoded:
        """Teacher forcing. Row t of the result has seen y_<t, and predicts y_t."""
        layout = target.layout
        shifted = torch.where(layout.positions == 0, EOS, target.tokens.roll(1))
        x = self.decoder.inputs(F.embedding(shifted, self.embedding("target")), layout.positions)
        width = layout.real.shape[1]
        earlier = torch.ones(width, width, dtype=torch.bool, device=x.device).tril()
        decoded: Encoded = self.decoder(x, layout, earlier, source)
        return decoded
