"""AdamW, with Muon as an option for the hidden matrices, and the learning-rate schedule."""

from collections import defaultdict
from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim.adamw import adamw

from pbdmt.study.recipes import Training

MUON_MOMENTUM = 0.95


def learning_rate(settings: Training, step: int) -> float:
    """The rate of update `step`, counted from 1."""
    peak, warmup = settings.learning_rate, max(1, settings.warmup)
    if step <= warmup:
        return peak * step / warmup
    if settings.decay == "linear":
        return peak * (settings.steps + 1 - step) / (settings.steps + 1 - warmup)
    return peak * float((warmup / step) ** 0.5) if settings.decay == "inverse_sqrt" else peak


def orthogonalise(x: Tensor) -> Tensor:
    """Push the singular values of wide matrices [n, rows, columns] towards 1.

    Five Newton-Schulz steps with the coefficients of Jordan et al. (2024). torch.optim.Muon does
    this one matrix at a time, and always in bf16, which most CPUs can only emulate.
    """
    a, b, c = 3.4445, -4.7750, 2.0315
    # A dead unit's momentum decays into subnormal numbers, on which Intel's CPUs are very slow.
    x = F.hardshrink(x, 1e-18)  # the square of what is left is still normal
    x = x / torch.linalg.matrix_norm(x, keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Optimiser:
    """Its whole state is `self.state`, a flat dictionary of tensors that safetensors can store."""

    def __init__(self, network: nn.Module, settings: Training, product_type: torch.dtype) -> None:
        self.settings, self.product_type = settings, product_type
        self.parameters = {name: p for name, p in network.named_parameters() if p.requires_grad}
        self.state: dict[str, Tensor] = {}
        self._muon: dict[torch.Size, list[str]] = defaultdict(list)  # like shapes go in one batch
        self._adamw: dict[float, list[str]] = defaultdict(list)  # by weight decay
        for name, p in self.parameters.items():
            self.state[f"{name}.mean"] = torch.zeros_like(p)
            if settings.optimiser == "muon" and p.ndim == 2 and ".layers." in name:
                self._muon[p.shape].append(name)
            else:
                self._adamw[settings.weight_decay if p.ndim == 2 else 0.0].append(name)
                self.state[f"{name}.square"] = torch.zeros_like(p)
                self.state[f"{name}.step"] = p.new_zeros(())

    @torch.no_grad()
    def step(self, rate: float, tokens: float) -> float:
        """Update from gradients summed over `tokens`, and return their norm per token.

        If the norm is not finite, nothing changes.
        """
        gradients = {name: p.grad for name, p in self.parameters.items() if p.grad is not None}
        for p in self.parameters.values():
            p.grad = None
        norm = float(torch.nn.utils.get_total_norm(gradients.values(), foreach=True)) / tokens
        if norm < float("inf"):
            limit = self.settings.clip_norm
            scale = (limit / norm if 0 < limit < norm else 1.0) / tokens
            torch._foreach_mul_(list(gradients.values()), scale)
            for decay, names in self._adamw.items():
                self._adamw_step({n: gradients[n] for n in names if n in gradients}, rate, decay)
            for names in self._muon.values():
                self._muon_step({n: gradients[n] for n in names if n in gradients}, rate)
        return norm

    def _adamw_step(self, gradients: Mapping[str, Tensor], rate: float, decay: float) -> None:
        adamw(
            [self.parameters[name] for name in gradients],
            list(gradients.values()),
            [self.state[f"{name}.mean"] for name in gradients],
            [self.state[f"{name}.square"] for name in gradients],
            [],
            [self.state[f"{name}.step"] for name in gradients],
            fused=True,
            amsgrad=False,
            beta1=self.settings.betas[0],
            beta2=self.settings.betas[1],
            lr=rate,
            weight_decay=decay,
            eps=self.settings.epsilon,
            maximize=False,
        )

    def _muon_step(self, gradients: Mapping[str, Tensor], rate: float) -> None:
        if not gradients:
            return
        # Whole lists at a time, since on a GPU a small model's time goes to starting kernels.
        nesterov, weights = list(gradients.values()), [self.parameters[n].data for n in gradients]
        means = [self.state[f"{name}.mean"] for name in gradients]
        torch._foreach_lerp_(means, nesterov, 1 - MUON_MOMENTUM)
        torch._foreach_lerp_(nesterov, means, MUON_MOMENTUM)
        x = torch.stack(nesterov).to(self.product_type)
        tall = x.shape[1] > x.shape[2]
        updates = orthogonalise(x.mT.contiguous()).mT.contiguous() if tall else orthogonalise(x)
        # This factor gives the update AdamW's usual size, so both can share one learning rate.
        size = 0.2 * max(x.shape[1:]) ** 0.5
        torch._foreach_mul_(weights, 1 - rate * self.settings.weight_decay)
        torch._foreach_add_(weights, updates.float().unbind(), alpha=-rate * size)
