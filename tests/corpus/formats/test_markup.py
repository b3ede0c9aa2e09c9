"""Formatting codes within segments."""

import pytest
from corpus.helpers import pairs, tmx


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ('Turn the <g id="1">red <mrk>knob</mrk></g> left.', "Turn the red knob left."),
        ("Shut the door<ph>&lt;br/&gt;</ph>Sit down", "Shut the door Sit down"),
        ("One.<ept>&lt;/p&gt;</ept><bpt>&lt;p&gt;</bpt>Two.", "One. Two."),
        ("un<bpt>&lt;b&gt;</bpt>done<ept>&lt;/b&gt;</ept> <x/> now<x/>.", "undone now."),
        ("up&#xB;down&#11;left\x0cright", "up down left right"),
    ],
)
def test_inline_markup_keeps_its_words_apart_and_whole(segment, text):
    assert pairs(tmx([("X", "a")]).replace(">X<", f">{segment}<")) == [(text, "a")]
