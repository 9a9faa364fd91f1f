"""Fits the network's weights with PyTorch, which nothing else needs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from plume_locator.estimation import network

BATCH = 64
AVERAGE_MEMORY = 0.996
ADAM_LAYERS = ("out", "elsewhere")  # Muon suits only the hidden ones


class Net(torch.nn.Module):
    def __init__(self, weights: network.Weights) -> None:
        super().__init__()
        self.kernels = torch.nn.ParameterDict(
            {f"_{n}": torch.tensor(w[:-1].T.copy()) for n, w in weights.items()}
        )
        self.biases = torch.nn.ParameterDict({f"_{n}": torch.tensor(w[-1]) for n, w in weights.items()})
        self._sides = {name: shape[0] for name, shape in network.layer_shapes().items()}

    def loss(
        self,
        pictures: NDArray,
        cells: NDArray,
        shares: NDArray,
        log_lures: NDArray,
        log_lures_outside: NDArray,
    ) -> torch.Tensor:
        """Cross-entropy, in nats. Any of the leaks in a picture is a right answer."""
        logits, elsewhere = network.forward(
            torch.from_numpy(pictures).bfloat16(), self._layer, _relu, _doubled
        )
        lured = (logits.float() + torch.from_numpy(log_lures)[..., None]).flatten(1)
        inside, is_there = lured.logsumexp(1), torch.from_numpy(shares.any(axis=2))
        at_leaks = lured.gather(1, torch.from_numpy(cells).flatten(1)).view(cells.shape)
        at_any = (at_leaks * torch.from_numpy(shares)).sum(2).masked_fill(~is_there, -1e4).logsumexp(1)
        where = ((inside - at_any) * is_there.any(1)).mean()
        outside = torch.from_numpy(log_lures_outside).float()
        odds = elsewhere.float() + outside.nan_to_num() - inside
        gone = 1 - is_there.any(1).float()
        return where + functional.binary_cross_entropy_with_logits(odds, gone, outside.isfinite().float())

    def weights(self) -> network.Weights:
        return {
            n: torch.vstack([self.kernels[f"_{n}"].T, self.biases[f"_{n}"]]).detach().numpy()
            for n in self._sides
        }

    def _layer(self, name: str, x: torch.Tensor) -> torch.Tensor:
        side, kernel = self._sides[name], self.kernels[f"_{name}"].bfloat16()
        kernel = kernel.view(len(kernel), side, side, -1).permute(0, 3, 1, 2)
        out = functional.conv2d(
            x.permute(0, 3, 1, 2),
            kernel,
            self.biases[f"_{name}"].bfloat16(),
            2 if side == 2 else 1,
            side // 3,
        )
        return out.permute(0, 2, 3, 1)


def _relu(x: torch.Tensor) -> torch.Tensor:
    return functional.leaky_relu(x, network.LEAK)


def _doubled(x: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(x.permute(0, 3, 1, 2), scale_factor=2).permute(0, 2, 3, 1)


def first_weights(rng: np.random.Generator) -> network.Weights:
    """Blocks start as the identity, and the answer as "anywhere"."""
    weights = {}
    for name, (side, inputs, outputs) in network.layer_shapes().items():
        spread = (
            0.0
            if name.endswith("b") or name in (*ADAM_LAYERS, "last", "whole")
            else (1.5 / (side**2 * inputs)) ** 0.5
        )
        weights[name] = np.vstack(
            [rng.normal(0, spread, (side**2 * inputs, outputs)), np.zeros(outputs)]
        ).astype(np.float32)
    weights["elsewhere"][-1] = 6
    return weights


def write_weights(path: Path, weights: network.Weights) -> None:
    halves: dict[str, Any] = {name: values.astype(np.float16) for name, values in weights.items()}
    np.savez_compressed(path, **halves)


class Fitter:
    def __init__(self, weights: network.Weights) -> None:
        self._net = net = Net(weights)
        self._average = AveragedModel(net, multi_avg_fn=get_ema_multi_avg_fn(AVERAGE_MEMORY))
        hidden = [kernel for name, kernel in net.kernels.items() if name[1:] not in ADAM_LAYERS]
        others = [*net.biases.values(), *(net.kernels[f"_{name}"] for name in ADAM_LAYERS)]
        self._optimisers = [
            torch.optim.Muon(hidden, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, weight_decay=0.0),
        ]

    def fit(self, batches: Iterator[list[NDArray]], rates: NDArray) -> network.Weights:
        """One step for each learning rate. Returns the weights, averaged over the last steps."""
        recent = 0.0
        for step, rate in enumerate(progress := tqdm(rates, mininterval=30)):
            loss = self._net.loss(*next(batches))
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self._net.parameters(), 5.0)
            for optimiser in self._optimisers:
                optimiser.param_groups[0]["lr"] = float(rate)
                optimiser.step()
                optimiser.zero_grad()
            self._average.update_parameters(self._net)
            recent += (loss.item() - recent) / min(step + 1, 200)
            progress.set_postfix_str(f"{recent:.3f} nats", refresh=False)
        return self._average.module.weights()
