"""From a public model's name in a study to the spec that brings its files into the store."""

from pathlib import Path

from pbdmt.errors import at
from pbdmt.experiments.data.files import local_file
from pbdmt.experiments.named_specs import Specs
from pbdmt.files.public_files import small_files, weight_files
from pbdmt.study.base import Ref
from pbdmt.study.public_names import locate, short_name
from pbdmt.study.specs.base import Spec
from pbdmt.study.specs.public_models import HubDownloadSpec, PublicFolderSpec
from pbdmt.study.tables import plain_slug


def _folder_spec(specs: Specs, folder: Path) -> PublicFolderSpec:
    present = [path.name for path in folder.iterdir()]
    with at(folder):
        names = small_files(present) + weight_files(present)
    files = {name: local_file(specs, folder.absolute() / name) for name in names}
    return PublicFolderSpec(files=files)


def public_files(specs: Specs, written: str) -> Ref:
    """Add the download of a model on the hub, or the copy of one in a folder."""
    place = locate(written, specs.folder)
    spec: Spec
    if isinstance(place, Path):
        spec = _folder_spec(specs, place)
    else:
        spec = HubDownloadSpec(name=place.name, revision=place.revision)
    return specs.add(f"{plain_slug(short_name(written)).strip('-')}.files", spec)
