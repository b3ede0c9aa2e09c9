"""What transformers computes for a folder, beside what we compute for a model."""

import numpy as np
import torch
import transformers
from typer.testing import CliRunner

from pbdmt.batching.examples import SOURCE, TARGET, pack
from pbdmt.cli.main import app
from pbdmt.decoding.search import MAX_LENGTH_MARGIN, MAX_LENGTH_RATIO, Search
from pbdmt.study.model_settings import Decoding


def pbdmt(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def load(folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return tokenizer, transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).eval()


def _packed(model, side, lines, language):
    vocabulary = model.target if side == TARGET else model.source
    ids = [vocabulary.encode(line, language) for line in lines]
    lengths = np.array([len(sentence) for sentence in ids])
    return pack(model, side, np.concatenate(ids), lengths, [language] * len(ids))


@torch.no_grad()
def our_logits(model, sources, targets, languages):
    """The logits [N, V] at every target token of a batch, as in training."""
    network = model.translator
    source = _packed(model, SOURCE, sources, languages[0])
    target = _packed(model, TARGET, targets, languages[1])
    return network.decode(target, network.encode(source)).output @ network.embedding("output").T


def our_ids(model, line, languages, beam=1):
    """The ids that we decode for a line, without tag and end mark."""
    ids = model.source.encode(line, languages[0])
    (found,) = Search(model).of_ids([ids], *languages, Decoding(beam=beam))
    return found[0].tokens


def our_limit(inputs):
    """The most tokens that we write for this source, which `generate` has no setting for."""
    return MAX_LENGTH_RATIO * inputs["input_ids"].shape[1] + MAX_LENGTH_MARGIN
