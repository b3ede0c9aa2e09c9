"""The pretrained models beside mRASP and PBD-MT, and how a child starts from any of them.

All have the parents' size and schedule, and see the same sentences.
"""

from pbdmt.errors import PbdmtError
from pbdmt.experiments.multilingual import (
    MRASP,
    MRASP2,
    PBD_MT,
    Multilingual,
    adding,
    changed,
    having,
    smoothing_of,
)
from pbdmt.experiments.systems import both_pbd
from pbdmt.study.base import Ref, sides
from pbdmt.study.noises import DualMasking, Noise, SpanSwitching
from pbdmt.study.objectives import Masking, Reconstruction
from pbdmt.study.recipes import Sampling
from pbdmt.study.specs import Dataset, ModelSpec, Transfer

XLM, MASS, CSP, MBART, ADAPTERS, CEMAT = "XLM", "MASS", "CSP", "mBART", "Adapters", "CeMAT"


class Pretrained(Multilingual):
    def _base(self) -> ModelSpec:
        return changed(
            self.at_parents_size(self.m_transformer()),
            self.settings.pretraining.translator,
            "multilingual.pretraining.translator",
        )

    def _noised(self, text: Ref, languages: tuple[str, str], noise: Noise) -> Dataset:
        switches = isinstance(noise, SpanSwitching) or (
            isinstance(noise, DualMasking) and noise.aligned
        )
        update = {"noise": noise, "lexicon": self.data.lexicon if switches else None}
        return self.data.dataset(text, languages).model_copy(update=update)

    def _denoiser(self, noise: Noise) -> ModelSpec:
        """It learns from single sentences, among them each side of the pairs."""

        def sources(texts: dict[str, Ref]) -> tuple[Dataset, ...]:
            pairs = (self._noised(text, sides(d), noise) for d, text in texts.items())
            return tuple(
                data.with_changes({"languages": [data.languages[0]] * 2}) for data in pairs
            )

        sentences = [self._noised(text, (c, c), noise) for c, text in self.data.monolingual.items()]
        return having(
            self._base(),
            data=(*sources(self.data.parallel), *sentences),
            dev=sources(self.data.dev),
            sampling=Sampling(monolingual_temperature=1 / 0.7),  # mBART's
            objectives={"reconstruction": Reconstruction()},
        )

    def cemat(
        self,
        *,
        pairs: bool = True,
        sentences: bool = True,
        encoder_loss: bool = True,
        **switches: bool,
    ) -> ModelSpec:
        settings = self.settings.pretraining
        noise, texts = settings.cemat.with_changes(switches), list[tuple[tuple[str, str], Ref]]()
        texts += [(sides(d), text) for d, text in self.data.parallel.items()] * pairs
        texts += [((c, c), text) for c, text in self.data.monolingual.items()] * sentences
        if not texts:
            raise PbdmtError("this table needs `multilingual.monolingual`.")
        loss = Reconstruction(
            encoder_weight=settings.cemat_encoder_weight * encoder_loss,
            label_smoothing=smoothing_of(self._base()),
        )
        return having(
            self._base().with_changes(
                {"network": {"decoder_input": "masked", "encoder_head": True}}
            ),
            data=tuple(self._noised(text, languages, noise) for languages, text in texts),
            dev=tuple(self._noised(text, sides(d), noise) for d, text in self.data.dev.items()),
            sampling=self.settings.sampling,
            objectives={"reconstruction": loss},
        )

    def xlm(self) -> ModelSpec:
        """A masked LM of single sentences, and a translation LM of pairs."""
        model = self._base()
        layers = {"encoder": max(model.network.layers.values()), "decoder": None}
        shape = {"layers": layers, "self_distilling": False, "language_embeddings": True}
        return having(
            model.with_changes({"network": shape}),
            data=self.data.pairs(switched=False) + self.data.sentences(),
            dev=tuple(data.with_changes({"text": None}) for data in model.dev),
            sampling=self.settings.sampling,
            objectives={"masking": Masking(mask_ratio=self.settings.pretraining.xlm_mask_ratio)},
        )

    def child_of(self, name: str, parent: ModelSpec, model: ModelSpec) -> ModelSpec:
        """What the parent has no match for starts at random."""
        parts = ["*"]
        parts += ["!decoder.*.cross_attention.*"] * (not parent.translates)
        parts += ["!length.*"] * (model.network.decoder_input == "masked")
        parts += ["!*.adapter.*"] * bool(model.network.adapters)
        start = Transfer(model=self.specs.add(name, parent), parts=tuple(parts))
        return having(model, initialise=(start,))

    def finetuned(self, system: str, model: ModelSpec) -> ModelSpec:
        settings = self.settings.pretraining
        if system in (MRASP, MRASP2):
            new_parts = ["!length.*"] if model.network.decoder_input == "masked" else []
            return self.started_from(system, model, *new_parts)
        if system == PBD_MT:
            return self.started_from(PBD_MT, adding(model, both_pbd(self.study, self.teacher())))
        if system == ADAPTERS:
            adapted = model.with_changes(
                {"network": {"adapters": settings.adapter_width}, "freeze": ["*", "!*.adapter.*"]}
            )
            adapted = changed(adapted, settings.adapters, "multilingual.pretraining.adapters")
            # Frozen embeddings cannot learn a language, and mBART has written all of them.
            return self.finetuned(MBART, adapted)
        noises: dict[str, Noise] = {MBART: settings.mbart, MASS: settings.mass, CSP: settings.csp}
        parent = (
            self._denoiser(noises[system])
            if system in noises
            else {XLM: self.xlm, CEMAT: self.cemat}[system]()
        )
        return self.child_of(system.lower(), parent, model)
