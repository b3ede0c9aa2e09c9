"""Marian, as its makers build it for pymarian. On a CPU it trains in fp32 only."""

import re
from pathlib import Path

from benchmarks.peers.task import LEARNING_RATE, Setup, Task, command_line

SPECIALS = ["</s>", "<unk>", "<s>", "<pad>"]
"""Marian needs the first two. The others keep the vocabulary at our size."""


def target_tokens(line: str) -> int | None:
    """From `Cost <mean> * <labels>`. Labels are target tokens, with end marks and no padding."""
    found = re.search(r"Up\. \d+ : .* : Cost \S+ \* ([\d,]+) ", line)
    return int(found[1].replace(",", "")) if found else None


def setups(task: Task, folder: Path) -> list[Setup]:
    network = task.spec.network
    training = task.spec.training
    vocabulary = folder / "vocabulary.txt"
    vocabulary.write_text("\n".join([*SPECIALS, *task.words]) + "\n")
    options = {
        "model": folder / "model.npz",
        "train-sets": [task.source, task.target],
        "vocabs": [vocabulary, vocabulary],
        "type": "transformer",
        "enc-depth": network.layers["encoder"],
        "dec-depth": network.layers["decoder"],
        "dim-emb": network.width,
        "transformer-dim-ffn": network.feed_forward,
        "transformer-heads": network.heads,
        "transformer-ffn-activation": "relu",
        # Pre-norm: (n)ormalise before a sublayer; (d)rop out and (a)dd after it.
        "transformer-preprocess": "n",
        "transformer-postprocess": "da",
        "transformer-postprocess-top": "n",
        "tied-embeddings-all": True,
        "output-omit-bias": True,
        "transformer-dropout": network.dropout,
        "transformer-dropout-attention": network.attention_dropout,
        "transformer-dropout-ffn": network.activation_dropout,
        "label-smoothing": task.label_smoothing,
        "optimizer": "adam",
        "optimizer-params": [*training.betas, training.epsilon, training.weight_decay],
        "learn-rate": LEARNING_RATE,
        "clip-norm": training.clip_norm,
        "max-length": network.max_positions,
        # Marian fills a batch by its source tokens.
        "mini-batch-words": task.source_tokens_per_batch,
        # Sort 64,000 sentences by length at a time, and so all of Multi30k, as we do.
        "mini-batch": 64,
        "maxi-batch": 1000,
        "shuffle-in-ram": True,
        "cpu-threads": 1,
        "data-threads": 1,
        "seed": task.spec.seed,
        "disp-freq": "1u",
    }
    arguments = ["-m", "pymarian", "train", *command_line(options)]
    return [Setup("marian", "fp32", arguments, target_tokens)]
