"""The translation network, whose decoder writes from left to right, by Mask-Predict or by CTC."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pbdmt.corpus.subwords.vocabulary import EOS
from pbdmt.networks.layers import Encoded, Stack, embedding_table, linear
from pbdmt.networks.packing import Layout, Packed
from pbdmt.study.model_settings import Network

SOFT_COPY_TEMPERATURE = 0.3
BIAS_COLUMNS = 8
"""An output bias takes one more column of the output matrix. Fast products want a multiple of 8."""


def _embedding_sizes(network: Network, source_size: int, target_size: int | None) -> dict[str, int]:
    """Return the number of rows of each embedding matrix, by its name."""
    if target_size is None:
        sizes = {"shared": source_size}
    else:
        sizes = {"source": source_size, "target": target_size}
    if not network.tie_output:
        sizes["output"] = target_size or source_size
    if network.encoder_head:
        sizes["masked_source"] = source_size
    return sizes


class EncoderDecoder(nn.Module):
    def __init__(self, network: Network, source_size: int, target_size: int | None = None) -> None:
        """Without `target_size`, both languages share one vocabulary and one embedding matrix."""
        super().__init__()
        self.network = network
        sizes = _embedding_sizes(network, source_size, target_size)
        self.embeddings = nn.ParameterDict(
            {name: embedding_table(size, network.width) for name, size in sizes.items()}
        )
        if network.output_bias:
            self.embeddings["bias"] = nn.Parameter(torch.zeros(target_size or source_size, 1))
        if network.fixed_start:
            self.start = nn.Parameter(torch.zeros(network.width), requires_grad=False)
        layers = network.layers
        upsampling = network.upsampling if network.decoder_input == "upsampled" else 1
        self.encoder = Stack(network, layers["encoder"])
        self.decoder = Stack(network, layers["decoder"], reads_source=True, upsampling=upsampling)
        if "masked_decoder" in layers:
            self.masked_decoder = Stack(network, layers["masked_decoder"], reads_source=True)
        if network.decoder_input == "masked":
            self.length = linear(network.width, network.max_positions)

    def matrix_name(self, role: str) -> str:
        """Say which matrix serves as the `source`, `target`, `output` or `masked_source`."""
        if role == "output" and self.network.tie_output:
            role = "target"
        return role if role in self.embeddings else "shared"

    def matrix(self, role: str) -> Tensor:
        table: Tensor = self.embeddings[self.matrix_name(role)]
        return table

    def embedding(self, role: str) -> Tensor:
        """Return a role's matrix E [V, D]. The logits are always H E', even with an output bias.

        That bias is a further column of E, and `readout` gives H a column of ones to meet it.
        """
        if role == "output" and self.network.output_bias:
            bias = F.pad(self.embeddings["bias"], (0, BIAS_COLUMNS - 1))
            return torch.cat([self.matrix(role), bias], dim=1)
        return self.matrix(role)

    def readout(self, states: Tensor) -> Tensor:
        """Return the decoder's last states [N, D] as the output matrix takes them."""
        return F.pad(states, (0, BIAS_COLUMNS), value=1.0) if self.network.output_bias else states

    def encode(self, source: Packed) -> Encoded:
        embedded = F.embedding(source.tokens, self.embedding("source"))
        x = self.encoder.inputs(embedded, source.layout.positions)
        encoded: Encoded = self.encoder(x, source.layout, "all")
        return encoded

    def decode(self, target: Packed, source: Encoded) -> Encoded:
        """Decode with teacher forcing. Row t of the result has seen y_<t, and predicts y_t."""
        layout = target.layout
        is_first = layout.positions == 0
        # As in fairseq, a sentence's first input is its last token: the end mark, or mBART's tag.
        first_inputs: Tensor | int = EOS
        if self.network.tags == "last":
            last_places = layout.real.sum(1).cumsum(0) - 1  # [B]
            first_inputs = target.tokens[last_places][layout.sentences]
        shifted = torch.where(is_first, first_inputs, target.tokens.roll(1))
        embedded = F.embedding(shifted, self.embedding("target"))
        if self.network.fixed_start:
            embedded = torch.where(is_first[:, None], self.start, embedded)
        x = self.decoder.inputs(embedded, layout.positions)
        decoded: Encoded = self.decoder(x, layout, "earlier", source)
        return replace(decoded, output=self.readout(decoded.output))

    # Mask-Predict

    def fill(self, target: Packed, source: Encoded) -> Encoded:
        """Decode a partly masked target, with no shift and no causal mask. Row t predicts y_t."""
        decoder = self.masked_decoder if "masked_decoder" in self.network.layers else self.decoder
        embedded = F.embedding(target.tokens, self.embedding("target"))
        x = decoder.inputs(embedded, target.layout.positions)
        decoded: Encoded = decoder(x, target.layout, "all", source)
        return decoded

    def lengths(self, source: Encoded) -> tuple[Tensor, Tensor]:
        """Return logits [B, C] of the target's length, and the length that each stands for.

        The C classes are differences from the source's length, which generalise to rare lengths.
        """
        logits = self.length(source.layout.means(source.output))
        classes = logits.shape[1]
        differences = torch.arange(classes, device=logits.device) - classes // 2
        source_lengths = source.layout.real.sum(1, keepdim=True)  # [B, 1]
        return logits, source_lengths + differences

    # CTC. The decoder has r slots for each source token, and each slot gives a token or a blank.

    def upsample(self, source: Encoded) -> tuple[Tensor, Layout]:
        """Return the decoder's inputs [r N, D] and their layout, by Gu and Kong's soft copy.

        Slot j is a mixture of the encoder's states whose centres are near j.
        """
        r = self.network.upsampling
        layout = source.layout
        device = source.output.device
        slots = Layout(layout.lengths * r, device)
        centres = (torch.arange(layout.longest, device=device) + 0.5) * r  # [T]
        distances = torch.arange(slots.longest, device=device)[:, None] - centres  # [r T, T]
        scores = -(distances**2) / SOFT_COPY_TEMPERATURE
        scores = torch.where(layout.real[:, None], scores, -torch.inf)  # [B, r T, T]
        weights = scores.to(source.output.dtype).softmax(2)
        copies = slots.rows(weights @ layout.grid(source.output))
        # The copies take the place of embeddings, which the decoder scales up.
        return copies / self.decoder.scale, slots

    def spell(self, copies: Tensor, slots: Layout, source: Encoded) -> Encoded:
        """Decode what `upsample` made into a state for each slot."""
        x = self.decoder.inputs(copies, slots.positions)
        decoded: Encoded = self.decoder(x, slots, "all", source)
        return decoded
