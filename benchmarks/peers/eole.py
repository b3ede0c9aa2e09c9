"""eole, in each precision that it offers on a CPU."""

import re
from pathlib import Path
from typing import Any

import yaml

from benchmarks.peers.task import LEARNING_RATE, Setup, Task

PRECISIONS: dict[str, dict[str, Any]] = {
    "fp32": {"compute_dtype": "fp32"},
    "bf16": {"compute_dtype": "bf16", "use_amp": True},
    # The weights are in bf16 too, and Adam makes up for the rounding by Kahan summation.
    "pure bf16": {"compute_dtype": "bf16", "use_amp": False},
}


def target_tokens(line: str) -> int | None:
    """From `bsz: <source>/<target>/<sentences>`. It counts end marks, and no padding."""
    found = re.search(r"Step .*; bsz: +\d+/ *(\d+)/", line)
    return int(found[1]) if found else None


def model_with_inputs(task: Task) -> dict[str, Any]:
    network = task.spec.network
    return {
        "architecture": "transformer",
        "encoder": {"layers": network.layers["encoder"]},
        "decoder": {"layers": network.layers["decoder"]},
        "hidden_size": network.width,
        "transformer_ff": network.feed_forward,
        "heads": network.heads,
        "mlp_activation_fn": "relu",
        "layer_norm": "standard",
        "add_qkvbias": True,
        "add_final_linear_bias": True,
        "add_ffnbias": True,
        "generator_bias": False,
        "share_embeddings": True,
        "share_decoder_embeddings": True,
        "embeddings": {
            "word_vec_size": network.width,
            "position_encoding_type": "SinusoidalInterleaved",
        },
    }


def _training(task: Task, folder: Path) -> dict[str, Any]:
    network = task.spec.network
    training = task.spec.training
    return {
        "model_path": str(folder / "model"),
        "param_init_method": "xavier_uniform",
        "dropout": [network.dropout],
        "attention_dropout": [network.attention_dropout],
        "label_smoothing": task.label_smoothing,
        "optim": "adamw",
        "adam_beta1": training.betas[0],
        "adam_beta2": training.betas[1],
        "adam_eps": training.epsilon,
        "weight_decay": training.weight_decay,
        "learning_rate": LEARNING_RATE,
        "max_grad_norm": training.clip_norm,
        "normalization": "tokens",
        # As with us, the budget holds for the longer side, padding included.
        "batch_type": "tokens",
        "batch_size": training.batch_tokens,
        # Sort one pass over the text by length. A larger bucket would hold sentences twice.
        "bucket_size": len(task.source.read_text().splitlines()),
        # As in eole's recipes. It also leaves oneDNN fewer shapes to compile kernels for.
        "batch_size_multiple": 8,
        "num_workers": 0,
        "self_attn_backend": "pytorch",
        # On a CPU, compiling took minutes and made the updates no faster.
        "torch_compile": False,
        # On by default, and work that training does not need.
        "log_attention_entropy": False,
    }


def setups(task: Task, folder: Path) -> list[Setup]:
    vocabulary = folder / "vocabulary.txt"
    vocabulary.write_text("\n".join(task.words) + "\n")
    common = {
        "data": {"corpus_1": {"path_src": str(task.source), "path_tgt": str(task.target)}},
        "src_vocab": str(vocabulary),
        "share_vocab": True,
        "seed": task.spec.seed,
        "report_every": 1,
        "model": model_with_inputs(task),
    }
    found = []
    for precision, settings in PRECISIONS.items():
        config = folder / f"{precision}.yaml"
        config.write_text(
            yaml.safe_dump({**common, "training": _training(task, folder) | settings})
        )
        arguments = ["-m", "eole.bin.main", "train", "--config", str(config)]
        found.append(Setup("eole", precision, arguments, target_tokens))
    return found
