"""Export to CTranslate2, for fast serving. A `spec` here is CTranslate2's description of a part."""

from pathlib import Path
from typing import Any

from torch import Tensor, nn

from pbdmt.corpus.subwords.vocabulary import EOS, SPECIALS
from pbdmt.errors import PbdmtError
from pbdmt.interop.normaliser import save_for_export
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.layers import Layer, Stack
from pbdmt.networks.stored import Model


def _array(weight: Tensor) -> Any:
    return weight.detach().cpu().numpy().copy()  # CTranslate2 quantises in place


def _norm(spec: Any, norm: nn.Module) -> None:
    assert isinstance(norm, nn.LayerNorm)
    spec.gamma = _array(norm.weight)
    spec.beta = _array(norm.bias)


def _linears(specs: list[Any], *layers: nn.Linear) -> None:
    for spec, layer in zip(specs, layers, strict=True):
        spec.weight = _array(layer.weight)
        spec.bias = _array(layer.bias)


def _layer(spec: Any, layer: Layer) -> None:
    attention = layer.self_attention
    _linears(spec.self_attention.linear, attention.qkv, attention.out)
    _norm(spec.self_attention.layer_norm, attention.norm)
    cross = layer.cross_attention
    if cross is not None:
        _linears(spec.attention.linear, cross.q, cross.kv, cross.out)
        _norm(spec.attention.layer_norm, cross.norm)
    feed_forward = layer.feed_forward
    _linears([spec.ffn.linear_0, spec.ffn.linear_1], feed_forward.up, feed_forward.down)
    _norm(spec.ffn.layer_norm, feed_forward.norm)


def _stack(spec: Any, stack: Stack) -> None:
    spec.scale_embeddings = stack.network.scale_embedding
    spec.position_encodings.encodings = _array(stack.positions)
    if stack.network.embedding_norm:
        _norm(spec.layernorm_embedding, stack.input_norm)
    if stack.network.norm == "pre":
        _norm(spec.layer_norm, stack.output_norm)
    for layer_spec, layer in zip(spec.layer, stack.layers, strict=True):
        assert isinstance(layer, Layer)
        _layer(layer_spec, layer)


def export_ctranslate2(model: Model, folder: Path, quantization: str) -> None:
    """The exported model takes pieces and adds the end mark itself."""
    try:
        from ctranslate2 import specs
    except ImportError:
        raise PbdmtError("this export needs CTranslate2: pip install ctranslate2") from None
    network = model.network
    shape = model.config.network
    assert isinstance(network, EncoderDecoder)
    spec = specs.TransformerSpec.from_config(
        (shape.layers["encoder"], shape.layers["decoder"]),
        shape.heads,
        pre_norm=shape.norm == "pre",
        activation=specs.Activation.RELU if shape.activation == "relu" else specs.Activation.GELU,
        layernorm_embedding=shape.embedding_norm,
    )
    _stack(spec.encoder, network.encoder)
    _stack(spec.decoder, network.decoder)
    spec.encoder.embeddings[0].weight = _array(network.embedding("source"))
    spec.decoder.embeddings.weight = _array(network.embedding("target"))
    spec.decoder.projection.weight = _array(network.embedding("output"))
    spec.register_source_vocabulary(list(model.source.tokens))
    spec.register_target_vocabulary(list(model.target.tokens))
    spec.config.decoder_start_token = SPECIALS[EOS]
    spec.config.add_source_eos = True
    spec.config.layer_norm_epsilon = 1e-5
    spec.config.add_attribute("max_positions", shape.max_positions)  # callers cut longer lines
    spec.validate()
    spec.optimize(quantization=quantization)
    spec.save(str(folder))
    save_for_export(model.source.segmenter, folder)
