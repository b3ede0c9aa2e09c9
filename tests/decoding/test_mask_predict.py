"""Mask-Predict, against its algorithm written plainly."""

import numpy as np
import torch
from equations import load

from pbdmt.corpus.subwords.vocabulary import EOS, MASK
from pbdmt.decoding.mask_predict import mask_predict, masks_at
from pbdmt.networks.packing import Packed
from pbdmt.study.model_settings import Decoding


@torch.no_grad()
def test_mask_predict_is_the_algorithm_written_plainly(whole):
    model, examples = load(whole, "mask-predict-en-qaa")
    network, batch, mask = model.network, examples.batch(np.arange(3)), model.target.ids[MASK]
    tag, expected = model.target.tag("qaa"), []
    for n in range(3):
        encoded, candidates = network.encode(batch.source.part(n, n + 1)), []
        logits, lengths = (x[0].tolist() for x in network.lengths(encoded))
        ranked = [
            length - 2
            for _, length in sorted(zip(logits, lengths, strict=True), reverse=True)
            if 2 < length <= 40
        ]
        for size in ranked[:3]:
            words, scores = [mask] * size, [-np.inf] * size
            for t in range(4):
                redone = sorted(range(size), key=scores.__getitem__)[
                    : max(1, int(size * (1 - t / 4)))
                ]
                partial = [tag, *(mask if i in redone else w for i, w in enumerate(words)), EOS]
                h = network.fill(Packed.of([partial]), encoded).output[1:]
                log_p = (h @ network.embedding("output").T).log_softmax(1)
                log_p[:, [EOS, *model.target.reserved]] = -torch.inf
                for i in redone:
                    scores[i], words[i] = (x.item() for x in log_p[i].max(0))
            candidates.append((np.mean(scores), words))
        expected.append(max(candidates)[1])
    found = mask_predict(model, batch.source, tag, Decoding(beam=3, iterations=4))
    assert [candidates[0].tokens for candidates in found] == expected


def test_the_number_of_masks_falls_linearly_but_never_to_zero():
    counts = [int(masks_at(torch.tensor(7), t, 10)) for t in range(10)]
    assert counts == [7, 6, 5, 4, 4, 3, 2, 2, 1, 1]
