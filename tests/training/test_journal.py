"""The lines of progress."""

from pbdmt.training.journal import Speed


def test_the_log_shows_mfu_where_the_peak_is_known():
    assert Speed(1e9, 4e14).describe(1e5) == "100000 tokens/s, MFU 25%"
    assert Speed(1e6, None).describe(1e4) == "10000 tokens/s, 10 GFLOP/s"
