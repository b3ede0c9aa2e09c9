"""A teacher reads only the kinds of input that it learned, and each token meets the right row."""

import json

import numpy as np
import pytest
import tiny
import torch
from equations import load

from pbdmt import PbdmtError
from pbdmt.batching.examples import Examples
from pbdmt.corpus.subwords.vocabulary import MASK
from pbdmt.networks.masked_lm import Text
from pbdmt.networks.packing import Packed
from pbdmt.networks.stored import Model
from pbdmt.objectives.assemble import loss_functions
from pbdmt.objectives.base import Forward
from pbdmt.objectives.teacher_input import TeachingRules
from pbdmt.objectives.teachers import ExactTeacher, Partial, PartialTeacher
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.teachers import TeacherCacheSpec
from pbdmt.workflow.project import Project

STUDIES = sorted(path.stem for path in (tiny.ROOT / "config/studies").glob("*.yaml"))


def kind(data):
    """An input's languages, its number of sentences, and whether it may have switched words."""
    return frozenset(data.languages), len(data.languages), bool(data.switching)


def read_by_teacher(loss, data):
    """The kinds that `Reading` makes of a dataset, as the tests further down show."""
    if not data.parallel and loss.monolingual == "none":
        return []
    if "-".join(data.languages) not in loss.alone:
        return [kind(data)]
    switched_source = data.parallel and bool(data.switching)
    source, target = data.languages
    return [(frozenset([source]), 1, switched_source), (frozenset([target]), 1, False)]


def lessons(plan, model):
    """Each teacher of a model, with each kind of input that it gets."""
    for loss in model.objectives.values():
        for data in model.data:
            if loss.kind == "pbd":
                teacher = plan.specs[loss.teacher]
                name = teacher.teacher if isinstance(teacher, TeacherCacheSpec) else loss.teacher
                yield from ((name, read) for read in read_by_teacher(loss, data))
            elif loss.kind == "confidence_distillation":
                yield loss.teacher, kind(data)
            elif loss.kind == "multi_distillation" and "-".join(data.languages) in loss.teachers:
                yield loss.teachers["-".join(data.languages)], kind(data)


@pytest.mark.parametrize("study", STUDIES)
def test_no_teacher_of_a_shipped_study_reads_a_kind_of_input_that_it_did_not_learn(study):
    plan = Project.load({"study": study}).plan
    for student in plan.of_kind(ModelSpec):
        for teacher, (languages, sentences, switched) in set(lessons(plan, plan.specs[student])):
            learned = set(map(kind, plan.specs[teacher].data))
            # Switching leaves many sentences as they are, so it covers the plain kind too.
            covering = {(languages, sentences, switched), (languages, sentences, True)}
            assert learned & covering, f"{teacher} teaches {student} on {languages}"


def mixed_batch(examples):
    """Two examples of every dataset: pairs first, then monolingual ones."""
    return examples.batch(np.concatenate([examples.starts[:-1], examples.starts[:-1] + 1]), (3,))


def sentences(packed):
    return [part.tolist() for part in packed.tokens.split(packed.layout.lengths.tolist())]


@pytest.mark.parametrize("monolingual", ["none", "decoder", "both"])
@pytest.mark.parametrize("name", ["pbd-mt", "pbd-mt-finetuned-en-qac"])
def test_what_reaches_the_teacher_in_training(whole, monkeypatch, name, monolingual):
    student, examples = load(whole, name)
    losses = {
        key: loss.with_changes({"monolingual": monolingual})
        for key, loss in whole.plan.specs[name].objectives.items()
        if loss.kind == "pbd"
    }
    student.network.float()
    read, real = [], ExactTeacher._run
    monkeypatch.setattr(ExactTeacher, "_run", lambda *given: read.append(given[1]) or real(*given))
    forward = Forward(student, batch := mixed_batch(examples))
    for loss in loss_functions(losses, whole.store, student).values():
        loss(forward)

    expected = []
    for codes, x, y in zip(
        batch.languages, sentences(batch.source), sentences(batch.target), strict=True
    ):
        if codes == ("en", "qac"):  # the teacher knows each language, but no such pair
            expected += [x, y]
        elif codes[0] != codes[1]:
            expected += [x + y]
        elif monolingual != "none":
            expected += [y]
    (text,) = read  # one pass serves both losses
    assert sentences(text) == expected


def alone(teacher, tokens, language):
    """The teacher's states for one sentence, with no batch around it."""
    number = teacher.config.languages.index(language)
    text = Text.of(Packed.of([tokens]), Packed.of([[]]), torch.tensor([[number, number]]))
    return teacher.network.one_pass(text)


def test_a_monolingual_token_learns_the_row_of_the_clean_word_that_it_stands_for(whole):
    teacher = Model.load(whole.store["lm"])
    model, examples = load(whole, "pbd-mt")
    # The words that are left must show, so that their positions can be checked.
    copied = {"switching": {"retag": False, "scramble_rest": False}}
    examples = Examples([examples.datasets[-1].with_changes(copied)], whole.store, model)
    batch = examples.batch(np.arange(len(examples) - 4, len(examples)), (1,))
    source, target = ExactTeacher(teacher, TeachingRules(("qac-qac",), "both"))(batch)
    clean = [alone(teacher, y, "qac") for y in sentences(batch.target)]
    torch.testing.assert_close(target.states, torch.cat(clean))

    lengths = batch.source.layout.lengths.tolist()
    assert 0 < batch.switched.sum() < sum(lengths)
    for x, y, switched, positions, ours, theirs in zip(
        sentences(batch.source),
        sentences(batch.target),
        batch.switched.split(lengths),
        batch.clean_positions.split(lengths),
        source.states.split(lengths),
        clean,
        strict=True,
    ):
        assert torch.equal(torch.tensor(x)[~switched], torch.tensor(y)[positions[~switched]])
        assert (positions.diff() >= 0).all()
        pieces = [teacher.source.tokens[y[position]] for position in positions[switched]]
        assert all(piece.startswith("▁") for piece in pieces)  # each is the start of a word
        torch.testing.assert_close(ours, theirs[positions])


@pytest.mark.parametrize("switched_words", [True, False])
def test_which_tokens_are_taught(whole, switched_words):
    teacher = Model.load(whole.store["lm"])
    _, examples = load(whole, "pbd-mt")
    batch = examples.batch(np.arange(0, len(examples), 7), (1,))
    reading = TeachingRules(("en-en", "qac-qac"), switched_words=switched_words)
    source, target = ExactTeacher(teacher, reading)(batch)
    is_pair = torch.tensor([first != second for first, second in batch.languages])
    in_pair = is_pair[batch.source.layout.sentences]
    assert (in_pair & batch.switched).any()
    assert torch.equal(source.chosen, in_pair if switched_words else in_pair & ~batch.switched)
    assert torch.equal(target.chosen, is_pair[batch.target.layout.sentences])


@pytest.mark.parametrize("study", ["demo", "multi30k", "paper"])
def test_studies_teach_neither_monolingual_examples_nor_switched_words(study):
    loss = Project.load({"study": study}).plan.specs["pbd-mt"].objectives["encoder_pbd"]
    assert (loss.monolingual, loss.switched_words) == ("none", False)


def test_a_batch_without_pairs_has_no_pbd_loss(whole):
    student = Model.load(whole.store["pbd-mt"])
    spec = whole.plan.specs["pbd-mt"]
    examples = Examples(spec.data, whole.store, student)
    forward = Forward(student, examples.batch(np.arange(len(examples) - 4, len(examples))))
    losses = loss_functions(spec.objectives, whole.store, student)
    for name in ("encoder_pbd", "decoder_pbd"):
        loss = losses[name](forward)
        loss.total.backward(retain_graph=True)
        assert (loss.total.item(), loss.tokens) == (0, 0)


def test_an_ordinary_teacher_teaches_where_its_masks_hide_the_token():
    controls = {"direction": "en-qaa", **tiny.SPLITS, "tune": {}}
    project = tiny.project(tables={"ablation": None, "controls": controls})
    name = "ordinary-lm-controls-en-qaa"
    store = tiny.build(project, name)
    student = project.plan.specs["ordinary-mlm-teacher-partial-controls-en-qaa"]
    assert {(o.teacher, o.mask_ratio) for o in list(student.objectives.values())[1:]} == {
        (name, 0.2)
    }
    teacher = Model.load(store[name])
    batch = Examples(student.data, store, teacher).batch(np.arange(6))
    source, target = PartialTeacher(teacher, 0.2)(batch)
    assert isinstance(source, Partial)
    tokens = len(batch.source.tokens) + len(batch.target.tokens)
    assert source.chosen.sum() + target.chosen.sum() == round(0.2 * tokens)

    x, y = (
        Packed(side.tokens.masked_fill(found.chosen, teacher.source.special(MASK)), side.layout)
        for side, found in ((batch.source, source), (batch.target, target))
    )
    text = Text.of(x, y, torch.tensor([[0, 1]] * 6))
    states = teacher.network.states(text)
    torch.testing.assert_close(source.q.states, states[text.in_source][source.chosen])
    torch.testing.assert_close(target.q.states, states[~text.in_source][target.chosen])


def test_a_teacher_is_refused_sentences_that_it_did_not_learn():
    pairs = [json.loads(d.model_dump_json()) for d in tiny.whole().plan.specs["lm"].data[:4]]
    qac_as_pair = {**pairs[0], "languages": ["en", "qac"]}
    with pytest.raises(PbdmtError, match="lm would have to read single sentences of en"):
        tiny.whole(
            distillation={"monolingual": "decoder"}, models={"lm": {"data": [*pairs, qac_as_pair]}}
        )
