"""Starting parts of a model from other models, and freezing parts."""

from collections.abc import Sequence

import torch
from torch import Tensor

from pbdmt.corpus.vocabulary import Vocabulary
from pbdmt.errors import PbdmtError
from pbdmt.networks.stored import Model
from pbdmt.study.parts import counterpart, matching


def _vocabulary(model: Model, name: str) -> Vocabulary:
    return model.source if name.endswith(("source", "shared")) else model.target


def _copy_rows(own: Tensor, theirs: Tensor, mine: Vocabulary, other: Vocabulary, rows: str) -> None:
    if rows == "token":
        common = [token for token in mine.tokens if token in other.ids]
        own[[mine.ids[t] for t in common]] = theirs[[other.ids[t] for t in common]]
        return
    if rows == "same":
        mine.require(other.hash, "it")  # equal shapes are not enough
    own[: len(theirs)] = theirs[: len(own)]


@torch.no_grad()
def copy_parts(model: Model, parent: Model, patterns: Sequence[str], rows: str = "same") -> None:
    own, theirs = dict(model.network.named_parameters()), dict(parent.network.named_parameters())
    for name in matching(own, patterns):
        other = counterpart(name, theirs, parent.config.decodes_by is not None)
        fixed = slice(name.startswith("embeddings."), None)
        if other not in theirs or theirs[other].shape[fixed] != own[name].shape[fixed]:
            raise PbdmtError(
                f"it has no {other} of shape {list(own[name].shape)}. Exclude it with '!{name}'."
            )
        if name.startswith("embeddings."):
            vocabularies = _vocabulary(model, name), _vocabulary(parent, other)
            _copy_rows(own[name], theirs[other], *vocabularies, rows)
        else:
            own[name].copy_(theirs[other])


def freeze(model: Model, patterns: Sequence[str]) -> None:
    parameters = dict(model.network.named_parameters())
    frozen = matching(parameters, patterns)
    if len(frozen) == len(parameters):
        raise PbdmtError("every parameter is frozen, so there is nothing to train.")
    for name in frozen:
        parameters[name].requires_grad_(False)
