"""Write a small COMET checkpoint with random weights. It runs in COMET's environment."""

import string
import sys
from pathlib import Path

import pytorch_lightning
import torch
import yaml
from comet.models import RegressionMetric
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import XLMRobertaConfig, XLMRobertaTokenizerFast

folder = Path(sys.argv[1]).absolute()
encoder = folder / "encoder"
pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁", *string.ascii_letters]
tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
XLMRobertaTokenizerFast(tokenizer_object=tokenizer).save_pretrained(encoder)
XLMRobertaConfig(
    vocab_size=len(pieces),
    hidden_size=16,
    num_hidden_layers=2,
    num_attention_heads=2,
    intermediate_size=32,
).save_pretrained(encoder)

torch.manual_seed(0)
model = RegressionMetric(
    pretrained_model=str(encoder), hidden_sizes=[8], load_pretrained_weights=False
)
settings = dict(model.hparams)
(folder / "hparams.yaml").write_text(yaml.safe_dump(settings))
(folder / "checkpoints").mkdir()
checkpoint = {
    "state_dict": model.state_dict(),
    "hyper_parameters": settings,
    "pytorch-lightning_version": pytorch_lightning.__version__,
}
torch.save(checkpoint, folder / "checkpoints/model.ckpt")
