"""The losses of the methods that PBD is compared with, each against its equation."""

import itertools

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from equations import assert_same, load

from pbdmt.corpus.subwords.vocabulary import EOS, MASK
from pbdmt.networks.packing import Layout, Packed
from pbdmt.networks.stored import Model
from pbdmt.objectives import ctc
from pbdmt.objectives.base import Forward, TrainingProgress
from pbdmt.objectives.conditional_masking import choose_masks, conditional_masking_loss, length_loss
from pbdmt.objectives.confidence_distillation import confidence_distillation_loss
from pbdmt.objectives.contrastive import contrastive_loss
from pbdmt.objectives.multi_distillation import BilingualTeacher, multi_distillation_loss
from pbdmt.objectives.pbd import pbd_loss
from pbdmt.objectives.self_distillation import choose_targets
from pbdmt.objectives.teachers import PartialTeacher
from pbdmt.study.objectives.contrastive import Contrastive
from pbdmt.study.objectives.distillation import ConfidenceDistillation, MultiDistillation
from pbdmt.study.objectives.non_autoregressive import ConditionalMasking, Ctc, LengthPrediction
from pbdmt.study.objectives.pbd import BidirectionalDistillation


def forward_of(whole, name, numbers, **progress):
    """In training mode, but without dropout."""
    model, examples = load(whole, name)
    model.network.training = True
    return Forward(model, examples.batch(np.array(numbers)), TrainingProgress(**progress))


def sentences(batch):
    return [
        (batch.source.part(n, n + 1), batch.target.part(n, n + 1))
        for n in range(len(batch.languages))
    ]


def log_p(network, states):
    return (states @ network.embedding("output").T).log_softmax(1)


def smoothed(log_probabilities, tokens):
    return F.cross_entropy(log_probabilities, tokens, label_smoothing=0.1, reduction="none")


def test_the_contrastive_loss_anchors_on_sources_and_is_a_mean_over_sentences(whole):
    forward = forward_of(whole, "mrasp2", [0, 1, 250, 900])
    network = forward.translator
    u, v = (
        [network.encode(side).output.mean(0) for side in sides]
        for sides in zip(*sentences(forward.batch), strict=True)
    )
    plain = 0
    for i in range(4):
        scores = torch.stack(
            [(F.cosine_similarity(u[i], v[j], dim=0) / 0.1).exp() for j in range(4)]
        )
        plain -= (scores[i] / scores.sum()).log() / 4
    ours = contrastive_loss(Contrastive(weight=2), forward)
    assert ours.tokens == len(forward.batch.target.tokens)
    assert_same(ours.total / ours.tokens, 2 * plain, network.parameters())


@pytest.mark.parametrize(("student_bleu", "taught"), [(10.9, True), (11.0, False)])
def test_multi_distillation_mixes_in_each_directions_top_k_until_the_student_leads(
    whole, student_bleu, taught
):
    forward = forward_of(
        whole, "multi-distillation", [0, 1, 250, 251, 500], dev={"bleu.en-qaa": student_bleu}
    )
    models = {d: load(whole, f"transformer-12-{d}")[0] for d in ("en-qaa", "qaa-en")}
    plain, network = 0, forward.translator
    for languages, (x, y) in zip(forward.batch.languages, sentences(forward.batch), strict=True):
        own, direction = (
            log_p(network, network.decode(y, network.encode(x)).output),
            "-".join(languages),
        )
        loss = smoothed(own, y.tokens).sum()
        if direction == "qaa-en" or (direction == "en-qaa" and taught):
            teacher = models[direction].network
            p, ids = (
                log_p(teacher, teacher.decode(y, teacher.encode(x)).output).detach().exp().topk(8)
            )
            loss = 0.7 * loss - 0.3 * (p / p.sum(1, keepdim=True) * own.gather(1, ids)).sum()
        plain += loss
    assert len(set(forward.batch.languages)) == 3
    teachers = {d: BilingualTeacher(model, 10.0) for d, model in models.items()}
    ours = multi_distillation_loss(MultiDistillation(teachers={}, weight=0.3), teachers, forward)
    assert_same(ours.total, plain, network.parameters())


def test_cbbgca_distils_the_masked_decoder_on_unsure_tokens_with_a_falling_weight(whole):
    forward = forward_of(whole, "cbbgca-en-qaa", [0, 1, 2], done=0.25)
    teacher, network, y = (
        load(whole, "cbbgca-first-stage-en-qaa")[0],
        forward.translator,
        forward.batch.target,
    )
    own = log_p(network, forward.decoder.output)
    confidence = own.gather(1, y.tokens[:, None])[:, 0].exp()
    threshold = confidence.quantile(0.51).item()
    unsure = (confidence <= threshold) & (y.tokens != EOS)
    masked = Packed(torch.where(unsure, teacher.target.ids[MASK], y.tokens), y.layout)
    cmlm = teacher.network
    q = log_p(cmlm, cmlm.fill(masked, cmlm.encode(forward.batch.source)).output).exp().detach()
    hard = smoothed(own, y.tokens)
    plain = torch.where(unsure, 0.75 * -(q * own).sum(1) + 0.25 * hard, hard).sum()
    settings = ConfidenceDistillation(teacher="t", threshold=threshold)
    assert_same(
        confidence_distillation_loss(settings, teacher, forward).total, plain, network.parameters()
    )


def test_partial_distillation_teaches_the_masked_heads_answer_at_the_masks_alone(whole):
    forward, teacher = (
        forward_of(whole, "partial-50-en-qaa", [0, 1, 2]),
        load(whole, "lm-en-qaa")[0],
    )
    text = forward.batch.as_text(teacher.config.languages)
    torch.manual_seed(1)
    masked = choose_targets(text.tokens >= 0, 0.5)
    q = torch.zeros(len(masked), len(teacher.source), dtype=torch.double)
    q[masked] = (
        (teacher.network.masked_pass(text, masked)[0] @ teacher.network.embedding.T)
        .softmax(1)
        .detach()
    )
    plain = -sum(
        (q[side] * log_p(forward.translator, stack.layers[0])).sum()
        for side, stack in ((text.in_source, forward.encoder), (~text.in_source, forward.decoder))
    )
    torch.manual_seed(1)
    partial = PartialTeacher(teacher, 0.5)
    ours = sum(
        pbd_loss(BidirectionalDistillation(stack=s, teacher="t", layer=1), partial, forward).total
        for s in ("encoder", "decoder")
    )
    assert_same(ours, plain, forward.translator.parameters())


def test_from_one_to_all_words_are_masked_equally_often_and_nothing_else():
    layout, words = Layout(torch.full((4000,), 6)), torch.tensor([0, 1, 1, 1, 1, 0], dtype=bool)
    masked = choose_masks(words.repeat(4000), layout).view(4000, 6)
    assert (masked.sum(1).bincount() / 4000).tolist() == pytest.approx([0, *[0.25] * 4], abs=0.025)
    assert masked.float().mean(0).tolist() == pytest.approx((0.625 * words).tolist(), abs=0.025)


@pytest.mark.parametrize("name", ["mask-predict-en-qaa", "multi-300k-en-qaa"])
def test_the_masked_loss_is_a_mean_over_masked_tokens(whole, name):
    forward = forward_of(whole, name, [0, 1, 2])
    network, y = forward.translator, forward.batch.target
    torch.manual_seed(1)
    masked = choose_masks(forward.model.words(y), y.layout)
    assert not set(y.tokens[masked].tolist()) & {EOS, *forward.model.target.reserved}
    partial = Packed(torch.where(masked, forward.model.target.ids[MASK], y.tokens), y.layout)
    plain = smoothed(log_p(network, network.fill(partial, forward.encoder).output), y.tokens)[
        masked
    ]
    torch.manual_seed(1)
    ours = conditional_masking_loss(ConditionalMasking(weight=0.5), forward)
    assert ours.tokens == (len(y.tokens) if "300k" in name else len(plain))
    assert_same(ours.total / ours.tokens, 0.5 * plain.mean(), network.parameters())


def test_a_masked_decoder_sees_later_tokens_and_is_not_the_left_to_right_one(whole):
    forward = forward_of(whole, "multi-300k-en-qaa", [0])
    network, y = forward.translator, forward.batch.target
    first = network.fill(y, forward.encoder).output[0]
    assert not torch.allclose(
        first,
        network.fill(
            Packed(y.tokens.index_fill(0, torch.tensor(3), 5), y.layout), forward.encoder
        ).output[0],
    )
    first[0].backward()
    assert all(weight.grad is None for weight in network.decoder.parameters())


def test_the_length_loss_is_of_the_difference_from_the_source(whole):
    forward = forward_of(whole, "mask-predict-en-qaa", range(12))
    network, plain = forward.translator, 0
    for x, y in sentences(forward.batch):
        logits = network.length(network.encode(x).output.mean(0))
        plain -= logits.log_softmax(0)[min(39, 20 + len(y.tokens) - len(x.tokens))]
    assert_same(length_loss(LengthPrediction(), forward).total, plain, network.parameters())


def test_slots_are_soft_copies_of_the_encoders_states(whole):
    forward = forward_of(whole, "fully-nat-en-qaa", [0, 1, 2])
    network, plain = forward.translator, []
    for x, _ in sentences(forward.batch):
        states, centres = network.encode(x).output, 3 * torch.arange(len(x.tokens)).double() + 1.5
        plain += [(-((j - centres) ** 2) / 0.3).softmax(0) @ states for j in range(3 * len(states))]
    torch.testing.assert_close(network.upsample(forward.encoder)[0] * 16**0.5, torch.stack(plain))


def lattice_of(targets, slots):
    tokens = torch.nn.utils.rnn.pad_sequence(
        [torch.tensor(t, dtype=int) for t in targets], batch_first=True
    )
    return ctc.Lattice.of(
        F.pad(tokens, (0, 1)),
        torch.tensor([len(t) for t in targets]),
        5,
        Layout(torch.tensor(slots)),
    )


def paths(target, slots):
    """Every way to spell a target, by brute force. The blank is 5."""
    for path in itertools.product({5, *target}, repeat=slots):
        if [token for token, _ in itertools.groupby(path) if token != 5] == target:
            yield path


def test_ctc_sums_over_every_spelling_and_leaves_out_pairs_that_have_none():
    targets = [[1, 2, 3, 4], [1, 2, 3, 4, 6], [1, 1, 2, 2], [1, 2, 1], [3, 3], []]
    slots = [4, 4, 4, 5, 6, 2]
    h, e = (torch.randn(rows, 8, dtype=torch.double, requires_grad=True) for rows in (25, 9))
    lattice, plain, likeliest = lattice_of(targets, slots), 0, {}
    assert lattice.alignable.tolist() == [True, False, False, True, True, True]
    for n, own in enumerate((h @ e.T).log_softmax(1).split(slots)):
        if scores := {p: own[range(slots[n]), p].sum() for p in paths(targets[n], slots[n])}:
            plain -= torch.stack(list(scores.values())).logsumexp(0)
            likeliest[n] = max(scores, key=scores.get)
    assert_same(ctc.ctc_negative_log_likelihood(h, e, lattice), plain, [h, e])
    found = lattice.best_path(lattice.log_p(h, e)).tolist()
    assert {n: tuple(found[n][: slots[n]]) for n in likeliest} == likeliest


@pytest.mark.parametrize("upsampling", [1, 3])
def test_ctc_equals_torchs_on_the_words_and_counts_what_cannot_align(whole, upsampling):
    trained, examples = load(whole, "transformer-12-en-qaa")
    shape = {"decoder_input": "upsampled", "upsampling": upsampling}
    model = Model.new(
        trained.config.with_changes({"network": shape}), trained.source, trained.target
    )
    network, batch, plain = model.network.double().eval(), examples.batch(np.arange(30)), []
    for x, y in sentences(batch):
        encoded = network.encode(x)
        own = log_p(network, network.spell(*network.upsample(encoded), encoded).output)
        sizes = (len(own),), (len(y.tokens) - 2,)
        plain.append(F.ctc_loss(own, y.tokens[1:-1], *sizes, model.target.ids["<blank>"], "sum"))
    ours, finite = (
        ctc.ctc_loss(Ctc(), Forward(model, batch)),
        [p for p in plain if p.isfinite()],
    )
    assert ours.counts == {"pairs": 30, "unalignable_pairs": 30 - len(finite)}
    assert (len(finite) < 30) == (upsampling == 1)
    assert_same(ours.total, sum(finite), network.parameters())


def test_glancing_reveals_the_aligned_tokens_at_a_share_of_the_wrong_slots(whole, monkeypatch):
    forward = forward_of(whole, "fully-nat-en-qaa", range(100))
    network, passes = forward.translator, []
    spell, best_path = network.spell, ctc.Lattice.best_path
    monkeypatch.setattr(network, "spell", lambda *a: passes.append(a) or spell(*a))
    monkeypatch.setattr(
        ctc.Lattice, "best_path", lambda s, p: passes.append((s, best_path(s, p))) or passes[-1][1]
    )
    ctc.ctc_loss(Ctc(glancing=0.5), forward)
    (before, slots, _), (lattice, path), (after, *_) = passes
    aligned, revealed = slots.rows(path), (before != after).any(1)
    assert torch.equal(after[revealed], network.embedding("target")[aligned[revealed]])
    wrong = log_p(network, spell(before, slots, forward.encoder).output).argmax(1) != aligned
    expected = 0.5 * int(wrong[lattice.alignable[slots.sentences]].sum())
    assert expected > 50
    assert abs(int(revealed.sum()) - expected) < 4 * expected**0.5
