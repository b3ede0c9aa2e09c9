"""Starting a model from the parts of another."""

import pytest

from pbdmt import PbdmtError
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.networks.stored import Model
from pbdmt.training.transfer import copy_parts


def test_finetuning_refuses_a_vocabulary_of_the_same_size_in_another_order(whole):
    parent = Model.load(whole.store["mrasp"])
    tokens = parent.source.tokens
    other = Vocabulary([*tokens[:-2], tokens[-1], tokens[-2]], parent.source.segmenter)
    with pytest.raises(PbdmtError, match="ids mean different tokens"):
        copy_parts(Model.new(parent.config, other, other), parent, ["*"])
