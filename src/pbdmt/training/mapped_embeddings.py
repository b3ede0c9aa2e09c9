"""Kim et al. (2019): skip-gram vectors for a new language, rotated into a model's embeddings."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.corpus.token_store import Sentences, spans
from pbdmt.corpus.vocabulary import Vocabulary
from pbdmt.files import Inputs, write_json
from pbdmt.hardware import best_device, describe_run
from pbdmt.networks.stored import Model
from pbdmt.provenance import Stopwatch
from pbdmt.study.specs import MappedEmbeddingSpec
from pbdmt.training.transfer import copy_parts

SENTENCES, WINDOW, NEGATIVES = 256, 3, 64
REFINED, REFINEMENTS, NEIGHBOURS = 8000, 5, 10
"""So many of each vocabulary's first tokens, which are its commonest, take part in refining."""


def skip_gram(text: Sentences, size: int, width: int, steps: int, device: torch.device) -> Tensor:
    """With negative sampling (Mikolov et al. 2013). A batch shares its negatives. [V, D]"""
    random = np.random.default_rng(0)
    counts = np.bincount(text.tokens[: 10**7], minlength=size)
    noise = torch.from_numpy(counts**0.75).to(device)
    centre, context = (
        torch.randn(size, width, device=device).div_(width).requires_grad_() for _ in range(2)
    )
    optimiser = torch.optim.Adam([centre, context], fused=True)
    for step in range(steps):
        lines = random.integers(len(text), size=SENTENCES)
        lengths = text.lengths(lines)
        tokens = torch.from_numpy(
            text.tokens[spans(text.offsets[lines], lengths)].astype(np.int64)
        ).to(device)
        sentence = torch.from_numpy(np.repeat(np.arange(SENTENCES), lengths)).to(device)
        u, v = F.embedding(tokens, centre), F.embedding(tokens, context)
        near = sum(
            (F.softplus(-(a[:-k] * b[k:]).sum(1)) * (sentence[:-k] == sentence[k:])).sum()
            for k in range(1, WINDOW + 1)
            for a, b in ((u, v), (v, u))
        )
        far = (
            F.softplus(u @ context[noise.multinomial(NEGATIVES, replacement=True)].T).mean(1).sum()
        )
        optimiser.param_groups[0]["lr"] = 0.02 * (1 - step / steps)
        optimiser.zero_grad()
        (near + 5 * 2 * WINDOW * far).backward()  # five negatives for each neighbour
        optimiser.step()
    return centre.detach()


def _unit(vectors: Tensor) -> Tensor:
    return F.normalize(F.normalize(vectors) - F.normalize(vectors).mean(0))


def rotation(x: Tensor, y: Tensor, seeds: Tensor) -> Tensor:
    """The orthogonal W for which x W is nearest y, from the row pairs `seeds` [2, n].

    Procrustes alternates with taking mutual nearest neighbours under CSLS (Conneau et al. 2018).
    """
    pairs = seeds
    for _ in range(1 + REFINEMENTS):
        left, _, right = torch.linalg.svd(x[pairs[0]].T @ y[pairs[1]])
        w: Tensor = left @ right
        cosines, k = x[:REFINED] @ w @ y[:REFINED].T, min(NEIGHBOURS, len(x), len(y))
        csls = (
            2 * cosines
            - cosines.topk(k, 1).values.mean(1, True)
            - cosines.topk(k, 0).values.mean(0)
        )
        best, own = csls.argmax(1), torch.arange(len(csls), device=x.device)
        pairs = torch.cat([seeds, torch.stack([own, best])[:, csls.argmax(0)[best] == own]], 1)
    return w


def map_embeddings(spec: MappedEmbeddingSpec, inputs: Inputs, out: Path) -> None:
    device = best_device()
    watch, parent = Stopwatch(device.type != "cpu"), Model.load(inputs[spec.model], device)
    new, old = Vocabulary.load(inputs[spec.vocabulary]), getattr(parent, spec.side)
    text, theirs = (
        Sentences.open(inputs[spec.text.tokens], spec.text.languages[0]),
        parent.translator.embedding(spec.side).detach(),
    )
    new.require(text.vocabulary_hash, spec.text.tokens)
    torch.manual_seed(0)
    x = _unit(skip_gram(text, len(new), theirs.shape[1], spec.steps, device))
    # Tokens that are spelt alike, such as digits, punctuation and the end mark, seed the map.
    seeds = torch.tensor(
        [[i, old.ids[t]] for i, t in enumerate(new.tokens) if t in old.ids], device=device
    )
    mapped = x @ rotation(x, _unit(theirs), seeds.T)
    centred = theirs - theirs.mean(0)
    sides = {"source": parent.source, "target": parent.target, spec.side: new}
    model = Model.new(
        parent.config.with_changes({"network": {"share_embeddings": False}}),
        sides["source"],
        sides["target"],
    )
    copy_parts(model, Model.load(inputs[spec.model]), ["*"], rows="rank")
    for role in ("source",) if spec.side == "source" else ("target", "output"):
        model.translator.embedding(role).data.copy_(
            theirs.mean(0) + mapped * centred.norm(dim=1).mean()
        )
    model.save(out)
    write_json(out / "provenance.json", describe_run(device, torch.float32, watch.seconds))
