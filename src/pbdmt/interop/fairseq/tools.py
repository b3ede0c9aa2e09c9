"""Running fairseq's own commands, in its own environment, on our data and settings."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pbdmt.corpus.sources.fairseq_data import write_dictionary
from pbdmt.corpus.subwords.token_store import Sentences
from pbdmt.corpus.subwords.vocabulary import EOS, Vocabulary
from pbdmt.corpus.text import write_lines
from pbdmt.errors import PbdmtError
from pbdmt.files.locations import Inputs
from pbdmt.interop.fairseq.names import architecture
from pbdmt.networks.stored import Model
from pbdmt.study.base import sides
from pbdmt.study.model_settings import Decoding
from pbdmt.study.objectives.translation import CrossEntropy
from pbdmt.study.specs.models import ModelSpec

KEEP_FREED_MEMORY = (
    "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=4000000000"
    ":glibc.malloc.top_pad=268435456:glibc.malloc.hugetlb=1"
)
"""As in our own processes. Otherwise the kernel clears new pages for every update's logits."""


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

    def _variables(self) -> dict[str, str]:
        return {
            "GLIBC_TUNABLES": KEEP_FREED_MEMORY,
            **os.environ,
            "OMP_NUM_THREADS": str(self.threads),
            "MKL_NUM_THREADS": str(self.threads),
            # fairseq pickles its settings. It is only ever given files that it or we wrote.
            "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
        }

    def lines(self, tool: str, *arguments: object, **options: object) -> Iterator[str]:
        """Run `fairseq-<tool>` and yield what it prints. An option that is False is left out."""
        python = self.environment / "bin" / "python"
        # Isolated, so that it imports nothing of the working folder's; unbuffered; and in UTF-8.
        command = [str(python), "-I", "-u", "-X", "utf8", "-m", f"fairseq_cli.{tool}"]
        command += map(str, arguments)
        for name, value in options.items():
            flag = f"--{name.replace('_', '-')}"
            if value is True:
                command.append(flag)
            elif value is not False:
                command += [flag, str(value)]
        last = ""  # the last line that is not empty, which names the cause of a failure
        with subprocess.Popen(
            command, env=self._variables(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as process:
            assert process.stdout
            try:
                for raw in process.stdout:
                    line = raw.decode(errors="replace").rstrip("\n")
                    yield line
                    last = line or last
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            raise PbdmtError(f"fairseq-{tool} failed with status {process.returncode}: {last}")

    def run(self, tool: str, *arguments: object, **options: object) -> list[str]:
        return list(self.lines(tool, *arguments, **options))

    def versions(self) -> dict[str, str]:
        """The versions of the packages in fairseq's environment that decide its results."""
        installed = self.environment.glob("lib/python*/site-packages/*-info")
        named = (re.match(r"(fairseq|torch)-([\d.]*\d)", path.name) for path in installed)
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
    settings = spec.training
    (loss,) = spec.objectives.values()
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
        data = Path(folder, "data")
        pairs = {source: sentences, target: [[EOS]] * len(lines)}  # it wants references too
        fairseq.preprocess({"test": pairs}, {source: model.source, target: model.target}, data)
        printed = fairseq.run(
            "generate",
            data,
            path=checkpoint,
            cpu=True,
            num_workers=0,
            beam=settings.beam,
            lenpen=settings.length_penalty,
            max_len_a=2,  # as in our decoder, an output has at most 2 n + 10 tokens
            max_len_b=10,
            **options,
        )
    pieces_of_line = {}
    for line in printed:
        if hypothesis := re.fullmatch(r"H-(\d+)\t\S+\t(.*)", line):
            pieces_of_line[int(hypothesis[1])] = hypothesis[2].split()
    outputs = []
    for number, ids in enumerate(sentences):
        is_empty = ids == [EOS]
        outputs.append(
            "" if is_empty else model.target.segmenter.join(pieces_of_line[number], target)
        )
    sentences_per_second = re.findall(r"\(([\d.]+) sentences/s", "\n".join(printed))[-1]
    return outputs, len(lines) / float(sentences_per_second)
