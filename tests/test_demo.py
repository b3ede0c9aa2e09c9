"""On the demo corpus, with the demo's schedules, each kind of model learns."""

import contextlib

import pytest
import sacrebleu
import tiny

from pbdmt import Translator
from pbdmt.corpus.demo.generate import generate
from pbdmt.evaluation.off_target import Identifier
from pbdmt.study.specs import Generated
from pbdmt.workflow.project import Project

pytestmark = pytest.mark.slow
TEXT = {
    code: list(generate(Generated(lines=200, seed=3), code))
    for code in ("en", "qaa", "qab", "qac", "qad")
}


@pytest.fixture(scope="module")
def translate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learning")

    def translate(name, source, target):
        with contextlib.chdir(folder):
            model = tiny.build(Project.load({"study": "demo"}), name)[name]
        output = Translator.load(model).translate(TEXT[source], source=source, target=target)
        on_target = list(map(Identifier(TEXT), output)).count(target) / len(output)
        print(name, source, target, sacrebleu.corpus_bleu(output, [TEXT[target]]).score, on_target)
        return sacrebleu.corpus_bleu(output, [TEXT[target]]).score, on_target

    return translate


@pytest.mark.parametrize(
    "name",
    ["pbd-mt", "multi-distillation", "cbbgca-en-qaa", "mask-predict-en-qaa", "pbd-nat-en-qaa"],
)
def test_supervised_models_learn(translate, name):
    assert translate(name, "en", "qaa")[0] > 40


@pytest.mark.parametrize(
    ("source", "target"), [("qaa", "qab"), ("qab", "qaa"), ("qac", "en"), ("en", "qac")]
)
def test_unseen_directions_come_out_in_the_language_asked_for(translate, source, target):
    bleu, on_target = translate("pbd-mt", source, target)
    assert on_target > 0.95
    assert bleu > 3  # a random sentence of the right language has under 1


def test_finetuning_beats_the_same_pairs_from_scratch(translate):
    tuned, direct = (
        translate(f"{n}-en-qac", "en", "qac")[0] for n in ("pbd-mt-finetuned", "direct")
    )
    assert tuned > direct + 10


def test_a_frozen_parent_encoder_translates_a_language_that_it_has_no_pairs_of(translate):
    bleu, _ = translate("dual-transfer-frozen-parent-encoder-0-qad-en", "qad", "en")
    assert bleu > 3 * sacrebleu.corpus_bleu(TEXT["en"][::-1], [TEXT["en"]]).score
