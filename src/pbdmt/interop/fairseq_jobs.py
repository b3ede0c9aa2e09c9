"""The two jobs of a row that real fairseq trains and decodes."""

import json
import logging
import math
import re
import resource
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from pbdmt.corpus.text import read_lines, text_file, write_lines
from pbdmt.corpus.vocabulary import Vocabulary
from pbdmt.files import Inputs, atomic, read_json, remove, write_json
from pbdmt.interop.fairseq_checkpoint import import_fairseq
from pbdmt.interop.fairseq_tools import Fairseq, binarise, generate, training_options
from pbdmt.networks.stored import Model
from pbdmt.provenance import provenance
from pbdmt.study.base import sides
from pbdmt.study.specs import ModelSpec, TranslationSpec
from pbdmt.training.resume import ResumeState

log = logging.getLogger(__name__)

CHECKPOINT = "fairseq.pt"
"""fairseq's own file, kept in the model's folder beside the imported weights."""


def _child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _follow(lines: Iterable[str], journal: Path) -> None:
    """Report progress, and note each validation with the compute so far, for a resumed run."""
    earlier = read_json(journal) if journal.exists() else {}
    validations: list[dict[str, float]] = earlier.get("validations", [])
    before, start, began = earlier.get("seconds", 0.0), _child_seconds(), time.monotonic()
    for line in lines:
        if found := re.search(r"\| train_inner \| (\{.*\})", line):
            log.info(
                "step %(num_updates)s: loss %(loss)s bits, %(wps)s tokens/s", json.loads(found[1])
            )
        elif found := re.search(r"\| valid \| (\{.*\})", line):
            figures = json.loads(found[1])
            step, loss = (
                int(figures["valid_num_updates"]),
                float(figures["valid_nll_loss"]) * math.log(2),
            )
            log.info("step %d: dev loss %.3f", step, loss)
            validations = [
                *(v for v in validations if v["step"] < step),
                {"step": step, "loss": loss},
            ]
            # CPU time is known only when fairseq ends. If it is killed, wall time stands in.
            seconds = before + time.monotonic() - began
            write_json(journal, {"validations": validations, "seconds": seconds})
    write_json(journal, {"validations": validations, "seconds": before + _child_seconds() - start})


def train_with_fairseq(
    spec: ModelSpec, inputs: Inputs, out: Path, resume: Path, fairseq: Fairseq
) -> None:
    languages, settings = spec.data[0].languages, spec.training
    source, target = (Vocabulary.load(inputs[spec.vocabularies[s]]) for s in ("source", "target"))
    with ResumeState(resume).locked():
        if not (resume / "data").exists():
            with atomic(resume / "data", folder=True) as data:
                binarise(
                    fairseq, spec, inputs, dict(zip(languages, (source, target), strict=True)), data
                )
        saving = {
            "save_dir": resume / "checkpoints",
            "save_interval_updates": math.ceil(settings.steps / settings.validations),
            "keep_interval_updates": 1,
            "save_interval": 10**9,
            "validate_interval": 10**9,
        }
        _follow(
            fairseq.lines("train", resume / "data", **training_options(spec), **saving),
            resume / "journal.json",
        )
        journal, last = (
            read_json(resume / "journal.json"),
            resume / "checkpoints" / "checkpoint_last.pt",
        )
        model = import_fairseq(last, source, target, "-".join(languages))
        metrics = {
            "dev": {"loss": journal["validations"][-1]["loss"]},
            "parameters": sum(weight.numel() for weight in model.network.parameters()),
            "steps": settings.steps,
            "validations": journal["validations"],
        }
        made = provenance(None, fairseq.threads, "fp32")
        made["versions"] |= fairseq.versions()
        with atomic(out, folder=True) as folder:
            model.save(folder)
            shutil.copyfile(last, folder / CHECKPOINT)
            write_json(folder / "metrics.json", metrics)
            write_json(
                folder / "provenance.json",
                {**made, "seconds": journal["seconds"], "settings": spec.model_dump()},
            )
        remove(resume)


def translate_with_fairseq(
    spec: TranslationSpec, inputs: Inputs, out: Path, fairseq: Fairseq
) -> None:
    (hop,) = spec.chain
    model, checkpoint = Model.load(inputs[hop.model]), inputs[hop.model] / CHECKPOINT
    for name, corpus in spec.test_sets.items():
        lines = list(read_lines(text_file(inputs[corpus], sides(hop.direction)[0])))
        translated, _ = generate(
            fairseq, model, checkpoint, lines, spec.decoding, out, max_tokens=2048
        )
        write_lines(out / f"{name}.txt", translated)
