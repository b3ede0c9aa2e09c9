"""A public masked LM as a teacher, and as the first embeddings."""

import numpy as np
import pytest
import tiny
import torch
import transformers

from pbdmt import PbdmtError, Translator
from pbdmt.corpus.subwords.token_store import Sentences
from pbdmt.corpus.subwords.vocabulary import EOS, Vocabulary
from pbdmt.corpus.text import read_lines
from pbdmt.objectives.teachers import cache_arrays
from pbdmt.training.trainer import initial_model


def project(folder, study=None, **settings):
    table = {"direction": "en-qaa", **tiny.SPLITS, "model": f"hf:{folder}", "label": "LM"}
    tables = {"ablation": None, "public_teacher": table | settings}
    corpora = {"train": {"generated": {"lines": 40, "seed": 1}}}
    return tiny.project(tables=tables, corpora=corpora, **(study or {}))


def cached(folder, **teaching):
    """The store, the cache's name, its target side, and its vocabulary."""
    planned = project(folder, teaching=teaching)
    (name,) = [name for name in planned.plan.specs if name.endswith(".cache")]
    spec = planned.plan.specs[name]
    store = tiny.build(planned, name)
    targets = Sentences.open(store[spec.data[0].tokens], "qaa")
    ids, weights = cache_arrays(store[name], "r")[0, 1]
    return store, targets, ids, weights, Vocabulary.load(store[spec.vocabulary])


@pytest.mark.parametrize("kind", ["xlm_roberta", "bert"])
def test_the_cache_has_what_transformers_predicts_at_a_mask(public, kind, monkeypatch):
    monkeypatch.setattr(
        "pbdmt.interop.transformers.public_teacher.matmul_type", lambda *_: torch.float32
    )
    store, targets, ids, weights, vocabulary = cached(public(kind), epochs=0, passes=3, entries=5)
    tokenizer = transformers.AutoTokenizer.from_pretrained(public(kind))
    oracle = transformers.AutoModelForMaskedLM.from_pretrained(public(kind)).eval()
    line = 7
    pair = [
        list(read_lines(store["train.en-qaa.clean"] / f"{code}.txt"))[line]
        for code in ("en", "qaa")
    ]
    inputs = tokenizer(*pair, return_tensors="pt")
    is_word = torch.tensor([side is not None for side in inputs.sequence_ids()])
    first_word = inputs.sequence_ids().index(1)
    is_masked = is_word & (torch.arange(len(is_word)) % 3 == first_word % 3)
    inputs["input_ids"][0, is_masked] = tokenizer.mask_token_id
    with torch.no_grad():
        logits = oracle(**inputs).logits[0, first_word]

    kept = [tokenizer.unk_token, *(vocabulary.tokens[number] for number in vocabulary.text_ids)]
    best = logits[tokenizer.convert_tokens_to_ids(kept)].topk(5)
    place = targets.offsets[line]
    assert [vocabulary.tokens[n] for n in ids[place]] == [
        kept[n] if n else "<unk>" for n in best.indices
    ]
    assert weights[place] == pytest.approx(best.values.softmax(0).numpy(), abs=1e-3)
    assert weights.sum(1, dtype=np.float32) == pytest.approx(1, abs=5e-3)  # every token has a row
    assert (ids[targets.tokens == EOS, 0] == EOS).all()
    assert vocabulary.decode(targets[line], "qaa") == pair[1]


def test_learning_the_pairs_makes_the_real_tokens_likelier(public):
    likelihoods = []
    for epochs in (0, 10):
        _, targets, ids, weights, _ = cached(
            public("xlm_roberta"), epochs=epochs, learning_rate=0.01
        )
        is_word = targets.tokens != EOS
        likelihoods.append((weights * (ids == targets.tokens[:, None]))[is_word].sum(1).mean())
    assert likelihoods[1] > 1.5 * likelihoods[0]


def test_the_first_embeddings_are_the_principal_components(public):
    planned = project(public("xlm_roberta"))
    spec = planned.plan.specs["public-embeddings-en-qaa"]
    model = initial_model(
        spec, tiny.build(planned, *planned.plan.named["public-embeddings-en-qaa"].inputs)
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(public("xlm_roberta"))
    oracle = transformers.AutoModelForMaskedLM.from_pretrained(public("xlm_roberta"))
    rows = oracle.get_input_embeddings().weight[
        tokenizer.convert_tokens_to_ids(model.source.tokens)
    ]
    u, s, _ = np.linalg.svd((rows - rows.mean(0)).detach().numpy(), full_matrices=False)
    expected = (u * s)[:, :16]
    expected *= 16**-0.5 / expected.std(ddof=1)
    embeddings = model.translator.embedding("source").detach().numpy()
    assert np.abs(embeddings) == pytest.approx(np.abs(expected), abs=1e-3)  # signs are arbitrary


def test_each_row_adds_one_thing_and_the_student_translates(public):
    planned = project(public("xlm_roberta"))
    pieces, embeddings, teacher = (
        planned.plan.specs[f"public-{part}-en-qaa"] for part in ("pieces", "embeddings", "teacher")
    )
    assert embeddings.with_changes(initialise=()) == pieces
    assert teacher.with_changes(objectives=pieces.objectives) == embeddings
    tuned = planned.plan.tables["public_teacher"].rows[-1].hops[0].model
    trials = planned.plan.specs[tuned].trials
    assert [trial.settings.objectives["decoder_pbd"].temperature for trial in trials] == [1, 2]
    warmer = trials[1].model
    assert Translator.load(tiny.build(planned, warmer)[warmer]).translate(["The dog waits."])


def test_a_translator_is_no_teacher(public):
    with pytest.raises(PbdmtError, match="bart, is not a masked language model"):
        cached(public("bart"))
