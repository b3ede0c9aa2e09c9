"""Rows that real fairseq preprocesses, trains and decodes, in its own environment."""

import json
import logging
import math
import os
import re
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pbdmt.corpus.fairseq_data import write_dictionary
from pbdmt.corpus.text import read_lines, text_file, write_lines
from pbdmt.corpus.token_store import Sentences
from pbdmt.corpus.vocabulary import EOS, Vocabulary
from pbdmt.errors import PbdmtError
from pbdmt.files import Inputs, atomic, read_json, remove, write_json
from pbdmt.interop.fairseq_checkpoint import architecture, import_fairseq
from pbdmt.networks.stored import Model
from pbdmt.provenance import provenance
from pbdmt.study.base import sides
from pbdmt.study.recipes import Decoding
from pbdmt.study.specs import CrossEntropy, ModelSpec, TranslationSpec
from pbdmt.training.resume import ResumeState

log = logging.getLogger(__name__)

CHECKPOINT = "fairseq.pt"
"""fairseq's own file, kept in the model's folder beside the imported weights."""


@dataclass(frozen=True)
class Fairseq:
    environment: Path
    threads: int = 1

    def __post_init__(self) -> None:
        if not (self.environment / "bin" / "fairseq-train").exists():
            raise PbdmtError(
                f"{self.environment} has no bin/fairseq-train. Set fairseq_env to the folder of an "
                "environment made from envs/fairseq.yaml, or leave it out and use --sdm conda."
            )

    def lines(self, tool: str, *arguments: object, **options: object) -> Iterator[str]:
        """Run `fairseq-<tool>` and yield what it prints. An option that is false is left out."""
        command = [
            str(self.environment / "bin" / "python"),
            "-m",
            f"fairseq_cli.{tool}",
            *map(str, arguments),
        ]
        for name, value in options.items():
            if value is not False:
                command += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        variables |= dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(self.threads))
        # fairseq pickles its settings. It is only ever given files that it or we wrote.
        variables |= {
            "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
            "PYTHONUTF8": "1",
            "PYTHONUNBUFFERED": "1",
        }
        last = ""
        with subprocess.Popen(
            command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as process:
            try:
                for raw in process.stdout or ():
                    yield (line := raw.decode(errors="replace").rstrip("\n"))
                    last = line or last
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            raise PbdmtError(f"fairseq-{tool} failed with status {process.returncode}: {last}")

    def run(self, tool: str, *arguments: object, **options: object) -> list[str]:
        return list(self.lines(tool, *arguments, **options))

    def versions(self) -> dict[str, str]:
        """Of the packages in fairseq's environment that decide its results."""
        found = self.environment.glob("lib/python*/site-packages/*-info")
        named = (re.match(r"(fairseq|torch)-([\d.]*\d)", path.name) for path in found)
        return {match[1]: match[2] for match in named if match}

    def preprocess(
        self,
        splits: Mapping[str, Mapping[str, Iterable[list[int]]]],
        vocabularies: Mapping[str, Vocabulary],
        out: Path,
    ) -> None:
        """Binarise ids, given by split and language, with our dictionaries: source, then target."""
        source, target = vocabularies
        with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
            for language, vocabulary in vocabularies.items():
                write_dictionary(Path(scratch, f"dict.{language}"), vocabulary.tokens)
            for split, texts in splits.items():
                for language, sentences in texts.items():
                    tokens = vocabularies[language].tokens
                    lines = (" ".join(tokens[i] for i in ids[:-1]) for ids in sentences)
                    write_lines(Path(scratch, f"{split}.{language}"), lines)
            self.run(
                "preprocess",
                **{f"{split}pref": Path(scratch, split) for split in splits},
                source_lang=source,
                target_lang=target,
                srcdict=Path(scratch, f"dict.{source}"),
                tgtdict=Path(scratch, f"dict.{target}"),
                destdir=out,
            )


def _stored(folder: Path, language: str) -> Iterator[list[int]]:
    sentences = Sentences.open(folder, language)
    return (sentences[line] for line in range(len(sentences)))


def binarise(
    fairseq: Fairseq,
    spec: ModelSpec,
    inputs: Inputs,
    vocabularies: Mapping[str, Vocabulary],
    out: Path,
) -> None:
    """The very sentences that our trainer would read."""
    stores = {"train": inputs[spec.data[0].tokens], "valid": inputs[spec.dev[0].tokens]}
    splits = {
        split: {code: _stored(folder, code) for code in vocabularies}
        for split, folder in stores.items()
    }
    fairseq.preprocess(splits, vocabularies, out)


def training_options(spec: ModelSpec) -> dict[str, Any]:
    """fairseq-train's options for the same network, loss, optimiser and schedule."""
    settings, (loss,) = spec.training, spec.objectives.values()
    assert isinstance(loss, CrossEntropy)
    schedules: dict[str, dict[str, Any]] = {
        "linear": {"lr_scheduler": "polynomial_decay", "total_num_update": settings.steps},
        "inverse_sqrt": {"lr_scheduler": "inverse_sqrt", "warmup_init_lr": 0},
        "constant": {"lr_scheduler": "fixed"},
    }
    return {
        **architecture(spec.network, spec.vocabularies["source"] == spec.vocabularies["target"]),
        **schedules[settings.decay],
        "criterion": "label_smoothed_cross_entropy",
        "label_smoothing": loss.label_smoothing,
        "optimizer": "adam",
        "adam_betas": settings.betas,
        "adam_eps": settings.epsilon,
        "weight_decay": settings.weight_decay,
        "clip_norm": settings.clip_norm,
        "lr": settings.learning_rate,
        "warmup_updates": max(1, settings.warmup),
        "max_update": settings.steps,
        "max_tokens": settings.batch_tokens,
        "update_freq": settings.accumulate,
        "required_batch_size_multiple": 1,
        "seed": spec.seed,
        "cpu": True,
        "num_workers": 0,
        "log_format": "json",
    }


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


def generate(
    fairseq: Fairseq,
    model: Model,
    checkpoint: Path,
    lines: list[str],
    settings: Decoding,
    scratch: Path,
    **options: object,
) -> tuple[list[str], float]:
    """fairseq-generate's translations, and the seconds it reports for them."""
    source, target = sides(model.config.directions[0])
    sentences = [model.source.encode(line, source) for line in lines]
    if max(map(len, sentences)) > model.config.network.max_positions:
        raise PbdmtError("fairseq cannot split a line over network.max_positions tokens. Raise it.")
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        data, both = Path(folder, "data"), {source: sentences, target: [[EOS]] * len(lines)}
        fairseq.preprocess({"test": both}, {source: model.source, target: model.target}, data)
        search = {
            "beam": settings.beam,
            "lenpen": settings.length_penalty,
            "max_len_a": 2,
            "max_len_b": 10,
        }
        printed = fairseq.run(
            "generate", data, path=checkpoint, cpu=True, num_workers=0, **search, **options
        )
    found = {
        int(m[1]): m[2].split()
        for line in printed
        if (m := re.fullmatch(r"H-(\d+)\t\S+\t(.*)", line))
    }
    speed = re.findall(r"\(([\d.]+) sentences/s", "\n".join(printed))[-1]
    outputs = [
        model.target.segmenter.join(found[n], target) if ids[1:] else ""
        for n, ids in enumerate(sentences)
    ]
    return outputs, len(lines) / float(speed)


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
