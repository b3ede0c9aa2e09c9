"""A made-up test set, and outputs for it of any quality."""

import random

import tiny

from pbdmt.evaluation.published import Published

PUBLISHED = Published(tiny.ROOT / "config" / "published.csv")
REFERENCE = [" ".join(random.Random(n).choices("abcdefghijkl", k=12)) for n in range(300)]


def noisy(share, seed=0):
    """The reference, with this share of its words wrong."""
    generator = random.Random(f"{share} {seed}")
    return [
        " ".join("x" if generator.random() < share else w for w in line.split())
        for line in REFERENCE
    ]
