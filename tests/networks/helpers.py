"""Our networks' weights, run through torch's own Transformer layers."""

import torch
from torch import nn

VARIANTS = [
    {"norm": "pre"},
    {"norm": "post", "positions": "learned", "activation": "gelu", "embedding_norm": True},
]


def jittered(network):
    """So that no bias is zero and no norm is the identity."""
    for weight in network.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    return network.double().eval()


def torch_layer(layer, x, settings, mask=None, memory=None):
    """Our layer's weights run through torch's own layer, on one sentence [T, D]."""
    kind = nn.TransformerEncoderLayer if memory is None else nn.TransformerDecoderLayer
    sizes = settings.width, settings.heads, settings.feed_forward
    plain = kind(*sizes, 0.0, settings.activation, norm_first=settings.norm == "pre").double()
    own, cross, feed = layer.self_attention, layer.cross_attention, layer.feed_forward
    weights = {}
    for part in ("weight", "bias"):
        modules = {"self_attn.out_proj": own.out, "linear1": feed.up, "linear2": feed.down}
        blocks = [own, feed] if cross is None else [own, cross, feed]
        modules |= {f"norm{number}": block.norm for number, block in enumerate(blocks, 1)}
        weights[f"self_attn.in_proj_{part}"] = getattr(own.qkv, part)
        if cross is not None:
            modules["multihead_attn.out_proj"] = cross.out
            weights[f"multihead_attn.in_proj_{part}"] = torch.cat(
                [getattr(cross.q, part), getattr(cross.kv, part)]
            )
        weights |= {f"{name}.{part}": getattr(module, part) for name, module in modules.items()}
    arguments = (x, mask) if memory is None else (x, memory, mask)
    return torch.func.functional_call(plain, weights, arguments, strict=True)


def torch_stack(stack, embedded, positions, **arguments):
    x = stack.input_norm(embedded * stack.network.width**0.5 + stack.positions[positions])
    for layer in stack.layers:
        x = torch_layer(layer, x, stack.network, **arguments)
    return stack.output_norm(x)
