"""pbdmt corpus."""

from cli.helpers import pbdmt


def test_a_piped_corpus_is_read():
    text = "Bär;bear\r\n;\r\n".encode("utf-16")
    done = pbdmt("corpus", "/dev/stdin", "--pair", "EN-deu", "--columns", "2,1", stdin=text)
    assert done.stdout.decode() == "bear\tBär\n"
    assert done.stderr.decode().endswith("skipped 1: empty row\nread 1 pairs\n")
