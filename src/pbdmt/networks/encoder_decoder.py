"""The translation network."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pbdmt.corpus.vocabulary import EOS
from pbdmt.networks.layers import Encoded, Stack, embedding_table, linear
from pbdmt.networks.packing import Layout, Packed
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
        if network.encoder_head:
            rows["masked_source"] = source_size
        self.embeddings = nn.ParameterDict(
            {name: embedding_table(size, network.width) for name, size in rows.items()}
        )
        self.encoder = Stack(network, network.layers["encoder"])
        stretch = network.upsampling if network.decoder_input == "upsampled" else 1
        self.decoder = Stack(network, network.layers["decoder"], reads_source=True, stretch=stretch)
        if "masked_decoder" in network.layers:
            self.masked_decoder = Stack(
                network, network.layers["masked_decoder"], reads_source=True
            )
        if network.decoder_input == "masked":
            self.length = linear(network.width, network.max_positions)

    def embedding(self, role: str) -> Tensor:
        """The matrix [V, D] that serves as `source`, `target`, `output` or `masked_source`."""
        if role == "output" and self.network.tie_output:
            role = "target"
        table: Tensor = self.embeddings[role if role in self.embeddings else "shared"]
        return table

    def encode(self, source: Packed) -> Encoded:
        embedded = F.embedding(source.tokens, self.embedding("source"))
        x = self.encoder.inputs(embedded, source.layout.positions)
        encoded: Encoded = self.encoder(x, source.layout, "all")
        return encoded

    def decode(self, target: Packed, source: Encoded) -> Encoded:
        """Teacher forcing. Row t of the result has seen y_<t, and predicts y_t."""
        layout = target.layout
        shifted = torch.where(layout.positions == 0, EOS, target.tokens.roll(1))
        x = self.decoder.inputs(F.embedding(shifted, self.embedding("target")), layout.positions)
        decoded: Encoded = self.decoder(x, layout, "earlier", source)
        return decoded

    def fill(self, target: Packed, source: Encoded) -> Encoded:
        """No shift and no causal mask: row t has seen all of the partly masked target."""
        stack = getattr(self, "masked_decoder", self.decoder)
        embedded = F.embedding(target.tokens, self.embedding("target"))
        x = stack.inputs(embedded, target.layout.positions)
        filled: Encoded = stack(x, target.layout, "all", source)
        return filled

    def lengths(self, source: Encoded) -> tuple[Tensor, Tensor]:
        """Logits [B, C] of the target's length, and the length [B, C] that each stands for.

        The classes are differences from the source's length, which generalise to rare lengths.
        """
        logits = self.length(source.layout.means(source.output))
        differences = torch.arange(logits.shape[1], device=logits.device) - logits.shape[1] // 2
        return logits, source.layout.real.sum(1, keepdim=True) + differences

    def upsample(self, source: Encoded) -> tuple[Tensor, Layout]:
        """Gu and Kong's soft copy: slot j mixes the encoder's states whose centres are near j."""
        r, layout, device = self.network.upsampling, source.layout, source.output.device
        slots = Layout(layout.lengths * r, device)
        centres = (torch.arange(layout.real.shape[1], device=device) + 0.5) * r
        distances = torch.arange(slots.real.shape[1], device=device)[:, None] - centres
        scores = torch.where(layout.real[:, None], -(distances**2) / 0.3, -torch.inf)  # [B, rT, T]
        copies = slots.rows(scores.to(source.output.dtype).softmax(2) @ layout.grid(source.output))
        return copies / self.decoder.scale, slots  # at the scale of embeddings, which they replace

    def spell(self, copies: Tensor, slots: Layout, source: Encoded) -> Encoded:
        """Each slot's state, from which CTC reads a token or a blank."""
        x = self.decoder.inputs(copies, slots.positions)
        spelt: Encoded = self.decoder(x, slots, "all", source)
        return spelt
