"""What users give `Translator` besides single clean sentences."""

import pytest
import tiny

from pbdmt import PbdmtError, Translator
from pbdmt.corpus.writing_systems import join_sentences
from pbdmt.study.model_settings import Decoding


@pytest.fixture
def translator(built):
    return Translator.load(built.store[tiny.TRANSFORMER])


def test_a_lines_sentences_are_translated_one_by_one_but_a_test_sets_are_not(translator):
    first, second = "The farmer sees a horse.", "The child paints a wagon."
    one, two, both = translator.translate([first, second, f"{first}  {second}"])
    assert both == f"{one} {two}"
    whole = translator.translate_segments([f"{first} {second}"], "en", "qaa", Decoding())
    assert whole == translator.translate([f"{first} {second}"], split=False) != [both]
    assert join_sentences(["好。", "走！", "OK.", "Go."]) == "好。走！OK. Go."


def test_what_has_nothing_to_translate_is_copied(translator):
    lines = ["42", "3.14", "* * *", "🐝", "https://example.org/x?y=1", "a@example.org", "Привет"]
    assert translator.translate(lines) == lines


def test_characters_that_the_model_lacks_are_carried_over_or_counted(translator, caplog):
    plain, *marked = translator.translate(
        ["The farmer sees a horse.", "The farmer sees a horse. 🐴", "• The farmer sees a horse.🐴"]
    )
    assert marked == [f"{plain} 🐴", f"• {plain}🐴"]
    assert not caplog.text
    translator.translate(["The farmer 🐴 sees Ωa 🐴 horse."])
    assert "lacks 3 of the characters" in caplog.text


def test_a_language_may_be_written_in_any_way(translator):
    assert translator.translate(["A dog."], source="en-GB") == translator.translate(["A dog."])


@pytest.mark.parametrize("code", ["xx", "qab", "en", ""])
def test_an_unknown_language_lists_the_known(built, code):
    with pytest.raises(PbdmtError, match=r"unknown target language .* Valid: qaa"):
        Translator.load(built.store[tiny.TRANSFORMER]).translate(["x"], target=code)


def test_misuse_is_explained(built):
    translator = Translator.load(built.store[tiny.TRANSFORMER])
    with pytest.raises(PbdmtError, match="list of lines"):
        translator.translate("one string")
    with pytest.raises(PbdmtError, match="beam: Input should be greater than or equal to 1"):
        translator.translate(["x"], beam=0)
    with pytest.raises(PbdmtError, match="is a language model"):
        Translator.load(built.store[tiny.LM])
    with pytest.raises(PbdmtError, match="nowhere is not a model"):
        Translator.load("nowhere")


def test_a_folder_of_transformers_is_told_how_to_be_imported(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "marian"}')
    with pytest.raises(PbdmtError, match="`pbdmt import hf:"):
        Translator.load(tmp_path)
