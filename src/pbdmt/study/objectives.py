"""The settings of each training objective. The losses themselves are in `pbdmt.objectives`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, JsonValue, NonNegativeFloat, PositiveFloat, PositiveInt

from pbdmt.study.base import Direction, Ref, Share, Source, Versioned


class CrossEntropy(Versioned):
    """The translation loss."""

    kind: Literal["cross_entropy"] = "cross_entropy"
    label_smoothing: Share = 0.1
    """The share of the target spread evenly over the vocabulary."""


class SelfDistilledMasking(Versioned):
    """The language model's loss, equation 7 of the paper."""

    kind: Literal["self_distilled_masking"] = "self_distilled_masking"
    mask_ratio: float = Field(default=0.2, gt=0, lt=1)
    """The share of positions that get an appended mask."""
    self_distillation_weight: NonNegativeFloat = 0.5
    """The paper's lambda."""


class BidirectionalDistillation(Versioned):
    """A PBD loss, equation 8 or 10 of the paper."""

    kind: Literal["pbd"] = "pbd"
    stack: Literal["encoder", "decoder"]
    """The student's stack."""
    teacher: Ref
    """The name of a language model, or of its cache."""
    layer: int = -3
    """The layer whose output is distilled: 1 is the first, -1 the last."""
    normalise: bool = False
    """Normalise the states, without parameters, before they meet the embeddings."""
    weight: NonNegativeFloat = 1.0
    """The factor on this loss."""
    mask_ratio: float | None = Field(default=None, gt=0, le=1)
    """Partial distillation: the teacher masks this share of positions, and teaches only there."""
    monolingual: Literal["none", "decoder", "both"] = "none"
    """Which stacks are taught on monolingual examples. The teacher reads the clean sentence."""
    switched_words: bool = True
    """Teach the encoder at the words that a dictionary put in, too."""
    alone: tuple[Direction, ...] = ()
    """The datasets of which the teacher learned no pairs, and so reads single sentences. Planning
    fills it in."""


class Masking(Versioned):
    """BERT's loss. Of the chosen tokens, 80% become a mask, 10% a random token, and 10% stay."""

    kind: Literal["masking"] = "masking"
    mask_ratio: float = Field(default=0.15, gt=0, lt=1)
    """The share of tokens that are chosen."""


class Contrastive(Versioned):
    """mRASP2's loss, which draws a sentence and its translation together in the encoder."""

    kind: Literal["contrastive"] = "contrastive"
    temperature: PositiveFloat = 0.1
    """The divisor of the cosines."""
    weight: NonNegativeFloat = 1.0
    """The factor on the loss per sentence, beside the translation loss per token."""


class MultiDistillation(Versioned):
    """The translation loss, mixed with a bilingual teacher's distribution (Tan et al. 2019)."""

    kind: Literal["multi_distillation"] = "multi_distillation"
    teachers: dict[Direction, Ref]
    """The name of each direction's teacher. Other directions get the plain loss."""
    label_smoothing: Share = 0.1
    """Label smoothing of the plain part."""
    weight: Share = 0.5
    """The teacher's share of the target."""
    entries: PositiveInt = 8
    """The teacher's likeliest tokens that are kept, and renormalised."""
    margin: float | None = 1.0
    """A teacher rests while its student leads it by this much development BLEU."""


class ConfidenceDistillation(Versioned):
    """The translation loss, with a masked decoder's help on unsure tokens (Zhou et al. 2022)."""

    kind: Literal["confidence_distillation"] = "confidence_distillation"
    teacher: Ref
    """The name of a model with a `masked_decoder`."""
    label_smoothing: Share = 0.1
    """Label smoothing of the plain part."""
    threshold: Share = 0.2
    """A token is unsure if the student gives it at most this probability."""


class ConditionalMasking(Versioned):
    """A masked decoder's loss: fill in from one to all of the target's tokens."""

    kind: Literal["conditional_masking"] = "conditional_masking"
    label_smoothing: Share = 0.1
    """The share of the target spread evenly over the vocabulary."""
    weight: NonNegativeFloat = 1.0
    """Beside another main loss, the factor on this one's mean per token."""


class LengthPrediction(Versioned):
    """Mask-Predict's loss on the target's length."""

    kind: Literal["length"] = "length"
    weight: NonNegativeFloat = 1.0
    """The factor on this loss."""


class Ctc(Versioned):
    """An upsampled decoder's loss, over all ways to spell the target in its slots."""

    kind: Literal["ctc"] = "ctc"
    glancing: Share = 0.0
    """GLAT: slots revealed to the decoder, as a share of those that a first pass got wrong."""


class Reconstruction(Versioned):
    """The loss on what a dataset's noise hid, for CeMAT, mBART, MASS and CSP."""

    kind: Literal["reconstruction"] = "reconstruction"
    encoder_weight: Share = 0.0
    """The share of the encoder's loss on masked source tokens. The rest is the decoder's."""
    label_smoothing: Share = 0.0
    """The share of the target spread evenly over the vocabulary."""


class RealTokens(Versioned):
    """A PBD loss whose target is the real token."""

    kind: Literal["real_tokens"] = "real_tokens"
    stack: Literal["encoder", "decoder"]
    """The stack."""
    layer: int = -3
    """The layer whose output predicts: 1 is the first, -1 the last."""
    normalise: bool = False
    """Normalise the states, without parameters, before they meet the embeddings."""
    weight: NonNegativeFloat = 1.0
    """The factor on this loss."""


class RDrop(Versioned):
    """The translation loss of two passes, and the divergence between them (Liang et al. 2021)."""

    kind: Literal["r_drop"] = "r_drop"
    label_smoothing: Share = 0.1
    """The share of the target spread evenly over the vocabulary."""
    alpha: NonNegativeFloat = 5.0
    """The factor on the mean of the two divergences, beside the sum of the two losses."""


class OwnObjective(Versioned):
    """A further loss of a translator, from a Python file of the study's."""

    kind: Literal["python"] = "python"
    file: Annotated[Source, BeforeValidator(lambda v: {"location": v} if isinstance(v, str) else v)]
    """Its path, from the study file. Its content is part of the model's key."""
    imports: dict[str, Source] = {}
    """The files of the user's that it imports, which count likewise. Planning fills it in."""
    function: str = "loss"
    """The function in it."""
    arguments: dict[str, JsonValue] = {}
    """That function's keyword arguments."""
    weight: NonNegativeFloat = 1.0
    """The factor on this loss."""


Objective = Annotated[
    CrossEntropy
    | SelfDistilledMasking
    | BidirectionalDistillation
    | Masking
    | Contrastive
    | MultiDistillation
    | ConfidenceDistillation
    | ConditionalMasking
    | LengthPrediction
    | Ctc
    | Reconstruction
    | RealTokens
    | RDrop
    | OwnObjective,
    Field(discriminator="kind"),
]
