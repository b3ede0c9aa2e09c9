"""The talk's table of dual transfer to a new domain, which takes the place of a new language.

no transfer (child vocabulary)      the new domain's pairs alone
BERT2BERT (child vocabulary)        its monolingual text too, through a BERT for each stack
finetuning (parent vocabulary)      the usual way: the general model trains on with those pairs
dual transfer (parent vocabulary)   the general embeddings are adapted on the domain's text
dual transfer (child vocabulary)    the domain has subwords and embeddings of its own
"""

from pbdmt.errors import PbdmtError
from pbdmt.experiments.data.corpora import columns_of
from pbdmt.experiments.data.transfer import SOURCE, TARGET, MonolingualText, Side
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.transfer import (
    BERT2BERT,
    DUAL,
    NO_TRANSFER,
    BertPair,
    TransferSystems,
)
from pbdmt.study.base import Direction, Language, Names, sides
from pbdmt.study.specs.models import ModelSpec, Transfer
from pbdmt.study.table_settings import BilingualTable
from pbdmt.study.tables import Claim, Table

FROM_SCRATCH = f"{NO_TRANSFER} (child vocabulary)"
FROM_BERTS = f"{BERT2BERT} (child vocabulary)"
FINETUNING = "finetuning (parent vocabulary)"
DUAL_PARENT_VOCABULARY = f"{DUAL} (parent vocabulary)"
DUAL_CHILD_VOCABULARY = f"{DUAL} (child vocabulary)"


class DomainTable(BilingualTable):
    """Transfer from a parent's domain to another, in the same direction."""

    direction: Direction
    """A pair under `transfer.parents`, either way round."""
    monolingual: dict[Language, Names]
    """Text of the new domain, in both languages."""


def _domain_texts(systems: TransferSystems, settings: DomainTable) -> list[MonolingualText]:
    """Return the new domain's monolingual text, for the source and for the target."""
    languages = sides(settings.direction)
    missing = set(languages) - set(settings.monolingual)
    if missing:
        raise PbdmtError(f"monolingual needs the new domain's text in {min(missing)}.")
    return [
        systems.data.monolingual_from(
            settings.monolingual[language], settings.dev, language, label=f"domain-{language}"
        )
        for language in languages
    ]


def build(specs: Specs, settings: DomainTable, name: str) -> Table:
    systems = TransferSystems(specs, name)
    parent = systems.data.parent(settings.direction)
    child = systems.data.parallel(settings.direction, settings)
    columns = columns_of(specs, {settings.direction: settings.test})
    domain_texts = _domain_texts(systems, settings)
    general_berts = [systems.bert(systems.data.monolingual(parent, side)) for side in Side]
    general_model, general_vocabularies = systems.plain_parent(parent)

    def dual_transfer(*, same_vocabulary: bool) -> ModelSpec:
        berts = {}
        for side in Side:
            general = general_berts[side]
            domain = systems.child_bert(
                domain_texts[side], general, same_vocabulary=same_vocabulary
            )
            berts[side] = BertPair(parent=general, child=domain)
        return systems.dual_transfer_from(berts, parent, child)

    models = {
        FROM_SCRATCH: systems.no_transfer(child),
        FROM_BERTS: systems.bert_to_bert(
            child, systems.bert(domain_texts[SOURCE]), systems.bert(domain_texts[TARGET])
        ),
        FINETUNING: systems.translator(
            "child", child, general_vocabularies, Transfer(model=general_model)
        ),
        DUAL_PARENT_VOCABULARY: dual_transfer(same_vocabulary=True),
        DUAL_CHILD_VOCABULARY: dual_transfer(same_vocabulary=False),
    }
    return Table(
        name=name,
        title="Dual transfer to a new domain",
        caption="The parent has the same languages, in another domain.",
        columns=columns,
        overlap=systems.data.overlap([parent, child], columns),
        rows=systems.rows(child.direction, models),
        claims=tuple(
            Claim(
                text=f"In a new domain, {dual} beats {rival}",
                better=dual,
                worse=rival,
                source="published",
            )
            for dual in (DUAL_PARENT_VOCABULARY, DUAL_CHILD_VOCABULARY)
            for rival in (FROM_BERTS, FINETUNING)
        ),
    )


TABLE = TableDeclaration(
    summary="From the talk: dual transfer from one domain to another.",
    settings=DomainTable,
    build=build,
    place=120,
)
