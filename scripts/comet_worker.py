"""Score with one COMET model. It runs in COMET's environment, where pbdmt cannot be imported.

Each line of its input is a JSON list of samples, and it answers with a JSON list of their scores.
"""

import json
import os
import pickle
import sys
from pathlib import Path

# A checkpoint is a pickle. With this, torch reads its tensors and refuses to run anything.
os.environ["TORCH_FORCE_WEIGHTS_ONLY_LOAD"] = "1"
os.environ.pop("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", None)

HOLDS_CODE = "the checkpoint is damaged, or holds code, which pbdmt does not run."


def find_checkpoint(name):
    if Path(name).is_file():
        return Path(name)
    from huggingface_hub import snapshot_download

    try:
        folder = snapshot_download(name, allow_patterns=["hparams.yaml", "checkpoints/model.ckpt"])
    except Exception as error:
        sys.exit(
            f"it is not a folder here, and the hub did not give it ({type(error).__name__}). "
            "Check its name, the network, and whether it needs a token."
        )
    return Path(folder, "checkpoints", "model.ckpt")


def load_model(checkpoint):
    import torch
    from comet import load_from_checkpoint

    try:
        settings = torch.load(checkpoint, "cpu", weights_only=True).get("hyper_parameters", {})
    except pickle.UnpicklingError:
        sys.exit(HOLDS_CODE)
    if "_instantiator" in settings:  # Lightning would import and call whatever this names
        sys.exit(HOLDS_CODE)
    return load_from_checkpoint(checkpoint)


def main():
    # Libraries print as they please, so only the answers keep the real output.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    model = load_model(find_checkpoint(sys.argv[1]))
    import torch

    gpus = 1 if torch.cuda.is_available() else 0
    for line in sys.stdin:
        prediction = model.predict(json.loads(line), gpus=gpus, num_workers=0, progress_bar=False)
        print(json.dumps(prediction.scores), file=answers, flush=True)


# Lightning would take a Slurm job's variables for an order to start several processes.
for variable in [name for name in os.environ if name.startswith("SLURM_")]:
    del os.environ[variable]
try:
    main()
except Exception as error:
    sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())}")
