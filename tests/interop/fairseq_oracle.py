"""Runs in fairseq's environment: `python fairseq_oracle.py FOLDER...`.

Each folder has `request.json`. If that has arguments, fairseq builds a model with random weights
and saves it as `model.pt`. fairseq then loads `model.pt`, and leaves in `answer.pt` its logits, its
n-best lists alone and with the request's `partner`, and that ensemble's scores of the targets.
"""

import json
import sys
from pathlib import Path

import torch
from fairseq import checkpoint_utils, options, tasks
from fairseq.data.data_utils import collate_tokens
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.sequence_generator import SequenceGenerator
from fairseq.sequence_scorer import SequenceScorer
from fairseq.trainer import Trainer


def create(folder, arguments):
    common = [
        str(folder),
        "-s",
        "en",
        "-t",
        "de",
        "--max-tokens",
        "99",
        "--optimizer",
        "adam",
        "--cpu",
        "--no-save-optimizer-state",
    ]
    args = options.parse_args_and_arch(options.get_training_parser(), common + arguments)
    config = convert_namespace_to_omegaconf(args)
    task = tasks.setup_task(config.task)
    model = task.build_model(config.model)
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    model.decoder.output_projection.weight.data[2] *= 2  # so that hypotheses end at many lengths
    trainer = Trainer(config, task, model, task.build_criterion(config.criterion))
    trainer.save_checkpoint(str(folder / "model.pt"), {"train_iterator": {"epoch": 1}})


@torch.no_grad()
def answer(folder, request):
    (model, *others), _, task = checkpoint_utils.load_model_ensemble_and_task(
        [str(folder / "model.pt"), request["partner"]], arg_overrides={"data": str(folder)}
    )
    sources, targets = (
        [torch.tensor(ids) for ids in request[side]] for side in ("sources", "targets")
    )
    source = {
        "src_tokens": collate_tokens(sources, 1, left_pad=True),
        "src_lengths": torch.tensor(list(map(len, sources))),
    }
    shifted = collate_tokens(targets, 1, 2, move_eos_to_beginning=True)
    for other in others:
        other.eval()
    logits = model.eval()(**source, prev_output_tokens=shifted)[0][shifted != 1]
    outputs = {}
    for name, models in {"alone": [model], "ensemble": [model, *others]}.items():
        outputs[name] = []
        for beam, penalty in request["searches"]:
            search = SequenceGenerator(
                models,
                task.target_dictionary,
                beam,
                max_len_b=request["limit"],
                len_penalty=penalty,
            )
            lists = [
                [(h["tokens"][:-1].tolist(), h["positional_scores"].mean().item()) for h in found]
                for found in search({"net_input": source})
            ]
            outputs[name].append(lists)
    scorer = SequenceScorer(task.target_dictionary)
    batch = {
        "net_input": {**source, "prev_output_tokens": shifted},
        "target": collate_tokens(targets, 1),
    }
    scores = [found[0]["score"].item() for found in scorer.generate([model, *others], batch)]
    torch.save({"logits": logits, "outputs": outputs, "scores": scores}, folder / "answer.pt")


for folder in map(Path, sys.argv[1:]):
    request = json.loads((folder / "request.json").read_text())
    torch.manual_seed(0)
    if request["arguments"]:
        create(folder, request["arguments"])
    answer(folder, request)
