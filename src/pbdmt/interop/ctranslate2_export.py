"""Export to CTranslate2, for fast serving."""

from pathlib import Path
from typing import Any

from torch import Tensor, nn

from pbdmt.corpus.vocabulary import EOS, SPECIALS
from pbdmt.errors import PbdmtError
from pbdmt.interop.normaliser import save_for_export
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.layers import Layer, Stack
from pbdmt.networks.stored import Model


def _array(weight: Tensor) -> Any:
    return weight.detach().cpu().numpy().copy()  # CTranslate2 quantises in place


def _norm(spec: Any, norm: nn.Module) -> None:
    assert isinstance(norm, nn.LayerNorm)
    spec.gamma, spec.beta = _array(norm.weight), _array(norm.bias)


def _linears(specs: list[Any], *layers: nn.Linear) -> None:
    for spec, layer in zip(specs, layers, strict=True):
        spec.weight, spec.bias = _array(layer.weight), _array(layer.bias)


def _stack(spec: Any, stack: Stack) -> None:
    spec.scale_embeddings = stack.network.scale_embedding
    spec.position_encodings.encodings = _array(stack.positions)
    if stack.network.embedding_norm:
        _norm(spec.layernorm_embedding, stack.input_norm)
    if stack.network.norm == "pre":
        _norm(spec.layer_norm, stack.output_norm)
    for theirs, layer in zip(spec.layer, stack.layers, strict=True):
        assert isinstance(layer, Layer)
        own, cross, feed = layer.self_attention, layer.cross_attention, layer.feed_forward
        _linears(theirs.self_attention.linear, own.qkv, own.out)
        _norm(theirs.self_attention.layer_norm, own.norm)
        if cross is not None:
            _linears(theirs.attention.linear, cross.q, cross.kv, cross.out)
            _norm(theirs.attention.layer_norm, cross.norm)
        _linears([theirs.ffn.linear_0, theirs.ffn.linear_1], feed.up, feed.down)
        _norm(theirs.ffn.layer_norm, feed.norm)


def export_ctranslate2(model: Model, folder: Path, quantization: str) -> None:
    """The exported model takes pieces and adds the end mark itself."""
    try:
        from ctranslate2 import specs
    except ImportError:
        raise PbdmtError("this export needs CTranslate2: pip install ctranslate2") from None
    network, shape = model.network, model.config.network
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
    spec.config.decoder_start_token, spec.config.add_source_eos = SPECIALS[EOS], True
    spec.config.layer_norm_epsilon = 1e-5
    spec.config.add_attribute("max_positions", shape.max_positions)  # for who cuts long lines
    spec.validate()
    spec.optimize(quantization=quantization)
    spec.save(str(folder))
    save_for_export(model.source.segmenter, folder)
