"""The self-distilled masked language model (section 2.1 of the paper), and BERT.

Real tokens stay in place. A chosen position, a *target*, gets a [MASK] appended to its sequence,
with the same position and language. Every other real token is *context*.

A batch has N real tokens, of which M are targets.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pbdmt.hardware import send
from pbdmt.networks.attention import Visible
from pbdmt.networks.layers import Stack, embedding_table, linear
from pbdmt.networks.packing import Layout, Packed, select
from pbdmt.study.model_settings import Network


def _appending_order(first: Tensor, second: Tensor) -> Tensor:
    """Return the order that sorts two lists of tokens, laid end to end, by sentence.

    The arguments are their sentence numbers. In each sentence, the first list's tokens stay ahead.
    """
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
        """Join each X to its Y, which is empty in monolingual text. `languages` is [B, 2]."""
        x, y = source.layout, target.layout
        device = source.tokens.device
        order_on_host = _appending_order(x.on_host.sentences, y.on_host.sentences)
        order = send(order_on_host, device)
        return cls(
            tokens=torch.cat([source.tokens, target.tokens])[order],
            positions=torch.cat([x.positions, y.positions])[order],
            languages=torch.cat([languages[x.sentences, 0], languages[y.sentences, 1]])[order],
            in_source=order_on_host < len(source.tokens),
            layout=Layout(x.lengths + y.lengths, device),
        )


def contextual_mask(is_context: Tensor) -> Tensor:
    """Section 2.1.2: a token sees itself and the context. [B, T] gives [B, query, key]."""
    itself = torch.eye(is_context.shape[1], dtype=torch.bool, device=is_context.device)
    return is_context[:, None, :] | itself


class MaskedLM(nn.Module):
    def __init__(self, network: Network, size: int, languages: int, mask_id: int) -> None:
        super().__init__()
        self.mask_id = mask_id
        self.embeddings = nn.ParameterDict({"shared": embedding_table(size, network.width)})
        self.languages = embedding_table(languages, network.width)
        self.encoder = Stack(network, network.layers["encoder"])
        self.theta = linear(network.width, network.width)  # the head that reads masks
        self.omega = linear(network.width, network.width)  # the head that reads real tokens

    @property
    def embedding(self) -> Tensor:
        """E [V, D], which both embeds the input and projects the output."""
        table: Tensor = self.embeddings["shared"]
        return table

    def _encode(self, text: Text, visible: Visible) -> Tensor:
        embedded = F.embedding(text.tokens, self.embedding)
        embedded = embedded + F.embedding(text.languages, self.languages)
        x = self.encoder.inputs(embedded, text.positions)
        output: Tensor = self.encoder(x, text.layout, visible).output
        return output

    def with_masks(self, text: Text, is_target: Tensor) -> tuple[Text, Tensor, Tensor]:
        """Append a mask for each target.

        Returns the longer text, its attention mask [B, 1, T, T], and each token's origin [N + M].
        Origins count the N real tokens first, and then the M masks.
        """
        device = text.tokens.device
        sentences = text.layout.on_host.sentences  # [N]
        mask_sentences = sentences[is_target]  # [M]
        origins_on_host = _appending_order(sentences, mask_sentences)
        origins = send(origins_on_host, device)

        def append(of_real_tokens: Tensor, of_masks: Tensor) -> Tensor:
            order = origins_on_host if of_real_tokens.is_cpu else origins
            return torch.cat([of_real_tokens, of_masks])[order]

        masks_per_sentence = mask_sentences.bincount(minlength=len(text.layout.lengths))
        longer = Text(
            tokens=append(text.tokens, text.tokens.new_full(mask_sentences.shape, self.mask_id)),
            positions=append(text.positions, select(text.positions, is_target)),
            languages=append(text.languages, select(text.languages, is_target)),
            in_source=append(text.in_source, text.in_source[is_target]),
            layout=Layout(text.layout.lengths + masks_per_sentence, device),
        )
        is_context = append(~is_target, torch.zeros_like(mask_sentences, dtype=torch.bool))
        visible = contextual_mask(longer.layout.grid(send(is_context, device)))
        return longer, visible[:, None], origins

    def hidden(self, text: Text, is_target: Tensor) -> tuple[Tensor, Tensor]:
        """Return the last layer at the real tokens [N, D], and at the targets' masks [M, D]."""
        longer, visible, origins = self.with_masks(text, is_target)
        states = self._encode(longer, visible).index_select(0, origins.argsort())
        real_tokens = len(text.tokens)
        return states[:real_tokens], states[real_tokens:]

    def masked_pass(self, text: Text, is_target: Tensor) -> tuple[Tensor, Tensor]:
        """Return h^Theta at the masks, and h^Omega at their targets. Each is [M, D]."""
        at_real_tokens, at_masks = self.hidden(text, is_target)
        h_theta = F.gelu(self.theta(at_masks))  # equation 3
        h_omega = F.gelu(self.omega(select(at_real_tokens, is_target)))  # equation 6
        return h_theta, h_omega

    def one_pass(self, text: Text) -> Tensor:
        """Section 2.1.4: h^Omega [N, D] everywhere, with no mask. P_Omega = softmax(h E')."""
        return F.gelu(self.omega(self._encode(text, "all")))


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
