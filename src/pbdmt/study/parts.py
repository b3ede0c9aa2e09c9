"""A model's parameters by name and shape, known before it is built, and patterns over them."""

from collections.abc import Container, Iterable, Sequence
from fnmatch import fnmatchcase

from pbdmt.errors import PbdmtError
from pbdmt.study.recipes import Network
from pbdmt.study.specs import ModelSpec

Shape = tuple[int | str, ...]
"""An embedding's first entry is the name of its vocabulary."""


def _linear(name: str, inputs: int, outputs: int) -> dict[str, Shape]:
    return {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}


def _norm(name: str, width: int) -> dict[str, Shape]:
    return {f"{name}.weight": (width,), f"{name}.bias": (width,)}


def _layer(name: str, net: Network, reads_source: bool) -> dict[str, Shape]:
    d, inner, narrow = net.width, net.feed_forward, net.adapters
    blocks = {
        "self_attention": {"qkv": (d, 3 * d), "out": (d, d)},
        "cross_attention": {"q": (d, d), "kv": (d, 2 * d), "out": (d, d)} if reads_source else {},
        "feed_forward": {"up": (d, inner), "down": (inner, d)},
        "adapter": {"down": (d, narrow), "up": (narrow, d)} if narrow else {},
    }
    shapes: dict[str, Shape] = {}
    for block, linears in blocks.items():
        for linear, sizes in linears.items():
            shapes |= _norm(f"{name}.{block}.norm", d) | _linear(f"{name}.{block}.{linear}", *sizes)
    return shapes


def parameter_shapes(model: ModelSpec) -> dict[str, Shape]:
    net, d = model.network, model.network.width
    source, target = model.vocabularies["source"], model.vocabularies["target"]
    shared = not model.translates or (net.share_embeddings and source == target)
    rows = {"shared": source} if shared else {"source": source, "target": target}
    rows |= {"output": target} if model.translates and not net.tie_output else {}
    rows |= {"masked_source": source} if model.translates and net.encoder_head else {}
    shapes: dict[str, Shape] = {f"embeddings.{role}": (name, d) for role, name in rows.items()}
    for stack, layers in net.layers.items():
        stretch = net.upsampling if (stack, net.decoder_input) == ("decoder", "upsampled") else 1
        if net.positions == "learned":
            shapes[f"{stack}.positions"] = (stretch * net.max_positions, d)
        shapes |= _norm(f"{stack}.input_norm", d) if net.embedding_norm else {}
        shapes |= _norm(f"{stack}.output_norm", d) if net.norm == "pre" else {}
        for number in range(layers):
            shapes |= _layer(f"{stack}.layers.{number}", net, stack != "encoder")
    if not model.translates and (net.self_distilling or net.language_embeddings):
        shapes["languages"] = (len(model.languages), d)
    if not model.translates and net.self_distilling:
        shapes |= _linear("theta", d, d) | _linear("omega", d, d)
    return shapes | (
        _linear("length", d, net.max_positions) if net.decoder_input == "masked" else {}
    )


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
    wanted -= excluded
    return [name for name in names if name in wanted]


def counterpart(name: str, theirs: Container[str], they_translate: bool) -> str:
    """Where a parent keeps this part. One matrix serves every role, and an LM's stack any stack."""
    if name in ("embeddings.source", "embeddings.target", "embeddings.output"):
        tied = ["embeddings.target"] if name == "embeddings.output" else []
        return next((n for n in (name, *tied, "embeddings.shared") if n in theirs), name)
    return (
        name if they_translate else name.replace("decoder.", "encoder.", 1).removeprefix("masked_")
    )
