"""Opening a folder with transformers, which is an extra, without running any of the folder."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError, missing_extra
from pbdmt.files.public_files import CONFIG, read_config

_ONLY_DATA = {"trust_remote_code": False, "local_files_only": True}


def transformers() -> Any:
    """Import the library, and silence its progress bars and its reports on loading."""
    try:
        import transformers as library
    except ImportError:
        raise missing_extra("transformers") from None
    library.logging.set_verbosity_error()
    library.logging.disable_progress_bar()
    return library


@contextmanager
def _reading(what: str) -> Iterator[None]:
    """The libraries raise errors of every class for a file that is missing or damaged."""
    try:
        yield
    except pickle.UnpicklingError:
        raise PbdmtError(
            f"its {what} hold more than plain tensors, or are damaged. They were not loaded."
        ) from None
    except MemoryError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise PbdmtError(f"its {what} cannot be read ({cause}).") from None


def load_config(folder: Path) -> Any:
    """Read `config.json`, with the library's defaults for what it leaves out."""
    model_type = read_config(folder)["model_type"]
    library = transformers()
    if model_type not in library.CONFIG_MAPPING:
        raise PbdmtError(
            f"its architecture, {model_type}, is unknown, and pbdmt never runs a model's own code."
        )
    with _reading(CONFIG):
        return library.AutoConfig.from_pretrained(folder, **_ONLY_DATA)


def load_tokenizer(folder: Path) -> Any:
    library = transformers()
    with _reading("tokenizer"):
        return library.AutoTokenizer.from_pretrained(folder, **_ONLY_DATA)


def load_network(folder: Path, auto_class: str) -> Any:
    """Load the weights in fp32. The library would fill any that are missing at random."""
    loader = getattr(transformers(), auto_class)
    with _reading("weights"):
        network, report = loader.from_pretrained(
            folder,
            dtype="float32",
            weights_only=True,
            output_loading_info=True,
            attn_implementation="eager",  # or else a config could name code to fetch for attention
            **_ONLY_DATA,
        )
    # A checkpoint without this bias means one of zeros, which is what the library gives it.
    missing = sorted(set(report["missing_keys"]) - {"final_logits_bias"})
    if missing:
        raise PbdmtError(f"its weights lack {missing[0]}, so it was trained for another task.")
    return network.eval()


def require_masked_lm(folder: Path) -> None:
    config = load_config(folder)
    has_masked_lm = type(config) in transformers().MODEL_FOR_MASKED_LM_MAPPING
    if not has_masked_lm or config.is_encoder_decoder:
        raise PbdmtError(
            f"its architecture, {config.model_type}, is not a masked language model. A teacher "
            "is a model like FacebookAI/xlm-roberta-base."
        )


def load_masked_lm(folder: Path) -> Any:
    require_masked_lm(folder)
    return load_network(folder, "AutoModelForMaskedLM")
