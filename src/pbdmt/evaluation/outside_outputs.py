"""The job that takes an outside system's output into the store."""

from pathlib import Path

from pbdmt.corpus.text import aligned, read_lines, text_file, write_lines
from pbdmt.errors import PbdmtError
from pbdmt.evaluation.system_files import lines_to_score
from pbdmt.files.checksums import sha256
from pbdmt.files.locations import Inputs
from pbdmt.study.specs.translations import OutsideTranslationSpec


def import_translation(spec: OutsideTranslationSpec, inputs: Inputs, out: Path) -> None:
    """Copy the file as plain UTF-8, if it has a line for each line of the test set."""
    path = Path(spec.file.location)
    if sha256(path) != spec.file.sha256:
        raise PbdmtError(f"{path} changed after the run was planned. Run the same command again.")
    lines = lines_to_score(path)
    reference = list(read_lines(text_file(inputs[spec.test_set], spec.language)))
    sides = [(path, iter(lines)), (f"the test set {spec.test_set}", iter(reference))]
    translations = [translation for translation, _ in aligned(sides)]
    blank_last_lines = [""] * (len(reference) - len(translations))
    write_lines(out / spec.file_name, translations + blank_last_lines)
