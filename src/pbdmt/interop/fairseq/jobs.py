"""The two jobs of a row that real fairseq trains and decodes."""

import json
import logging
import math
import re
import resource
import shutil
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.corpus.text import read_lines, text_file, write_lines
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.files.writing import atomic, remove
from pbdmt.interop.fairseq.importing import import_fairseq
from pbdmt.interop.fairseq.tools import Fairseq, binarise, generate, training_options
from pbdmt.networks.stored import Model
from pbdmt.provenance import provenance
from pbdmt.study.base import sides
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.translations import TranslationSpec
from pbdmt.training.resume import ResumeState

log = logging.getLogger(__name__)

CHECKPOINT = "fairseq.pt"
"""fairseq's own file, kept in the model's folder beside the imported weights."""


def child_seconds() -> float:
    """Return the CPU time of all the subprocesses that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def follow(lines: Iterable[str], journal: Path) -> None:
    """Report progress, and note each validation with the compute so far, for a resumed run."""
    earlier = read_json(journal) if journal.exists() else {}
    validations: list[dict[str, float]] = earlier.get("validations", [])
    earlier_seconds = earlier.get("seconds", 0.0)
    cpu_start = child_seconds()
    wall_start = time.monotonic()
    for line in lines:
        if update := re.search(r"\| train_inner \| (\{.*\})", line):
            figures = json.loads(update[1])
            log.info("step %(num_updates)s: loss %(loss)s bits, %(wps)s tokens/s", figures)
        elif validation := re.search(r"\| valid \| (\{.*\})", line):
            figures = json.loads(validation[1])
            step = int(figures["valid_num_updates"])
            loss = float(figures["valid_nll_loss"]) * math.log(2)  # from bits to nats
            log.info("step %d: dev loss %.3f", step, loss)
            validations = [kept for kept in validations if kept["step"] < step]  # a resume repeats
            validations.append({"step": step, "loss": loss})
            # CPU time is known only when fairseq ends. If it is killed, wall time stands in.
            seconds = earlier_seconds + time.monotonic() - wall_start
            write_json(journal, {"validations": validations, "seconds": seconds})
    seconds = earlier_seconds + child_seconds() - cpu_start
    write_json(journal, {"validations": validations, "seconds": seconds})


def _train(spec: ModelSpec, resume: Path, fairseq: Fairseq) -> None:
    """fairseq goes on from its last checkpoint, if there is one."""
    never = 10**9  # epochs: it is to save and validate by updates alone
    lines = fairseq.lines(
        "train",
        resume / "data",
        **training_options(spec),
        save_dir=resume / "checkpoints",
        save_interval_updates=math.ceil(spec.training.steps / spec.training.validations),
        keep_interval_updates=1,
        save_interval=never,
        validate_interval=never,
    )
    follow(lines, resume / "journal.json")


def _write_facts(
    spec: ModelSpec, model: Model, journal: Mapping[str, Any], fairseq: Fairseq, folder: Path
) -> None:
    """The same two files that our own trainer leaves beside a model."""
    metrics = {
        "dev": {"loss": journal["validations"][-1]["loss"]},
        "parameters": sum(weight.numel() for weight in model.network.parameters()),
        "steps": spec.training.steps,
        "validations": journal["validations"],
    }
    write_json(folder / "metrics.json", metrics)
    origin = provenance(None, fairseq.threads, "fp32")
    origin["versions"] |= fairseq.versions()
    origin |= {"seconds": journal["seconds"], "settings": spec.model_dump()}
    write_json(folder / "provenance.json", origin)


def train_with_fairseq(
    spec: ModelSpec, inputs: Inputs, out: Path, resume: Path, fairseq: Fairseq
) -> None:
    languages = spec.data[0].languages
    source = Vocabulary.load(inputs[spec.vocabularies["source"]])
    target = Vocabulary.load(inputs[spec.vocabularies["target"]])
    with ResumeState(resume).locked():
        if not (resume / "data").exists():
            with atomic(resume / "data", folder=True) as data:
                binarise(fairseq, spec, inputs, {languages[0]: source, languages[1]: target}, data)
        _train(spec, resume, fairseq)
        checkpoint = resume / "checkpoints" / "checkpoint_last.pt"
        model = import_fairseq(checkpoint, source, target, "-".join(languages))
        with atomic(out, folder=True) as folder:
            model.save(folder)
            shutil.copyfile(checkpoint, folder / CHECKPOINT)
            _write_facts(spec, model, read_json(resume / "journal.json"), fairseq, folder)
        remove(resume)


def translate_with_fairseq(
    spec: TranslationSpec, inputs: Inputs, out: Path, fairseq: Fairseq
) -> None:
    ((chain_key, (hop,)),) = spec.chains.items()
    model = Model.load(inputs[hop.model])
    checkpoint = inputs[hop.model] / CHECKPOINT
    source_language, _ = sides(hop.direction)
    for name, corpus in spec.test_sets[chain_key].items():
        lines = list(read_lines(text_file(inputs[corpus], source_language)))
        translated, _ = generate(
            fairseq, model, checkpoint, lines, spec.decoding, out, max_tokens=2048
        )
        write_lines(out / f"{name}.txt", translated)
