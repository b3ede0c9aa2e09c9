"""Settings of a model: its network, its schedule and how it decodes."""

import math
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from pbdmt.study.base import Direction, Settings, Share, Versioned


class Network(Settings):
    """The shape of a Transformer."""

    layers: dict[
        Literal["encoder", "decoder", "masked_decoder"], Annotated[int, Field(ge=1, le=1000)]
    ]
    """Layers in each stack. A language model has an encoder only. A `masked_decoder` is a second
    decoder that serves training alone."""
    width: PositiveInt
    """Size of the hidden states and embeddings."""
    feed_forward: PositiveInt
    """Inner size of the feed-forward blocks."""
    heads: PositiveInt
    """Attention heads."""
    norm: Literal["pre", "post"] = "pre"
    """Layer normalisation before each block, or after its residual sum."""
    positions: Literal["sinusoidal", "learned", "marian"] = "sinusoidal"
    """The kind of position embedding. `marian` is sinusoidal too, with other frequencies."""
    position_scale: PositiveFloat = 1.0
    """Multiply sinusoidal positions by this, since token embeddings outgrow them in training."""
    max_positions: int = Field(default=256, ge=4)
    """The longest sentence, in tokens, that the network takes."""
    activation: Literal["relu", "gelu", "swish"] = "relu"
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
    decoder_input: Literal["shifted", "masked", "upsampled"] = "shifted"
    """What the decoder reads, and so how it decodes: beam search, Mask-Predict or CTC."""
    self_distilling: bool = True
    """A language model has the PBD teacher's language embeddings and two heads. A BERT has none."""
    upsampling: PositiveInt = 3
    """An upsampled decoder's slots for each source token."""
    language_embeddings: bool = False
    """Give a BERT language embeddings, which XLM needs to tell the halves of a pair apart."""
    encoder_head: bool = False
    """A translator has a matrix of its own for predicting masked source tokens."""
    adapters: PositiveInt | None = None
    """The inner size of an adapter after each layer."""
    right_to_left: bool = False
    """A shifted decoder writes from the last token to the first."""
    output_bias: bool = False
    """The logits have a bias, as in Marian."""
    fixed_start: bool = False
    """The decoder's first input is a fixed vector, as in Marian, and not the end mark."""
    tags: Literal["first", "last", "start_mark"] = "first"
    """Where a model with language tags has them: before each sentence; or after its end mark, as
    in mBART; or, as in BART, `<s>` stands before each sentence in a tag's place."""

    @property
    def has_public_conventions(self) -> bool:
        """Whether it has any of the parts that serve only public models, and that fairseq lacks."""
        like_marian = self.positions == "marian" or self.activation == "swish"
        return like_marian or self.output_bias or self.fixed_start or self.tags != "first"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.width % self.heads != 0 or self.width % 2 != 0:
            raise ValueError(
                f"width {self.width} must be even and divisible by {self.heads} heads."
            )
        if "encoder" not in self.layers:
            raise ValueError("layers must name an encoder.")
        if "masked_decoder" in self.layers and self.decoder_input != "shifted":
            raise ValueError("a masked_decoder goes beside a decoder whose input is shifted.")
        if self.right_to_left and self.decoder_input != "shifted":
            raise ValueError("only a decoder whose input is shifted can write right_to_left.")
        # Only then can an export move the scale into the weights.
        is_usual = (self.positions, self.norm, self.embedding_norm) == ("sinusoidal", "pre", False)
        if self.position_scale != 1 and not is_usual:
            raise ValueError(
                "position_scale must be 1, unless positions is sinusoidal, norm is pre, and there "
                "is no embedding_norm."
            )
        has_one_shifted_decoder = (
            self.layers.keys() == {"encoder", "decoder"} and self.decoder_input == "shifted"
        )
        if self.has_public_conventions and not has_one_shifted_decoder:
            raise ValueError(
                "the parts of Marian, mBART and BART need one decoder, whose input is shifted."
            )
        return self


class Training(Settings):
    """The optimiser, the schedule, and which weights are kept."""

    steps: PositiveInt
    """The number of updates in the whole schedule."""
    batch_tokens: PositiveInt
    """The most tokens on the longer side of a micro-batch, padding included."""
    accumulate: PositiveInt = 1
    """Micro-batches in an update, over all GPUs together."""
    update_tokens: PositiveInt | None = None
    """Instead of `accumulate`, the tokens in an update. Then `batch_tokens` need only fit a GPU."""
    batch_sentences: PositiveInt | None = None
    """The most sentences in a micro-batch."""
    subword_dropout: float = Field(default=0.0, ge=0, le=0.5)
    """The chance that a subword of a training example is cut in two, and so each of its parts. It
    does nothing to subword-nmt's BPE, and a teacher's cache cannot follow it."""
    optimiser: Literal["adamw", "muon"] = "adamw"
    """`muon` takes the hidden matrices and leaves embeddings and vectors to AdamW."""
    learning_rate: PositiveFloat
    """The learning rate at its peak."""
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
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    """The type of matrix products. `auto` is bf16 where the hardware has it, and fp16 with loss
    scaling on older GPUs. Weights stay fp32."""
    validations: PositiveInt = 10
    """Evenly spaced passes over the development set. The last follows the last update."""
    select: Literal["last", "loss", "bleu", "chrf"] = "last"
    """Which validated weights rank first: the latest, or the best on the development set."""
    average: PositiveInt = 1
    """The stored model is the mean of this many of the first-ranked weights."""
    patience: PositiveInt | None = None
    """Stop early after so many validations in a row, past the warm-up, in which neither the
    development loss nor BLEU reached a new best. `steps` is then only a limit, and `select`
    should not be `last`."""
    stage: tuple[Share, Annotated[float, Field(gt=0, le=1)]] = (0.0, 1.0)
    """The shares of the schedule at which this model starts and stops, for training in stages."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        start, stop = self.stage
        if start >= stop:
            raise ValueError("stage must start before it stops.")
        if self.update_tokens and self.accumulate != 1:
            raise ValueError("give either accumulate or update_tokens.")
        return self

    @property
    def micro_batches(self) -> int:
        """The number of micro-batches in one update."""
        if self.update_tokens is None:
            return self.accumulate
        return math.ceil(self.update_tokens / self.batch_tokens)

    @property
    def earlier_steps(self) -> int:
        """The number of the schedule's updates that earlier stages take."""
        start, _ = self.stage
        return int(self.steps * start)

    @property
    def own_steps(self) -> int:
        """The number of the schedule's updates that this stage takes."""
        _, stop = self.stage
        return max(1, int(self.steps * stop) - self.earlier_steps)

    def lengthened(self, share: float) -> "Training":
        """Add updates for this share of further examples, to keep the passes over the pairs."""
        return self.with_changes({"steps": round(self.steps / (1 - share))})

    def scaled(self, budget: float) -> "Training":
        """Shorten the schedule, and its warm-up, to a share of its length."""
        steps = max(1, round(self.steps * budget))
        warmup = round(self.warmup * budget)
        return self.with_changes({"steps": steps, "warmup": warmup})


MOST_HYPOTHESES = 1000


class Decoding(Settings):
    """Beam search, sampling and Mask-Predict. CTC takes each slot's best token."""

    beam: int = Field(default=5, ge=1, le=MOST_HYPOTHESES)
    """Hypotheses kept; 1 is greedy search. In Mask-Predict, the lengths tried."""
    length_penalty: float = Field(default=1.0, ge=-10, le=10)
    """A finished hypothesis scores its log-probability over its length to this power."""
    iterations: int = Field(default=10, ge=1, le=1000)
    """Mask-Predict's passes over the output."""
    beam_threshold: PositiveFloat | None = None
    """Beam search drops a hypothesis whose log-probability is this far below the best one's, which
    is faster. By default it drops none, and is fairseq's search."""
    sample: bool = False
    """Draw the translation at random, in place of searching for it."""
    mbr: int = Field(default=0, ge=0, le=MOST_HYPOTHESES)
    """Minimum Bayes risk decoding: draw so many samples, and take the one with the highest mean
    chrF against them all. With 0 it is not used."""
    top_k: NonNegativeInt = 10
    """A sample's tokens are drawn from the likeliest so many. 0 allows all."""
    temperature: float = Field(default=1.0, ge=0.01, le=100)
    """In sampling, the log-probabilities are divided by this."""
    seed: NonNegativeInt = 1
    """A sentence's samples follow from this number and the sentence."""

    @property
    def draws(self) -> bool:
        return self.sample or self.mbr > 0

    @property
    def label(self) -> str:
        if not self.draws:
            return f"beam {self.beam}, length penalty {self.length_penalty:g}"
        label = f"MBR of {self.mbr} samples" if self.mbr else "a sample"
        if self.top_k:
            label += f" from the top {self.top_k}"
        return label if self.temperature == 1 else f"{label}, temperature {self.temperature:g}"


class AsScored(Settings):
    """How a table had a model translate. The published model then does the same by default."""

    decoding: Decoding
    direction: Direction | None = None
    """There is none if it was scored in several."""


class Sampling(Settings):
    """How often each dataset is drawn: in proportion to its size to the power 1 / temperature."""

    temperature: PositiveFloat = 1.0
    """The temperature among the parallel datasets."""
    monolingual_temperature: PositiveFloat = 5.0
    """The temperature among the monolingual datasets."""
    monolingual_share: float | None = Field(default=None, gt=0, lt=1)
    """The share of examples that are monolingual. By default, their share of the text."""


class Substitution(Versioned):
    """Source words replaced by translations from the dictionaries, afresh in every batch."""

    rate: float = Field(gt=0, le=1)
    """The chance that a word which has a translation is replaced."""
    sentences: float = Field(default=1.0, gt=0, le=1)
    """The share of sentences that are touched at all."""
    one_language: bool = False
    """Draw one language for each sentence, in place of any for each word."""
    commonest: PositiveInt | None = None
    """Replace only so many of a language's most frequent dictionary words."""
    depth: int = Field(default=1, ge=1, le=3)
    """The most dictionary entries followed in a row. Each further one is half as likely."""
    retag: bool = False
    """Give a sentence the tag of the language that was drawn for it. It needs `one_language`."""
    scramble_rest: bool = False
    """Put random tokens of the batch in place of the words that are left, so that the model
    learns to copy none."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.retag and not self.one_language:
            raise ValueError("retag needs one_language.")
        return self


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
    """The largest ratio of a pair's lengths, each with 10 added. A letter counts 1, a
    syllable's sign 2, and an ideograph 3."""
    max_tokens: int = Field(default=256, ge=2)
    """The longest sentence, in subwords, its end mark included."""
    shard_sentences: PositiveInt = 20_000_000
    """Text whose `sentences` are more than this is cleaned and encoded in several jobs."""
