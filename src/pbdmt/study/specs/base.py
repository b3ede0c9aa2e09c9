"""What a kind of job declares: its function, what it needs to run, its checks and its cost."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Self

from pbdmt.study.base import Versioned
from pbdmt.study.keys import fingerprint, keyed_fields

ASSUMED_TFLOPS = 0.3 * 312
"""30% of an A100's peak. It is an aim, not a measurement."""
CORE_FLOPS = 70e9
"""The FLOPs a second that one core sustains on a small model; see docs/speed.md."""
SENTENCE_TOKENS = 30
SENTENCE_BYTES = 140


@dataclass(frozen=True, kw_only=True)
class JobKind:
    """How a spec is run. A kind whose rule is not written out in `rules/` gets one from this."""

    rule: str
    """The rule's name, which users give to `--set-resources`."""
    about: str = ""
    """One sentence for `snakemake --list-rules`, unless the rule is written out."""
    function: str
    """As `module:name`, since planning must not import torch. It is called with the spec, its
    inputs' folders by name, and an empty folder to fill."""
    takes_job: bool = False
    """The function is called with the running `Job` instead, and makes the folder itself."""
    device: Literal["none", "one", "many"] = "none"
    """How many GPUs it uses, where there are any."""
    environment: Literal["pbdmt", "fairseq"] = "pbdmt"
    """Whose programs it calls."""
    network: bool = False
    """It needs the internet, and so runs where Snakemake does. Compute nodes may have none."""
    hours: float = 4
    """The time to ask Slurm for. It is a generous guess, like the memory."""
    megabytes: int = 8000
    priority: int = 0
    """Higher runs first, which suits jobs that others wait for."""
    translates_test_sets: bool = False
    """It waits for its table's count of leaked lines, since it is scored as soon as it ends."""

    @property
    def multithreaded(self) -> bool:
        return self.device != "none" or self.environment == "fairseq"


class Cost(NamedTuple):
    parameters: int = 0
    tokens: float = 0
    flops: float = 0
    disk_bytes: float = 0

    def gpu_hours(self, tflops: float = ASSUMED_TFLOPS) -> float:
        return self.flops / (tflops * 1e12) / 3600


class Planning(NamedTuple):
    """What a spec may look at, besides its inputs, while it is checked and completed."""

    budget: float
    """The share of every schedule to run."""
    folder: Path
    """Where the study's relative paths start."""


class Spec(Versioned):
    """All that determines one costly output. Its fields of type `Ref` hold its inputs."""

    stage: ClassVar[str]
    """The kind of output. It is part of the key."""
    runs: ClassVar[JobKind]
    is_model: ClassVar[bool] = False
    """Its folder is a model that users may take, and is published under `models/`."""

    @property
    def job_kind(self) -> JobKind:
        """A spec that can be run in two ways chooses here."""
        return self.runs

    @property
    def rule(self) -> str:
        return self.job_kind.rule

    def key(self) -> str:
        return fingerprint([self.stage, self.version, keyed_fields(self)])

    def check(self, planning: Planning) -> None:
        """Raise a `PbdmtError` if the spec does not fit its inputs. No job has started yet."""

    def completed(self, planning: Planning) -> Self:
        """The spec as it will run: cut to the budget, and with the fields that planning fills."""
        return self

    def expected_lines(self) -> float:
        """About how many lines of text it holds, or 0 if the study does not say."""
        return 0

    def cost(self) -> Cost:
        """What `pbdmt plan` adds up."""
        return Cost()

    def learns_from_pairs(self) -> list[set[str]]:
        """The language pairs whose parallel text shapes its output, for the check of leaks."""
        return []
