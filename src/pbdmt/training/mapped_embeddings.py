"""Kim et al. (2019): skip-gram vectors for a new language, rotated into a model's embeddings."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.corpus.subwords.token_store import Sentences
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import write_json
from pbdmt.hardware import best_device, describe_run, stopwatch_for
from pbdmt.networks.stored import Model
from pbdmt.study.specs.outside_models import MappedEmbeddingSpec
from pbdmt.training.skip_gram import skip_gram
from pbdmt.training.transfer import copy_parts

REFINEMENTS = 5
REFINED_TOKENS = 8000
"""So many of each vocabulary's first tokens, which are its commonest, take part in refining."""
CSLS_NEIGHBOURS = 10


def _normalise(vectors: Tensor) -> Tensor:
    """Scale the rows to length 1, centre them, and scale them again."""
    unit = F.normalize(vectors)
    return F.normalize(unit - unit.mean(0))


def _procrustes(x: Tensor, y: Tensor) -> Tensor:
    """Return the orthogonal W that brings each row of x W nearest to the same row of y."""
    u, _, v_transposed = torch.linalg.svd(x.T @ y)
    w: Tensor = u @ v_transposed
    return w


def _mutual_neighbours(x: Tensor, y: Tensor) -> Tensor:
    """Return the pairs [2, n] of rows of x and y that are each other's nearest, by CSLS.

    CSLS is the cosine, lowered for vectors that are near to many others.
    """
    cosines = x @ y.T
    k = min(CSLS_NEIGHBOURS, len(x), len(y))
    x_crowding = cosines.topk(k, dim=1).values.mean(1, keepdim=True)
    y_crowding = cosines.topk(k, dim=0).values.mean(0)
    csls = 2 * cosines - x_crowding - y_crowding
    x_rows = torch.arange(len(x), device=x.device)
    nearest_y = csls.argmax(1)
    nearest_x = csls.argmax(0)
    is_mutual = nearest_x[nearest_y] == x_rows
    return torch.stack([x_rows, nearest_y])[:, is_mutual]


def rotation(x: Tensor, y: Tensor, seeds: Tensor) -> Tensor:
    """Return the orthogonal W for which x W is nearest y, given the row pairs `seeds` [2, n].

    As in Conneau et al. (2018), each solution gives more pairs, from which the next is found.
    """
    w = _procrustes(x[seeds[0]], y[seeds[1]])
    for _ in range(REFINEMENTS):
        neighbours = _mutual_neighbours(x[:REFINED_TOKENS] @ w, y[:REFINED_TOKENS])
        pairs = torch.cat([seeds, neighbours], dim=1)
        w = _procrustes(x[pairs[0]], y[pairs[1]])
    return w


def _map_into(vectors: Tensor, embedding: Tensor, seeds: Tensor) -> Tensor:
    """Rotate the vectors towards the embedding, and give them its centre and its spread."""
    x = _normalise(vectors)
    rotated = x @ rotation(x, _normalise(embedding), seeds)
    centre = embedding.mean(0)
    radius = (embedding - centre).norm(dim=1).mean()
    mapped: Tensor = centre + rotated * radius
    return mapped


def _with_vocabulary(parent: Model, side: str, vocabulary: Vocabulary) -> Model:
    """Copy a model, with another vocabulary on one side and so with separate embeddings."""
    config = parent.config.with_changes({"network": {"share_embeddings": False}})
    vocabularies = {"source": parent.source, "target": parent.target, side: vocabulary}
    model = Model.new(config, **vocabularies)
    copy_parts(model, parent, ["*"], rows="rank")
    return model


def map_embeddings(spec: MappedEmbeddingSpec, inputs: Inputs, out: Path) -> None:
    """Store the parent with one side's embeddings replaced by mapped ones for the new language."""
    device = best_device()
    watch = stopwatch_for(device)
    parent = Model.load(inputs[spec.model])
    parent_vocabulary = parent.source if spec.side == "source" else parent.target
    parent_embedding = parent.translator.embedding(spec.side).detach().to(device)
    vocabulary = Vocabulary.load(inputs[spec.vocabulary])
    text = Sentences.open(inputs[spec.text.tokens], spec.text.languages[0])
    vocabulary.require(text.vocabulary_hash, spec.text.tokens)

    torch.manual_seed(0)
    vectors = skip_gram(text, len(vocabulary), parent_embedding.shape[1], spec.steps, device)
    # Tokens that are spelt alike, such as digits, punctuation and the end mark, seed the map.
    spelt_alike = [
        (index, parent_vocabulary.ids[token])
        for index, token in enumerate(vocabulary.tokens)
        if token in parent_vocabulary.ids
    ]
    mapped = _map_into(vectors, parent_embedding, torch.tensor(spelt_alike, device=device).T)

    model = _with_vocabulary(parent, spec.side, vocabulary)
    roles = ["source"] if spec.side == "source" else ["target", "output"]
    for role in roles:
        model.translator.embedding(role).data.copy_(mapped)
    model.save(out)
    write_json(out / "provenance.json", describe_run(device, torch.float32, watch.seconds))
