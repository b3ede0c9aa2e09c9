"""The self-distilled masked language model (section 2.1 of the paper).

Real tokens stay in place. A chosen position, a *target*, gets a [MASK] appended to its sequence,
with the same position and language. Every other real token is *context*.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pbdmt.hardware import send
from pbdmt.networks.attention import Visible
from pbdmt.networks.layers import Stack, embedding_table, linear
from pbdmt.networks.packing import Layout, Packed, select
from pbdmt.study.recipes import Network


def _interleaving(first: Tensor, second: Tensor) -> Tensor:
    """Given two lists' sentence numbers, the order that appends the second within each sentence."""
    return torch.cat([first, second]).argsort(stable=True)


@dataclass(frozen=True)
class Text:
    """A batch of sequences S = {X} or {X, Y}. Positions restart at Y, as in XLM."""

    tokens: Tensor  # [N]
    positions: Tensor  # [N]
    languages: Tensor  # [N]
    in_source: Tensor  # [N], true within X; on the CPU, like every mask that selects
    layout: Layout

    @classmethod
    def of(cls, source: Packed, target: Packed, languages: Tensor) -> "Text":
        """`languages` is [B, 2]. A monolingual sequence has a target of length 0."""
        x, y = source.layout, target.layout
        on_host = _interleaving(x.on_host.sentences, y.on_host.sentences)
        order = send(on_host, source.tokens.device)
        return cls(
            tokens=torch.cat([source.tokens, target.tokens])[order],
            positions=torch.cat([x.positions, y.positions])[order],
            languages=torch.cat([languages[x.sentences, 0], languages[y.sentences, 1]])[order],
            in_source=on_host < len(source.tokens),
            layout=Layout(x.lengths + y.lengths, order.device),
        )


def contextual_mask(context: Tensor) -> Tensor:
    """Section 2.1.2: a token sees itself and the context. [B, T] to [B, query, key]."""
    itself = torch.eye(context.shape[1], dtype=torch.bool, device=context.device)
    return context[:, None, :] | itself


class MaskedLM(nn.Module):
    def __init__(self, network: Network, size: int, languages: int, mask_id: int) -> None:
        super().__init__()
        self.mask_id = mask_id
        self.embeddings = nn.ParameterDict({"shared": embedding_table(size, network.width)})
        self.languages = embedding_table(languages, network.width)
        self.encoder = Stack(network, network.layers["encoder"])
        self.theta = linear(network.width, network.width)
        self.omega = linear(network.width, network.width)

    @property
    def embedding(self) -> Tensor:
        table: Tensor = self.embeddings["shared"]
        return table

    def _encode(self, text: Text, visible: Visible) -> Tensor:
        embedded = F.embedding(text.tokens, self.embedding)
        embedded = embedded + F.embedding(text.languages, self.languages)
        x = self.encoder.inputs(embedded, text.positions)
        output: Tensor = self.encoder(x, text.layout, visible).output
        return output

    def with_masks(self, text: Text, is_target: Tensor) -> tuple[Text, Tensor, Tensor]:
        """The text with a mask appended for each target; who sees whom; and each token's origin.

        Origins count the N real tokens first, and then the M masks.
        """
        owners = text.layout.on_host.sentences[is_target]  # [M]
        on_host = _interleaving(text.layout.on_host.sentences, owners)
        order = send(on_host, text.tokens.device)

        def appended(real: Tensor, masks: Tensor) -> Tensor:
            return torch.cat([real, masks])[on_host if real.is_cpu else order]

        masks = owners.bincount(minlength=len(text.layout.lengths))
        layout = Layout(text.layout.lengths + masks, order.device)
        context = appended(~is_target, torch.zeros_like(owners, dtype=torch.bool))
        longer = Text(
            appended(text.tokens, text.tokens.new_full(owners.shape, self.mask_id)),
            appended(text.positions, select(text.positions, is_target)),
            appended(text.languages, select(text.languages, is_target)),
            appended(text.in_source, text.in_source[is_target]),
            layout,
        )
        return longer, contextual_mask(layout.grid(send(context, order.device)))[:, None], order

    def hidden(self, text: Text, is_target: Tensor) -> tuple[Tensor, Tensor]:
        """The last layer at the N real tokens, and at the M masks appended for the targets."""
        longer, visible, order = self.with_masks(text, is_target)
        states = self._encode(longer, visible).index_select(0, order.argsort())
        return states[: len(is_target)], states[len(is_target) :]

    def masked_pass(self, text: Text, is_target: Tensor) -> tuple[Tensor, Tensor]:
        """h^Theta at the masks (equation 3) and h^Omega at their targets (equation 6). [M, D]"""
        real, masks = self.hidden(text, is_target)
        return F.gelu(self.theta(masks)), F.gelu(self.omega(select(real, is_target)))

    def one_pass(self, text: Text) -> Tensor:
        """Section 2.1.4: h^Omega [N, D] everywhere, with no mask. P_Omega = softmax(h E')."""
        return F.gelu(self.omega(self._encode(text, "all")))
