"""Against real fairseq. `make test-slow` installs it."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest
import tiny
import torch
from decoding.helpers import decoder_of, nbest
from typer.testing import CliRunner

from pbdmt import Translator
from pbdmt.cli.main import app
from pbdmt.corpus.sources.fairseq_data import read_binarised, read_dictionary, write_dictionary
from pbdmt.corpus.subwords.segmenters import Spaces
from pbdmt.corpus.subwords.vocabulary import PAD, SPECIALS, Vocabulary
from pbdmt.corpus.text import read_lines
from pbdmt.decoding.beam import forced_scores
from pbdmt.interop.fairseq.tools import Fairseq, generate
from pbdmt.networks.packing import Packed
from pbdmt.networks.stored import Model, ModelConfig
from pbdmt.study.model_settings import Decoding

ENVIRONMENT = Path(os.environ.get("PBDMT_FAIRSEQ_ENV", "unset")).absolute()
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif("PBDMT_FAIRSEQ_ENV" not in os.environ, reason="needs PBDMT_FAIRSEQ_ENV"),
]

PRE = "--encoder-normalize-before --decoder-normalize-before"
LEARNED = "--encoder-learned-pos --decoder-learned-pos"
SIZES = """--arch transformer --encoder-layers 3 --decoder-layers 2 --encoder-embed-dim 16
    --encoder-ffn-embed-dim 24 --encoder-attention-heads 2 --decoder-attention-heads 2"""
# Our settings, fairseq's, and the target dictionary's size. The source's is 30.
CASES = {
    "pre-sinusoidal": ({}, f"{PRE} --share-all-embeddings", 30),
    "post-sinusoidal": ({"norm": "post", "tie_output": False}, "", 700),
    "pre-learned": (
        {
            "positions": "learned",
            "embedding_norm": True,
            "scale_embedding": False,
            "share_embeddings": False,
        },
        f"{PRE} {LEARNED} --layernorm-embedding --no-scale-embedding "
        "--share-decoder-input-output-embed",
        30,
    ),
    "post-learned": (
        {"norm": "post", "positions": "learned", "activation": "gelu"},
        f"{LEARNED} --activation-fn gelu --share-all-embeddings",
        30,
    ),
}
REQUEST = {
    "sources": tiny.sentences([5, 2, 9, 7, 3, 12, 4, 6] * 2),
    "targets": tiny.sentences([3, 8, 1, 7, 4, 10, 2, 5] * 2, seed=1),
    "searches": [(1, 1.0), (5, 1.0), (4, 0.6), (3, 0.0)],
    "limit": 12,
}


def pbdmt(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def tokens(size):
    return [*SPECIALS, *(f"w{n}" for n in range(4, size))]


@pytest.fixture(scope="module")
def exchanged(tmp_path_factory):
    """Each case, made by us and exported, and made by fairseq and imported."""
    root = tmp_path_factory.mktemp("oracle")
    torch.manual_seed(0)
    for name, (settings, arguments, size) in CASES.items():
        config = ModelConfig(
            network=tiny.network(**settings),
            languages=("de", "en"),
            directions=("en-de",),
            decodes_by="beam",
        )
        for role in ("export", "partner"):
            model = Model.new(
                config, Vocabulary(tokens(30), Spaces()), Vocabulary(tokens(size), Spaces())
            )
            for weight in model.network.parameters():
                weight.data += 0.1 * torch.randn_like(weight)
            model.network.embedding("output").data[2] *= 2
            (ours := root / f"{name}.{role}.model").mkdir()
            model.save(ours)
            pbdmt("export", ours, root / f"{name}.{role}", "--format", "fairseq")
        request = {**REQUEST, "partner": str(root / f"{name}.partner/model.pt")}
        (root / f"{name}.export/request.json").write_text(json.dumps({**request, "arguments": []}))
        (theirs := root / f"{name}.import").mkdir()
        write_dictionary(theirs / "dict.en.txt", tokens(30))
        write_dictionary(theirs / "dict.de.txt", tokens(size))
        (theirs / "request.json").write_text(
            json.dumps({**request, "arguments": f"{SIZES} {arguments}".split()})
        )
    command = [
        ENVIRONMENT / "bin/python",
        Path(__file__).with_name("fairseq_oracle.py"),
        *root.glob("*port"),
    ]
    subprocess.run(command, check=True, env=tiny.environment(TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD="1"))
    for folder in root.glob("*.import"):
        dictionaries = (
            "--dictionary",
            folder / "dict.en.txt",
            "--target-dictionary",
            folder / "dict.de.txt",
        )
        pbdmt(
            "import",
            folder / "model.pt",
            f"{folder}.model",
            "--from",
            "en",
            "--to",
            "de",
            *dictionaries,
        )
    return root


@pytest.mark.parametrize("way", ["export", "import"])
@pytest.mark.parametrize("case", CASES)
@torch.no_grad()
def test_logits_and_beam_search_agree(exchanged, case, way):
    network = Model.load(exchanged / f"{case}.{way}.model").network
    assert network.network == network.network.with_changes(CASES[case][0])
    answer, source = (
        torch.load(exchanged / f"{case}.{way}/answer.pt"),
        Packed.of(REQUEST["sources"]),
    )
    states = network.decode(Packed.of(REQUEST["targets"]), network.encode(source)).output
    torch.testing.assert_close(
        states @ network.embedding("output").T, answer["logits"], atol=1e-4, rtol=0
    )
    limits = [REQUEST["limit"]] * len(REQUEST["sources"])
    ensemble = [network, Model.load(exchanged / f"{case}.partner.model").network]
    for name, networks in {"alone": [network], "ensemble": ensemble}.items():
        for (beam, penalty), lists in zip(
            REQUEST["searches"], answer["outputs"][name], strict=True
        ):
            settings = Decoding(beam=beam, length_penalty=penalty)
            found = nbest(networks, REQUEST["sources"], limits, settings, [PAD])
            for ours, theirs in zip(found, lists, strict=True):
                assert ours == [(ids, pytest.approx(score, abs=1e-4)) for ids, score in theirs]
    scores = forced_scores(decoder_of(ensemble, REQUEST["sources"]), REQUEST["targets"])
    assert scores == pytest.approx(answer["scores"], abs=1e-4)


def test_fairseq_generate_translates_our_trained_model_as_we_do(demo):
    pbdmt("export", demo.model, "exported", "--format", "fairseq")
    theirs, _ = generate(
        Fairseq(ENVIRONMENT),
        Model.load(demo.model),
        Path("exported/model.pt"),
        demo.source,
        Decoding(),
        Path(),
        max_tokens=500,
    )
    assert theirs == Translator.load(demo.model, exact=True).translate(demo.source)


@pytest.mark.parametrize(("segmented", "words"), [("▁a ▁re d ▁car", 3), ("a re@@ d car", 70_000)])
def test_a_binarised_corpus_is_a_corpus(segmented, words):
    """Over 65,500 words, fairseq stores wider ids."""
    mark = "▁" * segmented.startswith("▁")
    lines = [segmented, "", " ".join(f"{mark}w{n}" for n in range(words))]
    for code in ("en", "qaa"):
        Path(f"text.{code}").write_text("\n".join(lines) + "\n")
    Fairseq(ENVIRONMENT).run(
        "preprocess", source_lang="en", target_lang="qaa", trainpref="text", destdir="bin"
    )
    known = read_dictionary(Path("bin/dict.en.txt"))
    assert [[known[i] for i in ids] for ids in read_binarised(Path("bin/train.en-qaa.en.bin"))] == [
        [*line.split(), "</s>"] for line in lines
    ]
    files = {
        code: {"path": f"bin/train.en-qaa.{code}.bin", "dictionary": f"bin/dict.{code}.txt"}
        for code in ("en", "qaa")
    }
    store = tiny.build(
        tiny.project(corpora={"train": {"generated": None, "files": files}}), "train.en-qaa"
    )
    assert list(read_lines(store["train.en-qaa"] / "qaa.txt")) == [
        "a red car",
        "",
        lines[2].replace("▁", ""),
    ]


def test_the_fairseq_row_runs_in_the_dag():
    table = {**tiny.STUDY["tables"]["ablation"], "rows": {"Transformer (Adam)": None}}
    tiny.write_study(
        Path.cwd(),
        tables={"ablation": None, "fairseq_check": table},
        translator={"training": {"steps": 60}},
    )
    assert "Add --sdm conda" in tiny.snakemake(fails=True)
    # As under --sdm conda, fairseq is found on the path. Its bin comes last, to keep our Python.
    tiny.snakemake("train", env={"PATH": f"{os.environ['PATH']}:{ENVIRONMENT / 'bin'}"})
    assert "fairseq_train_model" not in tiny.snakemake(config=[f"fairseq_env={ENVIRONMENT}"])
    scores = csv.DictReader(Path("results/tiny/scores.csv").read_text().splitlines())
    assert {row["system"] for row in scores} == {"Transformer (fairseq)"}
    source = list(read_lines(next(Path("results/tiny/store").glob("test.*/en.txt"))))
    theirs = read_lines(
        Path("results/tiny/translations/fairseq_check/transformer-fairseq-/test.en-qaa.seed1.txt")
    )
    imported = Translator.load("results/tiny/models/transformer-fairseq-en-qaa", exact=True)
    assert imported.translate(source, beam=2) == list(theirs)
