"""Stored models that are damaged or too new."""

import json
import shutil
from pathlib import Path

import pytest
import tiny
import torch
from safetensors.torch import load_file, save_file

from pbdmt import PbdmtError, Translator
from pbdmt.files.versioned import read_json, write_json


@pytest.fixture
def model(built):
    return shutil.copytree(built.store[tiny.TRANSFORMER], Path("model"))


def spoil(model, value):
    weights = load_file(model / "model.safetensors")
    weights["embeddings.shared"][:50] = value
    save_file(weights, model / "model.safetensors")


def without(model, key):
    config = read_json(model / "config.json")
    write_json(model / "config.json", {k: v for k, v in config.items() if k != key})


def test_changed_weights_are_refused(model):
    spoil(model, 0)
    with pytest.raises(PbdmtError, match=r"model\.safetensors is damaged .*checksum"):
        Translator.load(model)


def test_a_model_without_a_checksum_must_at_least_be_finite(model):
    without(model, "sha256")
    spoil(model, torch.nan)
    with pytest.raises(PbdmtError, match="not finite"):
        Translator.load(model)


@pytest.mark.parametrize("key", ["vocabularies", "decodes_by", "network"])
def test_a_config_that_lacks_a_key_is_one_message(model, key):
    without(model, key)
    with pytest.raises(PbdmtError, match=r"config\.json"):
        Translator.load(model)


def test_a_damaged_or_newer_model_is_explained(model):
    (model / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(PbdmtError, match=r"model.safetensors is damaged"):
        Translator.load(model)
    (model / "config.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(PbdmtError, match=r"format version 99.*Upgrade"):
        Translator.load(model)
