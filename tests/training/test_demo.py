"""On the demo corpus, with the demo's schedules, each kind of model learns."""

import contextlib
import math
from statistics import fmean

import pytest
import sacrebleu
import tiny

from pbdmt import Translator
from pbdmt.corpus.demo.generate import generate
from pbdmt.evaluation.off_target import Identifier
from pbdmt.files.versioned import read_json
from pbdmt.study.settings.corpora import Generated
from pbdmt.workflow.project import Project

pytestmark = pytest.mark.slow
TEXT = {
    code: list(generate(Generated(lines=200, seed=3), code))
    for code in ("en", "qaa", "qab", "qac", "qae")
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learning")
    project = Project.load({"study": "demo", "seeds": [1, 2, 3]})

    def trained(name):
        with contextlib.chdir(folder):
            return tiny.build(project, name)[name]

    return trained


@pytest.fixture(scope="module")
def translate(trained):
    def translate(name, source, target):
        output = Translator.load(trained(name)).translate(
            TEXT[source], source=source, target=target
        )
        on_target = list(map(Identifier(TEXT), output)).count(target) / len(output)
        return sacrebleu.corpus_bleu(output, [TEXT[target]]).score, on_target

    return translate


OTHERS = "multi-distillation", "cbbgca-en-qaa", "mask-predict-en-qaa", "pbd-nat-en-qaa"


@pytest.mark.parametrize(
    "name", ["pbd-mt", *(pytest.param(name, marks=pytest.mark.long) for name in OTHERS)]
)
def test_supervised_models_learn(translate, name):
    assert translate(name, "en", "qaa")[0] > 40


@pytest.mark.parametrize(("source", "target"), [("qaa", "qab"), ("qab", "qaa")])
def test_zero_shot_output_is_in_the_language_asked_for(translate, source, target):
    bleu, on_target = translate("pbd-mt", source, target)
    assert on_target > 0.9
    assert bleu > 3  # a random sentence of the right language has under 1


@pytest.mark.parametrize(("source", "target"), [("qac", "en"), ("en", "qac")])
def test_a_language_without_pairs_is_learnt_from_its_text_and_dictionary(translate, source, target):
    bleu, on_target = translate("pbd-mt", source, target)
    assert on_target > 0.9
    assert bleu > 3


@pytest.mark.long
def test_pbd_mt_keeps_up_with_mrasp2_on_the_unsupervised_pair(translate):
    """A teacher that was shown (switched X, X) pairs cost it 12 BLEU here."""
    bleu = {
        system: fmean(
            translate(system + seed, *pair)[0]
            for seed in ("", ".seed2", ".seed3")
            for pair in (("qac", "en"), ("en", "qac"))
        )
        for system in ("mrasp2", "pbd-mt")
    }
    assert bleu["pbd-mt"] > 0.8 * bleu["mrasp2"], bleu


@pytest.mark.long
def test_finetuning_beats_the_same_pairs_from_scratch(translate):
    tuned, direct = (
        translate(f"{n}-en-qac", "en", "qac")[0] for n in ("pbd-mt-finetuned", "direct")
    )
    assert tuned > direct + 10


@pytest.mark.long
@pytest.mark.parametrize("name", ["xlm", "mass", "csp", "mbart", "cemat"])
def test_each_pretraining_loss_falls(trained, name):
    first, last = read_json(trained(name) / "metrics.json")["validations"]
    assert last["loss"] < first["loss"] < math.log(600) - 1  # the vocabulary's size


@pytest.mark.long
@pytest.mark.parametrize(
    "name",
    [
        *(f"{m}-finetuned" for m in ("xlm", "mass", "csp", "mbart", "adapters", "cemat")),
        "cemat-right-to-left",
    ],
)
def test_each_pretrained_model_learns_a_pair(translate, name):
    chance = sacrebleu.corpus_bleu(TEXT["qac"][::-1], [TEXT["qac"]]).score
    assert translate(f"{name}-en-qac", "en", "qac")[0] > 3 * chance


def test_a_frozen_parent_encoder_translates_a_language_that_it_has_no_pairs_of(translate):
    bleu, _ = translate("dual-transfer-frozen-parent-encoder-0-qae-en", "qae", "en")
    assert bleu > 3 * sacrebleu.corpus_bleu(TEXT["en"][::-1], [TEXT["en"]]).score
