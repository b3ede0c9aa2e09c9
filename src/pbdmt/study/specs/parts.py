"""A model's parameters by name and shape, known before it is built, and patterns over them."""

from collections.abc import Container, Iterable, Sequence
from fnmatch import fnmatchcase

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Ref
from pbdmt.study.model_settings import Network
from pbdmt.study.specs.models import ModelSpec

Shape = tuple[int | Ref, ...]
"""An embedding's first entry is its vocabulary, whose size is not known yet."""


def _linear(name: str, inputs: int, outputs: int) -> dict[str, Shape]:
    return {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}


def _norm(name: str, width: int) -> dict[str, Shape]:
    return {f"{name}.weight": (width,), f"{name}.bias": (width,)}


def _layer(name: str, network: Network, reads_source: bool) -> dict[str, Shape]:
    d = network.width
    # Each block's linear maps, as their inputs and outputs.
    blocks = {"self_attention": {"qkv": (d, 3 * d), "out": (d, d)}}
    if reads_source:
        blocks["cross_attention"] = {"q": (d, d), "kv": (d, 2 * d), "out": (d, d)}
    blocks["feed_forward"] = {"up": (d, network.feed_forward), "down": (network.feed_forward, d)}
    if network.adapters:
        blocks["adapter"] = {"down": (d, network.adapters), "up": (network.adapters, d)}

    shapes: dict[str, Shape] = {}
    for block, linears in blocks.items():
        shapes |= _norm(f"{name}.{block}.norm", d)
        for linear, sizes in linears.items():
            shapes |= _linear(f"{name}.{block}.{linear}", *sizes)
    return shapes


def _stack(name: str, layers: int, network: Network) -> dict[str, Shape]:
    shapes: dict[str, Shape] = {}
    if network.positions == "learned":
        positions = network.max_positions
        if name == "decoder" and network.decoder_input == "upsampled":
            positions *= network.upsampling
        shapes[f"{name}.positions"] = (positions, network.width)
    if network.embedding_norm:
        shapes |= _norm(f"{name}.input_norm", network.width)
    if network.norm == "pre":
        shapes |= _norm(f"{name}.output_norm", network.width)
    for number in range(layers):
        shapes |= _layer(f"{name}.layers.{number}", network, reads_source=name != "encoder")
    return shapes


def _embeddings(model: ModelSpec) -> dict[str, Shape]:
    network = model.network
    source = model.vocabularies["source"]
    target = model.vocabularies["target"]
    is_shared = not model.translates or (network.share_embeddings and source == target)
    vocabularies = {"shared": source} if is_shared else {"source": source, "target": target}
    if model.translates and not network.tie_output:
        vocabularies["output"] = target
    if model.translates and network.encoder_head:
        vocabularies["masked_source"] = source
    shapes: dict[str, Shape] = {
        f"embeddings.{role}": (name, network.width) for role, name in vocabularies.items()
    }
    if network.output_bias:
        shapes["embeddings.bias"] = (target, 1)
    if network.fixed_start:
        shapes["start"] = (network.width,)
    return shapes


def parameter_shapes(model: ModelSpec) -> dict[str, Shape]:
    network = model.network
    d = network.width
    shapes = _embeddings(model)
    for stack, layers in network.layers.items():
        shapes |= _stack(stack, layers, network)
    if not model.translates:
        if network.self_distilling or network.language_embeddings:
            shapes["languages"] = (len(model.languages), d)
        if network.self_distilling:
            shapes |= _linear("theta", d, d) | _linear("omega", d, d)  # the paper's two heads
    if network.decoder_input == "masked":
        shapes |= _linear("length", d, network.max_positions)
    return shapes


def matching(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    """The names that match a pattern and no `!` pattern. A pattern that matches none is a typo."""
    names = list(names)
    wanted: set[str] = set()
    excluded: set[str] = set()
    for pattern in patterns:
        matches = [name for name in names if fnmatchcase(name, pattern.removeprefix("!"))]
        if not matches:
            roots = ", ".join(sorted({f"{name.split('.')[0]}.*" for name in names}))
            raise PbdmtError(f"the pattern {pattern!r} matches no parameter. Try one of: {roots}.")
        if pattern.startswith("!"):
            excluded.update(matches)
        else:
            wanted.update(matches)
    return [name for name in names if name in wanted and name not in excluded]


def counterpart(name: str, parent_names: Container[str], parent_translates: bool) -> str:
    """The name under which a parent keeps this parameter of its child's."""
    if name in ("embeddings.source", "embeddings.target", "embeddings.output"):
        # In the parent, one matrix may serve several roles.
        candidates = [name, "embeddings.shared"]
        if name == "embeddings.output":
            candidates.insert(1, "embeddings.target")
        return next((candidate for candidate in candidates if candidate in parent_names), name)
    if parent_translates:
        return name
    # A language model has only an encoder, which serves any of the child's stacks.
    return name.replace("decoder.", "encoder.", 1).removeprefix("masked_")
