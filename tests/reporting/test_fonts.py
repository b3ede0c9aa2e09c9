"""Drawing text in any script."""

from pbdmt.reporting.fonts import fonts_for, runs_right_to_left


def test_fonts_and_direction_follow_the_script(caplog):
    assert fonts_for("Žluťoučký кот") == ("DejaVu Sans",)
    assert len(fonts_for("𝒜")) > 1  # not in DejaVu Sans, but in fonts that come with matplotlib
    fonts_for("\U000f0000")
    assert "no installed font has" in caplog.text
    assert [runs_right_to_left(text) for text in ("3 كلب", "3 dogs", "3")] == [True, False, False]
