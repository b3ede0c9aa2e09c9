"""The jobs that take embeddings and a teacher cache from a public masked LM, such as XLM-R.

Unlike our own teacher, such a model predicts only at masks, and has seen no sentence pairs. So it
first learns to fill masks in the training pairs, as in XLM's translation language modelling. Then
it reads each pair several times, until every token has been masked once.

B counts the pairs of a batch, T is the longest one's length, and V the student's vocabulary.
"""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from pbdmt.batching.order import cut
from pbdmt.corpus.subwords.token_store import Integers, Sentences
from pbdmt.corpus.subwords.vocabulary import EOS, Vocabulary
from pbdmt.errors import PbdmtError
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import write_json
from pbdmt.hardware import autocast, best_device, describe_run, matmul_type, stopwatch_for
from pbdmt.interop.transformers.loading import load_masked_lm, load_tokenizer
from pbdmt.interop.transformers.public_vocabulary import PublicTokens
from pbdmt.networks.stored import Model, ModelConfig
from pbdmt.study.model_settings import TeacherCache
from pbdmt.study.specs.public_models import PublicEmbeddingsSpec, PublicTeacherSpec, PublicTeaching
from pbdmt.training.teacher_cache import CacheArrays, create_cache, sparsify

log = logging.getLogger(__name__)

TRAINING_BATCH_TOKENS = 1024
READING_BATCH_TOKENS = 2048
WARMUP_SHARE = 0.1
REPORTS = 10
NOWHERE = -1
"""The place in a token store of a special token, or of padding."""


class PairBatch(NamedTuple):
    """Pairs as the public model reads them. Every tensor is [B, T]."""

    ids: Tensor
    """In the public model's numbering."""
    segments: Tensor
    """BERT's token types."""
    student_ids: Tensor
    sides: Tensor
    """0 at a word of the source, and 1 at one of the target."""
    places: Tensor
    """Each word's place in its side's token store."""


class MaskedLMReader:
    """A public masked LM that predicts only the student's pieces."""

    def __init__(self, folder: Path, vocabulary: Vocabulary, device: torch.device) -> None:
        self.tokenizer = load_tokenizer(folder)
        self.network = load_masked_lm(folder)
        self.device = device
        self.rows = torch.tensor(PublicTokens.of(self.tokenizer).rows_of(vocabulary))
        self.banned = torch.tensor([*vocabulary.reserved, EOS], device=device)
        self.network.set_output_embeddings(self._trimmed_output_layer())
        self.network.get_input_embeddings().requires_grad_(False)
        self.network.to(device)

        # The tokenizer's own pattern for a pair, such as <s> X </s> </s> Y </s>.
        mask = self.tokenizer.mask_token
        self.pattern = self.tokenizer(mask, mask, return_token_type_ids=True)
        self.has_segments = getattr(self.network.config, "type_vocab_size", 1) > 1
        self.special_tokens = len(self.pattern["input_ids"]) - 2
        positions = self.network.config.max_position_embeddings
        self.max_tokens: int = min(positions, self.tokenizer.model_max_length)

    def _trimmed_output_layer(self) -> nn.Linear:
        """The whole layer would take more time than all the others together."""
        whole = self.network.get_output_embeddings()
        layer = nn.Linear(whole.in_features, len(self.rows), bias=whole.bias is not None)
        layer.load_state_dict(
            {name: value[self.rows] for name, value in whole.state_dict().items()}
        )
        return layer.requires_grad_(False)

    def _pair(self, stores: Sequence[Sentences], line: int) -> Tensor:
        """Return the five rows of `PairBatch` for one pair. [5, T]"""
        columns = []
        side = 0
        pattern = zip(self.pattern["input_ids"], self.pattern["token_type_ids"], strict=True)
        for token, segment in pattern:
            if token != self.tokenizer.mask_token_id:
                columns.append(torch.tensor([[token], [segment], [EOS], [NOWHERE], [NOWHERE]]))
                continue
            words = torch.tensor(stores[side][line][:-1], dtype=torch.long)  # without the end mark
            places = torch.arange(len(words)) + int(stores[side].offsets[line])
            segments = torch.full_like(words, segment)
            sides = torch.full_like(words, side)
            columns.append(torch.stack([self.rows[words], segments, words, sides, places]))
            side += 1
        return torch.cat(columns, dim=1)

    def batch(self, stores: Sequence[Sentences], lines: Integers) -> PairBatch:
        pairs = [self._pair(stores, line).T for line in lines.tolist()]
        grid = pad_sequence(pairs, batch_first=True, padding_value=NOWHERE)  # [B, T, 5]
        return PairBatch(*grid.to(self.device).unbind(2))

    def logits(self, batch: PairBatch, is_masked: Tensor) -> Tensor:
        """Mask these positions [B, T], and return the logits [M, V] there."""
        is_real = batch.ids != NOWHERE
        ids = batch.ids.masked_fill(is_masked, self.tokenizer.mask_token_id)
        arguments: dict[str, Any] = {
            "input_ids": ids.masked_fill(~is_real, self.tokenizer.pad_token_id),
            "attention_mask": is_real,
        }
        if self.has_segments:
            arguments["token_type_ids"] = batch.segments.clamp(min=0)
        logits: Tensor = self.network(**arguments).logits[is_masked].float()
        return logits.index_fill(1, self.banned, -torch.inf)


def _groups(reader: MaskedLMReader, stores: Sequence[Sentences], tokens: int) -> list[Integers]:
    """Group a dataset's lines into batches of like length."""
    words = sum(np.diff(sentences.offsets) - 1 for sentences in stores)
    lengths = np.asarray(words) + reader.special_tokens
    if lengths.max() > reader.max_tokens:
        per_side = (reader.max_tokens - reader.special_tokens) // 2
        raise PbdmtError(
            f"the teacher reads {reader.max_tokens} tokens at once, and a pair has "
            f"{lengths.max()}. Set cleaning.max_tokens to {per_side}."
        )
    by_length = lengths.argsort(kind="stable")
    return [by_length[run] for run in cut(lengths[by_length], tokens)]


def _with_reports(count: int, activity: str) -> Iterator[int]:
    for number in range(count):
        if number % max(1, count // REPORTS) == 0:
            log.info("%s: batch %d of %d", activity, number + 1, count)
        yield number


def _learn_pairs(
    reader: MaskedLMReader,
    datasets: Sequence[Sequence[Sentences]],
    settings: PublicTeaching,
    dtype: torch.dtype,
) -> None:
    """Train on masked pairs. Dropout stays off, since so short a training cannot overfit."""
    groups = []
    for stores in datasets:
        groups += [(stores, lines) for lines in _groups(reader, stores, TRAINING_BATCH_TOKENS)]
    order = torch.cat([torch.randperm(len(groups)) for _ in range(settings.epochs)]).tolist()
    parameters = [weight for weight in reader.network.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(parameters, fused=True)
    scaler = torch.amp.GradScaler(reader.device.type, enabled=dtype == torch.float16)
    steps = len(order)
    for step in _with_reports(steps, "learning the pairs"):
        batch = reader.batch(*groups[order[step]])
        is_drawn = torch.rand(batch.ids.shape, device=reader.device) < 1 / settings.passes
        is_masked = is_drawn & (batch.places != NOWHERE)
        if not is_masked.any():
            continue
        with autocast(reader.device, dtype):
            logits = reader.logits(batch, is_masked)
        loss = F.cross_entropy(logits, batch.student_ids[is_masked])

        # The rate rises linearly, and then falls linearly to zero.
        share_of_peak = min((step + 1) / (WARMUP_SHARE * steps), 1 - step / steps)
        optimiser.param_groups[0]["lr"] = settings.learning_rate * share_of_peak
        scaler.scale(loss).backward()
        scaler.unscale_(optimiser)
        nn.utils.clip_grad_norm_(parameters, 1.0)
        scaler.step(optimiser)
        scaler.update()
        optimiser.zero_grad()


def _teach_end_marks(arrays: CacheArrays, dataset: int, stores: Sequence[Sentences]) -> None:
    """Public models learn no masked end marks, so there the target is the end mark itself."""
    for side, sentences in enumerate(stores):
        ids, weights = arrays[dataset, side]
        end_marks = sentences.offsets[1:] - 1
        ids[end_marks] = EOS
        weights[end_marks, 0] = 1


@torch.no_grad()
def _teach_words(
    reader: MaskedLMReader,
    arrays: CacheArrays,
    dataset: int,
    stores: Sequence[Sentences],
    settings: PublicTeaching,
) -> None:
    likeliest = TeacherCache(method="top_k", entries=settings.entries)
    groups = _groups(reader, stores, READING_BATCH_TOKENS)
    log_loss = 0.0
    words = 0
    for number in _with_reports(len(groups), "teaching"):
        batch = reader.batch(stores, groups[number])
        turns = torch.arange(batch.ids.shape[1], device=reader.device) % settings.passes  # [T]
        for turn in range(settings.passes):
            is_masked = (turns == turn) & (batch.places != NOWHERE)
            logits = reader.logits(batch, is_masked)
            log_loss += float(
                F.cross_entropy(logits, batch.student_ids[is_masked], reduction="sum")
            )
            words += len(logits)
            entries = sparsify(logits.softmax(1), likeliest)
            for side in range(len(stores)):
                is_on_side = batch.sides[is_masked] == side
                places = batch.places[is_masked][is_on_side].cpu().numpy()
                ids, weights = arrays[dataset, side]
                ids[places] = entries.ids[is_on_side].cpu().numpy()
                weights[places] = entries.weights[is_on_side].cpu().numpy()
    log.info("the teacher's log-loss at a masked token is %.3f", log_loss / max(1, words))


def cache_public_teacher(spec: PublicTeacherSpec, inputs: Inputs, out: Path) -> None:
    device = best_device()
    dtype = matmul_type("auto", device)
    watch = stopwatch_for(device)
    vocabulary = Vocabulary.load(inputs[spec.vocabulary])
    datasets = []
    for data in spec.data:
        datasets.append([Sentences.open(inputs[data.tokens], code) for code in data.languages])
    arrays = create_cache(out, datasets, vocabulary, spec.teaching.entries)

    torch.manual_seed(0)
    reader = MaskedLMReader(inputs[spec.files], vocabulary, device)
    if spec.teaching.epochs:
        _learn_pairs(reader, datasets, spec.teaching, dtype)
    with autocast(device, dtype):
        for dataset, stores in enumerate(datasets):
            _teach_end_marks(arrays, dataset, stores)
            _teach_words(reader, arrays, dataset, stores, spec.teaching)
    write_json(out / "provenance.json", describe_run(device, dtype, watch.seconds))


def principal_components(embeddings: Tensor, count: int) -> Tensor:
    """Return each row's coordinates along the `count` directions in which the rows vary most."""
    centred = (embeddings - embeddings.mean(0)).double()  # [V, D]
    _, directions = torch.linalg.eigh(centred.T @ centred)  # the least variance comes first
    coordinates: Tensor = centred @ directions.flip(1)[:, :count]
    return coordinates.float()


@torch.no_grad()
def narrow_embeddings(spec: PublicEmbeddingsSpec, inputs: Inputs, out: Path) -> None:
    folder = inputs[spec.files]
    vocabulary = Vocabulary.load(inputs[spec.vocabulary])
    rows = PublicTokens.of(load_tokenizer(folder)).rows_of(vocabulary)
    public = load_masked_lm(folder).get_input_embeddings().weight[rows]
    components = principal_components(public, spec.width)

    torch.manual_seed(0)
    config = ModelConfig(network=spec.network, languages=(), directions=(), decodes_by=None)
    model = Model.new(config, vocabulary, vocabulary)
    table = model.network.embeddings["shared"]
    # They take the scale of random embeddings. A student that is wider keeps its other columns.
    table[:, : components.shape[1]] = components * (spec.width**-0.5 / components.std())
    model.save(out)
