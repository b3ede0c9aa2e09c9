"""Tiny random models in the hub's format, with the real classes of transformers."""

import io
import json
from functools import cache

import sentencepiece
import tokenizers
import torch
import transformers
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_TAGS

from pbdmt.corpus.demo.generate import generate
from pbdmt.study.settings.corpora import Generated

CARD = "---\nlanguage: [en]\nlicense: cc-by-nc-4.0\n---\n# A model\n"
SHAPE = {
    "d_model": 16,
    "encoder_layers": 2,
    "decoder_layers": 1,
    "encoder_ffn_dim": 24,
    "decoder_ffn_dim": 24,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "max_position_embeddings": 256,
}
TAGS = {
    "m2m100": ("en", "de"),
    "nllb": ("eng_Latn", "deu_Latn"),
    "mbart": ("en_XX", "de_DE"),
    "mbart50": ("en_XX", "de_DE"),
}
"""What each multilingual model calls English and German. The demo's qaa stands for German."""


def text(language, lines=200, seed=1):
    return list(generate(Generated(lines=lines, seed=seed), language))


@cache
def pieces(algorithm, *languages):
    """A SentencePiece model with the library's defaults, as the public ones have."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(line for language in languages for line in text(language)),
        model_writer=model,
        model_type=algorithm,
        vocab_size=200,
        hard_vocab_limit=False,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def _ordinary(model):
    processor = sentencepiece.SentencePieceProcessor(model_proto=model)
    return processor.id_to_piece(list(range(3, len(processor))))


def _write_ids(path, tokens):
    path.write_text(json.dumps({token: n for n, token in enumerate(dict.fromkeys(tokens))}))
    return str(path)


def _marian(folder, separate=False, requests=()):
    source = pieces("unigram", "en")
    target = pieces("unigram", "qaa")
    (folder / "source.spm").write_bytes(source)
    (folder / "target.spm").write_bytes(target)
    tokens = ["</s>", "<unk>", *requests, *_ordinary(source)]
    if separate:  # both have one size, so that padding has one id
        tokens = tokens[:80]
        target_tokens = ["</s>", "<unk>", *_ordinary(target)][:80]
    else:
        tokens = target_tokens = tokens + _ordinary(target)
    tokenizer = transformers.MarianTokenizer(
        str(folder / "source.spm"),
        str(folder / "target.spm"),
        _write_ids(folder / "vocab.json", [*tokens, "<pad>"]),
        _write_ids(folder / "target_vocab.json", [*target_tokens, "<pad>"]) if separate else None,
        source_lang="en",
        target_lang="gem" if requests else "de",
        separate_vocabs=separate,
    )
    config = transformers.MarianConfig(
        **SHAPE,
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        decoder_start_token_id=tokenizer.pad_token_id,
        activation_function="swish",
        scale_embedding=True,
        share_encoder_decoder_embeddings=not separate,
    )
    return tokenizer, transformers.MarianMTModel(config)


def _m2m100(folder):
    model = pieces("bpe", "en", "qaa")
    (folder / "sentencepiece.bpe.model").write_bytes(model)
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *reversed(_ordinary(model))]
    tokenizer = transformers.M2M100Tokenizer(
        _write_ids(folder / "vocab.json", tokens), str(folder / "sentencepiece.bpe.model")
    )
    config = transformers.M2M100Config(**SHAPE, vocab_size=len(tokens) + 100 + 8)
    return tokenizer, transformers.M2M100ForConditionalGeneration(config)


def _from_sentencepiece(folder, tokenizer_class, algorithm, **settings):
    """Let transformers convert a SentencePiece model, and keep only its `tokenizer.json`."""
    path = folder / "sentencepiece.bpe.model"
    path.write_bytes(pieces(algorithm, "en", "qaa"))
    tokenizer = tokenizer_class.from_pretrained(folder, **settings)
    path.unlink()
    return tokenizer


def _nllb(folder):
    tokenizer = _from_sentencepiece(
        folder, transformers.NllbTokenizer, "bpe", extra_special_tokens=NLLB_TAGS
    )
    config = transformers.M2M100Config(**SHAPE, vocab_size=len(tokenizer) + 2)
    return tokenizer, transformers.M2M100ForConditionalGeneration(config)


def _mbart(folder, tokenizer_class):
    tokenizer = _from_sentencepiece(folder, tokenizer_class, "unigram")
    config = transformers.MBartConfig(**SHAPE, vocab_size=len(tokenizer), scale_embedding=True)
    return tokenizer, transformers.MBartForConditionalGeneration(config)


def _bart(folder, **changes):
    trained = tokenizers.ByteLevelBPETokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    lines = text("en") + text("qaa")
    trained.train_from_iterator(lines, 400, special_tokens=specials, show_progress=False)
    trained.save_model(str(folder))
    tokenizer = transformers.BartTokenizer.from_pretrained(folder)
    config = transformers.BartConfig(**SHAPE, vocab_size=len(tokenizer), **changes)
    return tokenizer, transformers.BartForConditionalGeneration(config)


MASKED_SHAPE = {
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 24,
}


def _xlm_roberta(folder):
    tokenizer = _from_sentencepiece(folder, transformers.XLMRobertaTokenizer, "unigram")
    config = transformers.XLMRobertaConfig(
        **MASKED_SHAPE, vocab_size=len(tokenizer), max_position_embeddings=514, type_vocab_size=1
    )
    return tokenizer, transformers.XLMRobertaForMaskedLM(config)


def _bert(folder):
    trained = tokenizers.BertWordPieceTokenizer(lowercase=False)
    trained.train_from_iterator(text("en") + text("qaa"), 250, show_progress=False)
    trained.save_model(str(folder))
    tokenizer = transformers.BertTokenizer.from_pretrained(folder, do_lower_case=False)
    config = transformers.BertConfig(**MASKED_SHAPE, vocab_size=len(tokenizer))
    return tokenizer, transformers.BertForMaskedLM(config)


TRANSLATORS = {
    "marian": _marian,
    "marian_separate": lambda folder: _marian(folder, separate=True),
    "marian_multilingual": lambda folder: _marian(folder, requests=(">>deu<<", ">>nld<<")),
    "m2m100": _m2m100,
    "nllb": _nllb,
    "mbart": lambda folder: _mbart(folder, transformers.MBartTokenizer),
    "mbart50": lambda folder: _mbart(folder, transformers.MBart50Tokenizer),
    "bart": _bart,
    "bart_untied": lambda folder: _bart(folder, tie_word_embeddings=False),
}
MASKED_LMS = {"xlm_roberta": _xlm_roberta, "bert": _bert}


@torch.no_grad()
def randomise(network):
    """Fresh norms and biases are all ones and zeros, which would hide a mix-up among them."""
    for name, weight in network.named_parameters():
        if weight.requires_grad:
            weight.normal_(mean=1.0 if "norm.weight" in name.lower() else 0.0, std=0.3)


def write(kind, folder):
    torch.manual_seed(1)
    folder.mkdir(parents=True)
    tokenizer, network = (TRANSLATORS | MASKED_LMS)[kind](folder)
    randomise(network)
    if kind.startswith("marian"):
        network.final_logits_bias.normal_()
        # Marian's decoder starts from zeros, as CTranslate2 expects. Finetuning may change them.
        if kind == "marian":
            network.model.decoder.embed_tokens.weight.data[tokenizer.pad_token_id] = 0
    tokenizer.save_pretrained(folder)
    network.save_pretrained(folder)
    (folder / "README.md").write_text(CARD)
    return folder
