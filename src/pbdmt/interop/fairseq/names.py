"""What fairseq calls our parameters and settings."""

from typing import Any

from pbdmt.study.model_settings import Network

STACKS = ("encoder", "decoder")
_MODULES = {
    "self_attention.qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "self_attention.out": ("self_attn.out_proj",),
    "self_attention.norm": ("self_attn_layer_norm",),
    "cross_attention.q": ("encoder_attn.q_proj",),
    "cross_attention.kv": ("encoder_attn.k_proj", "encoder_attn.v_proj"),
    "cross_attention.out": ("encoder_attn.out_proj",),
    "cross_attention.norm": ("encoder_attn_layer_norm",),
    "feed_forward.up": ("fc1",),
    "feed_forward.down": ("fc2",),
    "feed_forward.norm": ("final_layer_norm",),
    "input_norm": ("layernorm_embedding",),
    "output_norm": ("layer_norm",),
}
"""Each of our modules, and fairseq's that are stacked in it."""
EMBEDDINGS = {
    "source": "encoder.embed_tokens.weight",
    "target": "decoder.embed_tokens.weight",
    "output": "decoder.output_projection.weight",
}
POSITION_OFFSET = 2
"""fairseq's first token has position 2."""


def fairseq_names(name: str) -> list[str]:
    """The names of fairseq's parameters that make up this one of ours, when stacked."""
    if name.endswith(".positions"):
        return [name.replace(".positions", ".embed_positions.weight")]
    if name.startswith("embeddings."):
        role = name.removeprefix("embeddings.")
        return [EMBEDDINGS["source" if role == "shared" else role]]
    module = next(module for module in _MODULES if f".{module}." in name)
    return [name.replace(module, part) for part in _MODULES[module]]


def architecture(network: Network, shared: bool) -> dict[str, Any]:
    """fairseq's arguments for this network. `shared` says that it has one vocabulary."""
    of_each_stack = {
        "embed_dim": network.width,
        "ffn_embed_dim": network.feed_forward,
        "attention_heads": network.heads,
        "normalize_before": network.norm == "pre",
        "learned_pos": network.positions == "learned",
    }
    return {
        "arch": "transformer",
        **{f"{stack}_layers": layers for stack, layers in network.layers.items()},
        **{f"{stack}_{name}": value for stack in STACKS for name, value in of_each_stack.items()},
        "activation_fn": network.activation,
        "no_scale_embedding": not network.scale_embedding,
        "layernorm_embedding": network.embedding_norm,
        "share_all_embeddings": shared and network.share_embeddings and network.tie_output,
        "share_decoder_input_output_embed": network.tie_output,
        "max_source_positions": network.max_positions,
        "max_target_positions": network.max_positions,
        "dropout": network.dropout,
        "attention_dropout": network.attention_dropout,
        "activation_dropout": network.activation_dropout,
    }
