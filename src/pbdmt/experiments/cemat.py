"""The talk's tables of CeMAT: its ablation, with back-translation, and non-autoregressive."""

from functools import partial

from pbdmt.errors import PbdmtError, at
from pbdmt.experiments.data import Specs
from pbdmt.experiments.finetune import DIRECT, children, finetuning_table, named, starts_of
from pbdmt.experiments.multilingual import MRASP, changed, having
from pbdmt.experiments.nat import mask_predict, teacher_and_student
from pbdmt.experiments.pretrained import CEMAT, MBART, XLM, Pretrained
from pbdmt.study.base import Ref, reverse, sides, slug
from pbdmt.study.specs import Hop
from pbdmt.study.table_settings import CematBtTable, CematNatTable, FinetuneTable
from pbdmt.study.tables import Claim, Column, Table, row_by_columns

WHOLE, AUTOREGRESSIVE = "Bi- & Monolingual", "Autoregressive"
ABLATIONS: dict[str, dict[str, bool]] = {
    "Bilingual": {"sentences": False},
    "Monolingual": {"pairs": False},
    WHOLE: {},
    "w/o ACM": {"aligned": False},
    "w/o DM": {"dynamic": False},
    "w/o encoder loss": {"encoder_loss": False},
    "w/o encoder mask": {"encoder_mask": False},
}


def cemat_ablation(specs: Specs, settings: FinetuneTable) -> Table:
    systems = Pretrained(specs)
    starts = {
        system: partial(
            systems.child_of, "cemat" + f"-{slug(system)}" * bool(off), systems.cemat(**off)
        )
        for system, off in ABLATIONS.items()
    }
    return finetuning_table(
        systems,
        settings,
        "cemat_ablation",
        starts,
        title="What each part of CeMAT adds",
        caption=(
            f"{WHOLE} is CeMAT. ACM is aligned code-switching and masking; without dynamic "
            f"masking, DM, every rate is {systems.settings.pretraining.cemat.fixed:g}."
        ),
        claims=tuple(
            Claim(
                text=f"CeMAT beats its ablation: {other}",
                better=WHOLE,
                worse=other,
                source="published",
            )
            for other in (DIRECT, *ABLATIONS)
            if other != WHOLE
        ),
    )


def cemat_bt(specs: Specs, settings: CematBtTable) -> Table:
    systems, texts, columns = Pretrained(specs), [], dict[Column, Ref]()
    starts, data = starts_of(systems, MBART, MRASP, XLM, CEMAT), systems.data
    rows: dict[str, dict[Column, Ref]] = {}
    if strange := set(settings.back_translated) - set(settings.directions):
        raise PbdmtError(f"back_translated has {min(strange)}, which is not under directions.")
    for direction, splits in settings.directions.items():
        text, plain = systems.child(direction, splits)
        tests, models = (
            data.columns({direction: splits.test}),
            children(systems, settings, starts, plain),
        )
        variants = [(direction, tests, models)]
        if corpora := settings.back_translated.get(direction):
            # One model translates for every row, so that they share their data.
            back = reverse(direction)
            (direct,) = children(systems, settings, {}, systems.child(back, splits)[1]).values()
            hop = Hop(model=named(specs, "cemat_bt", DIRECT, back, direct), direction=back)
            data.check_raw(corpora)
            sentences = specs.clean(corpora, sides(back)[:1])
            pairs = specs.translated(
                f"cemat-bt-{direction}", hop, sentences, settings.shards, settings.amount
            )
            more = (*plain.data, data.dataset(pairs, sides(direction)))
            variants.append(
                (
                    f"bt-{direction}",
                    {
                        Column(f"{c.test_set} + BT", direction): corpus
                        for c, corpus in tests.items()
                    },
                    {
                        s: changed(having(m, data=more), settings.longer, "longer")
                        for s, m in models.items()
                    },
                )
            )
            texts.append(sentences)
        for label, own, trained in variants:
            columns |= own
            for system, model in trained.items():
                rows.setdefault(system, {}).update(
                    dict.fromkeys(own, named(specs, "cemat_bt", system, label, model))
                )
        texts.append(text)
    with_bt = tuple(column for column in columns if column.test_set.endswith(" + BT"))
    return Table(
        name="cemat_bt",
        title="CeMAT with back-translation",
        caption="Every row has the same back-translations, which Direct made.",
        columns=columns,
        overlap=data.overlap("cemat_bt", columns, texts),
        rows=tuple(row_by_columns(system, models) for system, models in rows.items()),
        claims=tuple(
            Claim(
                text=f"With back-translation, CeMAT beats {other}",
                better=CEMAT,
                worse=other,
                columns=with_bt,
                source="published",
            )
            for other in rows
            if other != CEMAT
        ),
    )


def cemat_nat(specs: Specs, settings: CematNatTable) -> Table:
    systems, texts, columns = Pretrained(specs), [], dict[Column, Ref]()
    rows: dict[str, dict[Column, Ref]] = {}
    for name, task in settings.tasks.items():
        with at(f"tasks.{name}"):
            own = systems.data.columns({task.direction: task.test})
            if not own.keys().isdisjoint(columns):
                raise PbdmtError("another task has this direction and test set.")
            text, teacher, plain = teacher_and_student(
                systems, name, task.direction, task, settings.shards * task.distilled
            )
        masked = mask_predict(changed(plain, settings.students, "students"))
        students = {DIRECT: masked, **{s: systems.finetuned(s, masked) for s in (MRASP, CEMAT)}}
        models = {
            s: specs.shared(f"{slug(s)}-mask-predict-on-{name}", m) for s, m in students.items()
        }
        for system, model in {AUTOREGRESSIVE: teacher, **models}.items():
            rows.setdefault(system, {}).update(dict.fromkeys(own, model))
        columns |= own
        texts.append(text)
    return Table(
        name="cemat_nat",
        title="CeMAT as the start of Mask-Predict",
        caption=(
            f"All but {AUTOREGRESSIVE} are Mask-Predict. It and {DIRECT} start from random weights."
        ),
        columns=columns,
        overlap=systems.data.overlap("cemat_nat", columns, texts),
        rows=tuple(row_by_columns(system, models) for system, models in rows.items()),
        claims=tuple(
            Claim(
                text=f"In Mask-Predict, CeMAT beats {other}",
                better=CEMAT,
                worse=other,
                source="published",
            )
            for other in (DIRECT, MRASP)
        ),
    )
