"""A table of our own: which method gives the best model for this corpus?

Transformer              the pairs, and nothing else
R-Drop                   two passes with different dropout must agree
PBD-MT                   taught by a masked LM of the pairs, and of any monolingual text
Both directions          one model learns the pairs both ways
Back-translation         that model translates target text into further pairs
Multilingual parent      a model of all pairs, finetuned on this one
Dual transfer            BERTs and a parent of another pair, with this pair's embeddings put in
Pivoting                 the model of all pairs translates through a third language
Parent, Finetuned        a stored or public model, as it is and finetuned
PBD-MT, public teacher   taught by a public masked LM
Combined                 the best start, with the additions that beat the Transformer
Ensemble                 the models that have the Transformer's vocabulary, decoding together

A direction has the rows that its data allows.
"""

from collections import defaultdict
from typing import Any

from pydantic import Field

from pbdmt.errors import at
from pbdmt.experiments.data.corpora import columns_of
from pbdmt.experiments.data.training_text import overlap_count
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.adapted import PARENT
from pbdmt.experiments.systems.bilingual import TRANSFORMER
from pbdmt.experiments.systems.methods import COMBINED, ENSEMBLE, JOINED, PIVOTING, Methods
from pbdmt.study.base import Direction
from pbdmt.study.model_settings import Decoding
from pbdmt.study.settings.methods import MethodsTask
from pbdmt.study.specs.translations import Hop
from pbdmt.study.table_settings import TableSettings, corpora_evaluated_in
from pbdmt.study.tables import Claim, Row, Table


class MethodsTable(TableSettings):
    """Every method that the data allows, and the best model among them."""

    directions: dict[Direction, MethodsTask] = Field(min_length=1)
    """Each direction gets models of its own. Its best is `models/best`, or with several
    directions `models/best-<direction>`."""
    searches: tuple[dict[str, Any], ...] = ()
    """Changes to `decoding`, such as `{mbr: 32}`, that each model tries on the development set. It
    takes the best, if that gains 0.2 BLEU, or chrF under 5 BLEU."""

    @property
    def evaluated_on(self) -> tuple[str, ...]:
        return corpora_evaluated_in(self.directions.values())


def build(specs: Specs, settings: MethodsTable, name: str) -> Table:
    left_out = {system for system, row in settings.rows.items() if row is None}
    chains: dict[str, dict[str, tuple[Hop, ...]]] = defaultdict(dict)  # by system and direction
    texts = []
    dev_sets = {}
    for direction, task in settings.directions.items():
        with at(f"directions.{direction}"):
            methods = Methods(specs, task, direction, name)
            methods.add_combined([system for system in methods.chains if system not in left_out])
        for system, chain in methods.chains.items():
            chains[system][direction] = chain
        texts += methods.training_texts
        assert methods.data.dev.text
        dev_sets[direction] = methods.data.dev.text
    # Combined comes last. A study may leave it out even where there is nothing to combine.
    if COMBINED in chains or COMBINED in left_out:
        chains[COMBINED] = chains.pop(COMBINED, {})

    rows = [Row(system=system, chains=chains[system]) for system in chains]
    members = tuple(
        system
        for system in JOINED
        if system in chains and system not in {*left_out, *settings.quoted}
    )
    if len(members) > 1 or ENSEMBLE in left_out:
        rows.append(Row(system=ENSEMBLE, chains={}, ensemble=members))
    with at("searches"):
        for changes in settings.searches:
            Decoding().with_changes(changes)

    test_sets = {direction: task.test for direction, task in settings.directions.items()}
    columns = columns_of(specs, test_sets)
    return Table(
        name=name,
        title="Methods for this corpus",
        caption="The best model is chosen on the development set.",
        remarks={
            "The parent's own training is in no row's compute. If it does not remember its text, "
            "that may overlap the test sets.": (PARENT,),
            "Pivoting translates twice, so it cannot be the best model.": (PIVOTING,),
            "Combined takes what its list of trials marks as chosen.": (COMBINED,),
        },
        columns=columns,
        overlap=overlap_count(specs, name, texts, {str(text): text for text in columns.values()}),
        rows=tuple(rows),
        claims=tuple(
            Claim(text=f"{row.system} beats the Transformer", better=row.system, worse=TRANSFORMER)
            for row in rows
            if row.system != TRANSFORMER
        ),
        chooses_on=dev_sets,
        searches=settings.searches,
    )


TABLE = TableDeclaration(
    summary="Every method that your data allows, and the best model among them.",
    settings=MethodsTable,
    build=build,
    place=210,
)
