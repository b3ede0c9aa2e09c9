"""Starting parts of a model from other models, and freezing parts."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

import torch

from pbdmt.errors import PbdmtError
from pbdmt.networks.stored import Model


def matching(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    """The names that match a pattern and no `!` pattern. A pattern that matches none is a typo."""
    names = list(names)
    wanted, excluded = set[str](), set[str]()
    for pattern in patterns:
        found = [name for name in names if fnmatchcase(name, pattern.removeprefix("!"))]
        if not found:
            roots = ", ".join(sorted({f"{name.split('.')[0]}.*" for name in names}))
            raise PbdmtError(f"the pattern {pattern!r} matches no parameter. Try one of: {roots}.")
        (excluded if pattern.startswith("!") else wanted).update(found)
    return [name for name in names if name in wanted - excluded]


@torch.no_grad()
def copy_parts(model: Model, parent: Model, patterns: Sequence[str]) -> None:
    own, theirs = dict(model.network.named_parameters()), dict(parent.network.named_parameters())
    for name in matching(own, patterns):
        if name.startswith("embeddings."):
            # Equal shapes are not enough: the rows must mean the same tokens.
            source = name.endswith(("source", "shared"))
            mine, other = (model.source, parent.source) if source else (model.target, parent.target)
            mine.require(other.hash, "it")
        if name not in theirs or theirs[name].shape != own[name].shape:
            raise PbdmtError(
                f"it has no {name} of shape {list(own[name].shape)}. Exclude it with '!{name}'."
            )
        own[name].copy_(theirs[name])


def freeze(model: Model, patterns: Sequence[str]) -> None:
    parameters = dict(model.network.named_parameters())
    frozen = matching(parameters, patterns)
    if len(frozen) == len(parameters):
        raise PbdmtError("every parameter is frozen, so there is nothing to train.")
    for name in frozen:
        parameters[name].requires_grad_(False)
