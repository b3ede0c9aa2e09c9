"""The pretrained models beside mRASP and PBD-MT, and how a child starts from any of them.

All have the parents' size, and see the same sentences. They share the parents' schedule too, unless
the study gives them `recipes` of their own.
"""

from collections.abc import Callable, Mapping

from pbdmt.errors import PbdmtError, at
from pbdmt.experiments.systems.adapted import adapted_child, public_parent
from pbdmt.experiments.systems.base import label_smoothing_of, without_bleu
from pbdmt.experiments.systems.multilingual import (
    MRASP,
    MRASP2,
    PBD_MT,
    MultilingualSystems,
    initialised_from,
)
from pbdmt.study.base import Ref, sides
from pbdmt.study.model_settings import Sampling
from pbdmt.study.noises.base import Noise
from pbdmt.study.objectives.language_models import Masking
from pbdmt.study.objectives.reconstruction import Reconstruction
from pbdmt.study.specs.models import Dataset, ModelSpec
from pbdmt.study.specs.vocabularies import TokensSpec

XLM = "XLM"
MASS = "MASS"
CSP = "CSP"
MBART = "mBART"
ADAPTERS = "Adapters"
CEMAT = "CeMAT"

MBART_SAMPLING_EXPONENT = 0.7
"""mBART draws a language in proportion to its size to this power."""


def _length_head(child: ModelSpec) -> list[str]:
    """List Mask-Predict's length predictor if the child has one, since no parent trains it."""
    return ["length.*"] if child.network.decoder_input == "masked" else []


class PretrainedSystems(MultilingualSystems):
    def _pretraining_base(self) -> ModelSpec:
        model = self.at_parents_size(self.m_transformer())
        with at("multilingual.pretraining.translator"):
            return model.with_changes(self.settings.pretraining.translator)

    def _with_noise(self, datasets: list[Dataset], noise: Noise) -> tuple[Dataset, ...]:
        lexicon = self.data.lexicon if noise.switches_words else None
        return tuple(dataset.with_changes(noise=noise, lexicon=lexicon) for dataset in datasets)

    def _pairs(self, texts: Mapping[str, Ref]) -> list[Dataset]:
        return [self.data.dataset(text, sides(direction)) for direction, text in texts.items()]

    def _sources_as_their_own_targets(self, texts: Mapping[str, Ref]) -> list[Dataset]:
        """`texts` has both directions of each pair, so this covers both of its sides."""
        datasets = []
        for pairs in self._pairs(texts):
            source, _ = pairs.languages
            datasets.append(pairs.with_changes(languages=(source, source)))
        return datasets

    def _sentences_as_their_own_targets(self) -> list[Dataset]:
        return [
            self.data.dataset(text, (language, language))
            for language, text in self.data.monolingual.items()
        ]

    def _denoiser(self, system: str, noise: Noise) -> ModelSpec:
        """Return a model that restores single sentences, among them each side of the pairs."""
        model = self._pretraining_base()
        train = self._sources_as_their_own_targets(self.data.parallel)
        train += self._sentences_as_their_own_targets()
        dev = self._sources_as_their_own_targets(self.data.dev)
        model = model.with_changes(
            data=self._with_noise(train, noise),
            dev=self._with_noise(dev, noise),
            sampling=Sampling(monolingual_temperature=1 / MBART_SAMPLING_EXPONENT),
            objectives={"reconstruction": Reconstruction()},
        )
        return self.with_own_pretraining(system, model)

    def mbart(self) -> ModelSpec:
        return self._denoiser(MBART, self.settings.pretraining.mbart)

    def mass(self) -> ModelSpec:
        return self._denoiser(MASS, self.settings.pretraining.mass)

    def csp(self) -> ModelSpec:
        return self._denoiser(CSP, self.settings.pretraining.csp)

    def cemat(
        self,
        *,
        parallel: bool = True,
        monolingual: bool = True,
        encoder_loss: bool = True,
        **noise_changes: bool,
    ) -> ModelSpec:
        """Return CeMAT, whose encoder and bidirectional decoder both fill in masks.

        The arguments leave parts of it out, for its ablation.
        """
        if not parallel and not self.data.monolingual:
            raise PbdmtError("this table needs `multilingual.monolingual`.")
        settings = self.settings.pretraining
        model = self._pretraining_base()
        noise = settings.cemat.with_changes(noise_changes)
        train = []
        if parallel:
            train += self._pairs(self.data.parallel)
        if monolingual:
            train += self._sentences_as_their_own_targets()
        loss = Reconstruction(
            encoder_weight=settings.cemat_encoder_weight if encoder_loss else 0.0,
            label_smoothing=label_smoothing_of(model),
        )
        model = model.with_changes(
            {"network": {"decoder_input": "masked", "encoder_head": True}},
            data=self._with_noise(train, noise),
            dev=self._with_noise(self._pairs(self.data.dev), noise),
            sampling=self.settings.sampling,
            objectives={"reconstruction": loss},
        )
        return self.with_own_pretraining(CEMAT, model)

    def xlm(self) -> ModelSpec:
        """Return XLM: one stack, a masked LM of single sentences and a translation LM of pairs."""
        model = self._pretraining_base()
        depth = max(model.network.layers.values())  # enough to start either stack of a child
        network = {
            "layers": {"encoder": depth, "decoder": None},
            "self_distilling": False,
            "language_embeddings": True,
        }
        model = model.with_changes(
            {"network": network},
            data=self.data.pairs() + self.data.sentences(),
            dev=without_bleu(model.dev),
            sampling=self.settings.sampling,
            objectives={"masking": Masking(mask_ratio=self.settings.pretraining.xlm_mask_ratio)},
        )
        return self.with_own_pretraining(XLM, model)

    def child_of(self, name: str, parent: ModelSpec, child: ModelSpec) -> ModelSpec:
        """Add a parent under this name, and start a child from it. What it lacks stays random."""
        random = []
        if not parent.translates:
            random.append("decoder.*.cross_attention.*")
        random += _length_head(child)
        if child.network.adapters:
            random.append("*.adapter.*")
        return initialised_from(self.specs.add(name, parent), child, random)

    def _child_of_released_mbart(self, written: str, child: ModelSpec) -> ModelSpec:
        """The child takes the release's network and pieces, but keeps its dropout and adapters."""
        if child.network.decoder_input != "shifted":
            raise PbdmtError("the released mBART starts only autoregressive models.")
        parent = public_parent(self.specs, "mbart-released", written, directions=())
        (train,) = child.data
        text = train.tokens.spec_as(TokensSpec, "token store").text
        label = f"{parent.name}.{text}"
        model = adapted_child(self.specs, parent, child, text, label=label, trim=True)
        own = {"dropout", "attention_dropout", "activation_dropout", "adapters"}
        model = model.with_changes(
            network=model.network.with_changes(**child.network.model_dump(include=own))
        )
        if not child.network.adapters:
            return model
        (start,) = model.initialise
        return model.with_changes(initialise=(start.with_changes(parts=("*", "!*.adapter.*")),))

    def _with_adapters(self, child: ModelSpec) -> ModelSpec:
        """Put an adapter after each layer, and freeze everything else."""
        settings = self.settings.pretraining
        child = child.with_changes(
            {"network": {"adapters": settings.adapter_width}}, freeze=("*", "!*.adapter.*")
        )
        with at("multilingual.pretraining.adapters"):
            return child.with_changes(settings.adapters)

    def finetuned(self, system: str, child: ModelSpec) -> ModelSpec:
        """Turn a model from random weights into the finetuned model of a pretrained system."""
        return self._child_of_system(system, self.with_own_finetuning(system, child))

    def _child_of_system(self, system: str, child: ModelSpec) -> ModelSpec:
        if system in (MRASP, MRASP2):
            return self.started_from(system, child, random=_length_head(child))
        if system == PBD_MT:  # its teacher goes on teaching during finetuning
            return self.started_from(PBD_MT, self.with_pbd_losses(child))
        if system == ADAPTERS:
            # Frozen embeddings cannot learn a language, and mBART has written all of them.
            return self._child_of_system(MBART, self._with_adapters(child))
        released_mbart = self.settings.pretraining.released_mbart
        if system == MBART and released_mbart:
            with at("multilingual.pretraining.released_mbart"):
                return self._child_of_released_mbart(released_mbart, child)
        builders: dict[str, Callable[[], ModelSpec]] = {
            XLM: self.xlm,
            MASS: self.mass,
            CSP: self.csp,
            MBART: self.mbart,
            CEMAT: self.cemat,
        }
        return self.child_of(system.lower(), builders[system](), child)
