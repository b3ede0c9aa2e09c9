"""Settings of a model: its network, its schedule and how it decodes."""

from typing import Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from pbdmt.study.base import Settings, Share


class Network(Settings):
    """The shape of a Transformer."""

    layers: dict[Literal["encoder", "decoder"], PositiveInt]
    """Layers in each stack. A language model has an encoder only."""
    width: PositiveInt
    """Size of the hidden states and embeddings."""
    feed_forward: PositiveInt
    """Inner size of the feed-forward blocks."""
    heads: PositiveInt
    """Attention heads."""
    norm: Literal["pre", "post"] = "pre"
    """Layer normalisation before each block, or after its residual sum."""
    positions: Literal["sinusoidal", "learned"] = "sinusoidal"
    """The kind of position embedding."""
    max_positions: int = Field(default=256, ge=4)
    """The longest sentence, in tokens, that the network takes."""
    activation: Literal["relu", "gelu"] = "relu"
    """The feed-forward activation."""
    scale_embedding: bool = True
    """Multiply token embeddings by the root of the width."""
    embedding_norm: bool = False
    """Normalise the summed embeddings."""
    share_embeddings: bool = True
    """Use one matrix for source and target, if they have one vocabulary."""
    tie_output: bool = True
    """Use the target embeddings as the output matrix."""
    dropout: Share = 0.1
    """Dropout on the embeddings and on each block's output."""
    attention_dropout: Share = 0.0
    """Dropout on attention weights."""
    activation_dropout: Share = 0.0
    """Dropout inside the feed-forward blocks."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ValueError(
                f"width {self.width} must be even and divisible by {self.heads} heads."
            )
        if "encoder" not in self.layers:
            raise ValueError("layers must name an encoder.")
        return self


class Training(Settings):
    """The optimiser, the schedule, and which weights are kept."""

    steps: PositiveInt
    """Updates in all."""
    batch_tokens: PositiveInt
    """The most tokens on the longer side of a micro-batch, padding included."""
    accumulate: PositiveInt = 1
    """Micro-batches in an update."""
    optimiser: Literal["adamw", "muon"] = "adamw"
    """`muon` takes the hidden matrices and leaves embeddings and vectors to AdamW."""
    learning_rate: PositiveFloat
    """The peak rate."""
    warmup: NonNegativeInt = 0
    """Updates over which the rate rises linearly to its peak."""
    decay: Literal["linear", "inverse_sqrt", "constant"] = "linear"
    """The rate after warm-up. `linear` reaches zero just after the last update."""
    betas: tuple[Share, Share] = (0.9, 0.98)
    """AdamW's decay rates."""
    epsilon: PositiveFloat = 1e-8
    """AdamW's epsilon."""
    weight_decay: NonNegativeFloat = 0.01
    """Decoupled weight decay, on matrices only."""
    clip_norm: NonNegativeFloat = 1.0
    """The largest gradient norm; 0 turns clipping off."""
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    """The type of matrix products. `auto` is bf16 where the hardware has it. Weights stay fp32."""
    validations: PositiveInt = 10
    """Evenly spaced passes over the development set. The last follows the last update."""
    select: Literal["last", "loss", "bleu"] = "last"
    """Which validated weights rank first: the latest, or the best on the development set."""
    average: PositiveInt = 1
    """The stored model is the mean of this many of the first-ranked weights."""

    def scaled(self, budget: float) -> "Training":
        """This schedule, shortened to a share of its length."""
        steps, warmup = max(1, round(self.steps * budget)), round(self.warmup * budget)
        return self.but({"steps": steps, "warmup": warmup})


class Decoding(Settings):
    """Beam search."""

    beam: PositiveInt = 5
    """Hypotheses kept; 1 is greedy search."""
    length_penalty: float = 1.0
    """A finished hypothesis scores its log-probability over its length to this power."""


class TeacherCache(Settings):
    """A sparse stand-in for the teacher's distribution at each training token."""

    method: Literal["sample", "top_k"] = "sample"
    """`sample` is right in expectation. `top_k` renormalises the likeliest, and is biased."""
    entries: PositiveInt = 64
    """Entries kept for each token."""


class Cleaning(Settings):
    """Which training lines are dropped, besides empty, repeated and held-out ones."""

    max_characters: PositiveInt = 2000
    """The longest sentence, in characters."""
    max_ratio: float = Field(default=4.0, gt=1)
    """The largest ratio of a pair's lengths in UTF-8 bytes, each with 10 added."""
    max_tokens: int = Field(default=256, ge=2)
    """The longest sentence, in subwords, its end mark included."""
