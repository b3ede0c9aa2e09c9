"""Starting parts of a model from other models, and freezing parts."""

from collections.abc import Sequence

import torch
from torch import Tensor

from pbdmt.corpus.subwords.vocabulary import UNK, Vocabulary, is_language_token
from pbdmt.errors import PbdmtError
from pbdmt.networks.stored import Model
from pbdmt.study.specs.parts import counterpart, matching


def _vocabulary_of(model: Model, embedding_name: str) -> Vocabulary:
    return model.source if embedding_name.endswith(("source", "shared")) else model.target


def _nearest(token: str, parent: Vocabulary) -> list[int]:
    """Return the parent's longest pieces that spell a new token. For a tag, return its tags."""
    if is_language_token(token) and parent.languages:
        return [parent.tag(language) for language in parent.languages]
    ids = []
    while token:
        beginnings = (token[:end] for end in range(len(token), 0, -1))
        piece = next((piece for piece in beginnings if piece in parent.ids), token[0])
        ids.append(parent.ids.get(piece, UNK))
        token = token[len(piece) :]
    return ids


def _copy_embedding(
    table: Tensor,
    vocabulary: Vocabulary,
    parent_table: Tensor,
    parent_vocabulary: Vocabulary,
    rows: str,
) -> None:
    """Copy the rows that have a partner in the parent's table. See `Transfer.rows`."""
    if rows in ("token", "pieces"):
        common = [token for token in vocabulary.tokens if token in parent_vocabulary.ids]
        ids = [vocabulary.ids[token] for token in common]
        parent_ids = [parent_vocabulary.ids[token] for token in common]
        table[ids] = parent_table[parent_ids]
        if rows == "pieces":
            for token in vocabulary.ids.keys() - common:
                table[vocabulary.ids[token]] = parent_table[
                    _nearest(token, parent_vocabulary)
                ].mean(0)
        return
    if rows == "same":
        vocabulary.require(parent_vocabulary.hash, "it")  # equal sizes are not enough
    count = min(len(table), len(parent_table))
    table[:count] = parent_table[:count]


def _fits(weight: Tensor, parent_weight: Tensor, is_embedding: bool) -> bool:
    if is_embedding:  # vocabularies may differ in size
        return weight.shape[1:] == parent_weight.shape[1:]
    return weight.shape == parent_weight.shape


@torch.no_grad()
def copy_parts(model: Model, parent: Model, patterns: Sequence[str], rows: str = "same") -> None:
    """Overwrite the model's parameters whose names match with their counterparts in the parent."""
    weights = dict(model.network.named_parameters())
    parent_weights = dict(parent.network.named_parameters())
    parent_translates = parent.config.decodes_by is not None
    for name in matching(weights, patterns):
        weight = weights[name]
        parent_name = counterpart(name, parent_weights, parent_translates)
        parent_weight = parent_weights.get(parent_name)
        is_embedding = name.startswith("embeddings.")
        if parent_weight is None or not _fits(weight, parent_weight, is_embedding):
            shape = list(weight.shape)
            raise PbdmtError(
                f"it has no {parent_name} of shape {shape}. Exclude it with '!{name}'."
            )
        if is_embedding:
            vocabulary = _vocabulary_of(model, name)
            parent_vocabulary = _vocabulary_of(parent, parent_name)
            _copy_embedding(weight, vocabulary, parent_weight, parent_vocabulary, rows)
        else:
            weight.copy_(parent_weight)


def freeze(model: Model, patterns: Sequence[str]) -> None:
    """Keep the parameters whose names match out of training."""
    weights = dict(model.network.named_parameters())
    frozen = matching(weights, patterns)
    if len(frozen) == len(weights):
        raise PbdmtError("every parameter is frozen, so there is nothing to train.")
    for name in frozen:
        weights[name].requires_grad_(False)
