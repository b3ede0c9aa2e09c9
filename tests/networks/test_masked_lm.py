"""The self-distilled language model."""

import pytest
import tiny
import torch
from networks.helpers import jittered, torch_stack
from torch import nn

from pbdmt.networks.masked_lm import MaskedLM, Text, contextual_mask
from pbdmt.networks.packing import Packed

MASK = 4


class TestMaskedLM:
    """A pair of 4 + 3 tokens, then a monolingual sentence of 5."""

    targets = torch.tensor([0, 1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 0], dtype=torch.bool)

    @pytest.fixture
    def lm(self):
        return jittered(MaskedLM(tiny.network(layers={"encoder": 3}), 30, 2, MASK))

    def text(self, change=None):
        sources = Packed.of(tiny.sentences([4, 5]))
        targets = Packed.of([*tiny.sentences([3], seed=1), []])
        text = Text.of(sources, targets, torch.tensor([[0, 1], [1, 1]]))
        if change is not None:
            text.tokens[change] = 5
        return text

    def test_positions_restart_and_each_half_has_its_language(self):
        assert self.text().positions.tolist() == [0, 1, 2, 3, 0, 1, 2, 0, 1, 2, 3, 4]
        assert self.text().languages.tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1]

    def test_a_token_sees_itself_and_the_context(self):
        visible = contextual_mask(torch.tensor([[True, False, True, False]]))[0]
        assert visible.int().tolist() == [[1, 0, 1, 0], [1, 1, 1, 0], [1, 0, 1, 0], [1, 0, 1, 1]]

    @pytest.mark.parametrize("position", [1, 4, 6, 9])
    def test_changing_a_target_changes_only_its_own_state_and_no_mask(self, lm, position):
        real, masks = lm.hidden(self.text(), self.targets)
        changed_real, changed_masks = lm.hidden(self.text(position), self.targets)
        assert (real != changed_real).any(1).nonzero().flatten().tolist() == [position]
        assert torch.equal(masks, changed_masks)

    def test_changing_the_context_reaches_its_whole_sequence_and_no_other(self, lm):
        before, after = (
            torch.cat(lm.hidden(text, self.targets)) for text in (self.text(), self.text(0))
        )
        assert (before != after).any(1).tolist() == [True] * 7 + [False] * 5 + [True] * 3 + [False]

    def test_no_real_token_sees_a_mask(self, lm):
        real, masks = lm.hidden(self.text(), self.targets)
        lm.embedding.data[MASK] = torch.randn(16)
        changed_real, changed_masks = lm.hidden(self.text(), self.targets)
        assert torch.equal(real, changed_real)
        assert (masks != changed_masks).any(1).all()

    def test_it_equals_the_papers_figure_2_in_torchs_layers(self, lm):
        text = self.text()
        tokens = [*text.tokens[:7].tolist(), MASK, MASK, MASK]
        positions, languages = [0, 1, 2, 3, 0, 1, 2, 1, 0, 2], [0, 0, 0, 0, 1, 1, 1, 0, 1, 1]
        hidden = torch.tensor(
            [[k != q and k not in (0, 2, 3, 5) for k in range(10)] for q in range(10)]
        )
        embedded = lm.embedding[tokens] + lm.languages[languages]
        plain = torch_stack(lm.encoder, embedded, positions, mask=hidden)
        real, masks = lm.hidden(text, self.targets)
        torch.testing.assert_close(torch.cat([real[:7], masks[:3]]), plain)
        unmasked = torch_stack(lm.encoder, embedded[:7], positions[:7])
        torch.testing.assert_close(lm.one_pass(text)[:7], nn.functional.gelu(lm.omega(unmasked)))
