"""Whether a shape is of the kind that a model was trained on. The ELM's own scores cannot tell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

_REMEMBERED_PATCHES = 2000
_COMPARED_PATCHES = 300
#: The limit is this many times the usual strangeness of a held-out mesh, within a range.
_MARGIN = 1.3
_LIMIT_RANGE = (0.75, 0.9)
_SOFTNESS = 0.03


@dataclass(frozen=True)
class Memory:
    #: (n, columns): standardised patches of the training meshes.
    patches: np.ndarray
    #: The strangeness at which a shape is as likely to be of another kind.
    limit: float

    def familiarity(self, inputs: np.ndarray, families: np.ndarray) -> float:
        """Near 1 for a shape like the training meshes, and near 0 for any other."""
        return float(expit((1 - _strangeness(inputs, self.patches, families) / self.limit) / _SOFTNESS))


def remember(
    shapes: Sequence[np.ndarray], folds: np.ndarray, families: np.ndarray, rng: np.random.Generator
) -> Memory:
    """`shapes` holds the standardised patches of each training mesh, and `folds` its fold."""
    count = -(-_REMEMBERED_PATCHES // len(shapes))
    patches = np.concatenate([inputs[rng.choice(len(inputs), count, replace=False)] for inputs in shapes])
    limit = np.inf
    if np.ptp(folds):
        held_out = [
            _strangeness(shapes[number], patches[np.repeat(folds != folds[number], count)], families)
            for number in rng.permutation(len(shapes))[:40]
        ]
        limit = _MARGIN * float(np.median(held_out))
    return Memory(patches.astype(np.float16), float(np.clip(limit, *_LIMIT_RANGE)))


def _strangeness(inputs: np.ndarray, known: np.ndarray, families: np.ndarray) -> float:
    """How far patches lie from their nearest known ones, in standard deviations.

    It is the median over the families, since one or two can be far off on a shape of the right kind.
    """
    inputs, known = inputs[:_COMPARED_PATCHES], known.astype(np.float32)
    gaps = inputs - known[((known**2).sum(axis=1) - 2 * inputs @ known.T).argmin(axis=1)]
    family_means = np.eye(families.max() + 1)[families] / np.bincount(families)
    return float(np.median(np.sqrt(gaps**2 @ family_means).mean(axis=0)))
