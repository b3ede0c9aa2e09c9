"""sockeye. On a CPU it trains in fp32 only: its mixed precision is CUDA's."""

import json
import re
from pathlib import Path

from benchmarks.peers.task import LEARNING_RATE, Setup, Task, command_line

SPECIALS = ["<pad>", "<unk>", "<s>", "</s>"]
COUNTING_TRAINER = Path(__file__).with_name("sockeye_counting.py")


def target_tokens(line: str) -> int | None:
    """From the line that sockeye_counting.py adds."""
    found = re.fullmatch(r"target tokens: (\d+)", line)
    return int(found[1]) if found else None


def setups(task: Task, folder: Path) -> list[Setup]:
    network = task.spec.network
    training = task.spec.training
    vocabulary = folder / "vocabulary.json"
    vocabulary.write_text(json.dumps({word: n for n, word in enumerate([*SPECIALS, *task.words])}))
    # sockeye insists on a development set. It never gets as far as validating.
    development = folder / "development.txt"
    development.write_text(" ".join(task.words[:10]) + "\n")
    options = {
        "output": folder / "model",
        "source": task.source,
        "target": task.target,
        "validation-source": development,
        "validation-target": development,
        "source-vocab": vocabulary,
        "target-vocab": vocabulary,
        "shared-vocab": True,
        "num-layers": f"{network.layers['encoder']}:{network.layers['decoder']}",
        "transformer-model-size": network.width,
        "transformer-feed-forward-num-hidden": network.feed_forward,
        "transformer-attention-heads": network.heads,
        "transformer-activation-type": "relu",
        "transformer-positional-embedding-type": "fixed",
        # Pre-norm: (n)ormalise before a sublayer; (d)rop out and add the (r)esidual after it.
        "transformer-preprocess": "n",
        "transformer-postprocess": "dr",
        "weight-tying-type": "src_trg_softmax",
        # This one also drops out the embeddings, once they have their positions.
        "transformer-dropout-prepost": network.dropout,
        "transformer-dropout-attention": network.attention_dropout,
        "transformer-dropout-act": network.activation_dropout,
        "label-smoothing": task.label_smoothing,
        "optimizer": "adam",
        "optimizer-betas": f"{training.betas[0]}:{training.betas[1]}",
        "optimizer-eps": training.epsilon,
        "weight-decay": training.weight_decay,
        "initial-learning-rate": LEARNING_RATE,
        "learning-rate-scheduler-type": "none",
        "gradient-clipping-type": "norm",
        "gradient-clipping-threshold": training.clip_norm,
        "max-seq-len": network.max_positions,
        # sockeye's `word` batches are filled by their target tokens, without padding.
        "batch-type": "word",
        "batch-size": task.target_tokens_per_batch,
        # The defaults of 8 suit a GPU. On sentences this short, they cost a lot of padding.
        "bucket-width": 2,
        "batch-sentences-multiple-of": 1,
        "max-updates": training.steps,
        "decode-and-evaluate": 0,
        "use-cpu": True,
        "seed": task.spec.seed,
    }
    arguments = [str(COUNTING_TRAINER), *command_line(options)]
    return [Setup("sockeye", "fp32", arguments, target_tokens)]
