"""The segmenters of public models. Their cutting is tested with the models, in tests/interop."""

from pbdmt.interop.transformers.public_vocabulary import masked_lm_vocabulary


def test_wordpiece_is_joined_with_the_usual_spaces(public):
    segmenter = masked_lm_vocabulary(public("bert")).segmenter
    pieces = ["Ein", "T", "-", "Shi", "##rt", "(", "rot", ")", ",", "bitte", "."]
    assert segmenter.join(pieces, "de") == "Ein T-Shirt (rot), bitte."
