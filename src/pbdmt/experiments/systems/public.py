"""From a public model's name in a study to the spec that brings its files into the store."""

from pathlib import Path

from pbdmt.corpus.fetch.hub import PublicFiles
from pbdmt.experiments.data.files import local_file
from pbdmt.experiments.named_specs import Specs
from pbdmt.study.base import Ref
from pbdmt.study.keys import fingerprint
from pbdmt.study.settings.public_names import locate, short_name
from pbdmt.study.specs.base import Spec
from pbdmt.study.specs.public_models import HubDownloadSpec, PublicFolderSpec
from pbdmt.study.tables import plain_slug

TRIMMED_TO_OWN_SIZE = 2
"""A trimmed vocabulary has about so many times the entries of one that is learnt from the text."""


def public_files(specs: Specs, written: str) -> Ref:
    """Add the download of a model on the hub, or the copy of one in a folder."""
    place = locate(written, specs.folder)
    spec: Spec
    if isinstance(place, Path):
        names = PublicFiles.open(place).names
        files = {name: local_file(specs, place.absolute() / name) for name in names}
        spec = PublicFolderSpec(files=files)
    else:
        spec = HubDownloadSpec(name=place.name, revision=place.revision)
    name = f"{plain_slug(short_name(written)).strip('-')}.files"
    return specs.add(name, spec, f"{fingerprint(written)[:4]}-{name}")
