"""AdamW, with Muon as an option for the hidden matrices, and the learning-rate schedule."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim.adamw import adamw

from pbdmt.study.model_settings import Training

MUON_MOMENTUM = 0.95
NEWTON_SCHULZ_STEPS = 5
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)
ADAMW_UPDATE_RMS = 0.2
"""Muon's updates are scaled to AdamW's usual size, so that both can share one learning rate."""


def learning_rate(settings: Training, step: int) -> float:
    """Return the rate of update `step`, counted from 1."""
    peak = settings.learning_rate
    warmup = max(1, settings.warmup)
    if step <= warmup:
        return peak * step / warmup
    if settings.decay == "linear":
        zero_at = settings.steps + 1
        return peak * (zero_at - step) / (zero_at - warmup)
    if settings.decay == "inverse_sqrt":
        return peak * float((warmup / step) ** 0.5)
    return peak


def orthogonalise(x: Tensor) -> Tensor:
    """Push the singular values of matrices [n, rows, columns] towards 1.

    These are the Newton-Schulz steps of Jordan et al. (2024). torch.optim.Muon takes one matrix at
    a time, and always in bf16, which most CPUs can only emulate.
    """
    _, rows, columns = x.shape
    # A dead unit's momentum decays into subnormal numbers, on which Intel's CPUs are very slow.
    x = F.hardshrink(x, 1e-18)  # the square of what is left is still normal
    x *= 1 / torch.linalg.matrix_norm(x, keepdim=True).clamp(min=1e-7)
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    is_tall = rows > columns  # then X' X is the smaller Gram matrix
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x.mT @ x if is_tall else x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)  # b G + c G G
        factors = (x, polynomial) if is_tall else (polynomial, x)
        x = torch.baddbmm(x, *factors, beta=a)  # a X + (b G + c G G) X
    return x


def _among(names: Sequence[str], gradients: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A parameter that no loss reached has no gradient, and is left as it is."""
    return {name: gradients[name] for name in names if name in gradients}


class Optimiser:
    """Its whole state is `self.state`, a flat dictionary of tensors that safetensors can store."""

    def __init__(self, network: nn.Module, settings: Training, product_type: torch.dtype) -> None:
        self.settings = settings
        self.product_type = product_type
        self.weights = {
            name: weight for name, weight in network.named_parameters() if weight.requires_grad
        }
        self.state: dict[str, Tensor] = {}
        # Each list of names is updated in one go, since on a GPU a small model's time goes to
        # starting kernels.
        self._muon_by_shape: dict[torch.Size, list[str]] = defaultdict(list)
        self._adamw_by_decay: dict[float, list[str]] = defaultdict(list)
        for name, weight in self.weights.items():
            is_matrix = weight.ndim == 2
            is_hidden_matrix = is_matrix and ".layers." in name
            self.state[f"{name}.mean"] = torch.zeros_like(weight)  # the gradient's running mean
            if settings.optimiser == "muon" and is_hidden_matrix:
                self._muon_by_shape[weight.shape].append(name)
            else:
                weight_decay = settings.weight_decay if is_matrix else 0.0
                self._adamw_by_decay[weight_decay].append(name)
                self.state[f"{name}.square"] = torch.zeros_like(weight)  # and that of its square
                self.state[f"{name}.step"] = weight.new_zeros(())

    @torch.no_grad()
    def step(self, rate: float, tokens: float) -> float:
        """Update from gradients summed over `tokens`, and return their norm per token.

        If the norm is not finite, nothing changes. Either way, the gradients are cleared.
        """
        gradients = {}
        for name, weight in self.weights.items():
            if weight.grad is not None:
                gradients[name] = weight.grad
                weight.grad = None
        norm = float(torch.nn.utils.get_total_norm(gradients.values(), foreach=True)) / tokens
        if not math.isfinite(norm):
            return norm

        max_norm = self.settings.clip_norm  # 0 means no limit
        clipping = max_norm / norm if 0 < max_norm < norm else 1.0
        torch._foreach_mul_(list(gradients.values()), clipping / tokens)
        for weight_decay, names in self._adamw_by_decay.items():
            self._adamw_step(_among(names, gradients), rate, weight_decay)
        for names in self._muon_by_shape.values():
            self._muon_step(_among(names, gradients), rate)
        return norm

    def _adamw_step(self, gradients: Mapping[str, Tensor], rate: float, decay: float) -> None:
        adamw(
            params=[self.weights[name] for name in gradients],
            grads=list(gradients.values()),
            exp_avgs=[self.state[f"{name}.mean"] for name in gradients],
            exp_avg_sqs=[self.state[f"{name}.square"] for name in gradients],
            max_exp_avg_sqs=[],
            state_steps=[self.state[f"{name}.step"] for name in gradients],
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
        """Update matrices that all have one shape."""
        if not gradients:
            return
        weights = [self.weights[name].data for name in gradients]
        means = [self.state[f"{name}.mean"] for name in gradients]
        # Nesterov's momentum, in place: m = mu m + (1 - mu) g, and then g = mu m + (1 - mu) g.
        directions = list(gradients.values())
        torch._foreach_lerp_(means, directions, 1 - MUON_MOMENTUM)
        torch._foreach_lerp_(directions, means, MUON_MOMENTUM)

        updates = orthogonalise(torch.stack(directions).to(self.product_type))
        # The entries of an orthogonal matrix have an RMS of 1 / sqrt(its longer side).
        scale = ADAMW_UPDATE_RMS * max(weights[0].shape) ** 0.5
        torch._foreach_mul_(weights, 1 - rate * self.settings.weight_decay)
        torch._foreach_add_(weights, updates.float().unbind(), alpha=-rate * scale)
