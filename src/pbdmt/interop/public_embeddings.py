"""The job that gives a public model's embeddings the width of a student, by PCA."""

from pathlib import Path

import torch
from torch import Tensor

from pbdmt.corpus.vocabulary import Vocabulary
from pbdmt.files.locations import Inputs
from pbdmt.interop.public_vocabulary import PublicTokens
from pbdmt.interop.transformers_loading import load_masked_lm, load_tokenizer
from pbdmt.networks.stored import Model, ModelConfig
from pbdmt.study.specs.public_models import PublicEmbeddingsSpec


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
