"""A row that joins the models of other rows, and trains nothing."""

from collections.abc import Mapping

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.study.base import Ref
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.translations import Hop
from pbdmt.study.tables import Row


def decodes_left_to_right(model: Ref) -> bool:
    """Whether our own search takes it token by token. A model from outside tells once it loads."""
    spec = model.spec
    if not isinstance(spec, ModelSpec):
        return True
    return spec.toolkit == "pbdmt" and spec.network.decoder_input == "shifted"


def _joined(hops: list[Hop]) -> Hop:
    models = list(dict.fromkeys(model for hop in hops for model in hop.models))
    vocabularies = set()
    for model in models:
        if not decodes_left_to_right(model):
            raise PbdmtError(f"{model} is non-autoregressive or fairseq's, and cannot be joined.")
        if isinstance(model.spec, ModelSpec):
            vocabularies.add(
                tuple(model.spec.vocabularies[side].key for side in ("source", "target"))
            )
    if len(vocabularies) > 1:
        raise PbdmtError(f"{', '.join(models)} cannot be joined, since their vocabularies differ.")
    return hops[0].with_changes(joined=tuple(models[1:]))


def with_members(row: Row, earlier: Mapping[str, Row]) -> Row:
    """Give an ensemble its chains. Each joins the rows that have it."""
    hops: dict[str, list[Hop]] = {}
    with at("ensemble"):
        for system in row.ensemble:
            if system not in earlier:
                raise unknown("row", system, earlier)
            for key, chain in earlier[system].chains.items():
                if len(chain) != 1:
                    raise PbdmtError(f"{system} has no single model to join.")
                hops.setdefault(key, []).append(chain[0])
        return row.with_changes(chains={key: (_joined(each),) for key, each in hops.items()})
