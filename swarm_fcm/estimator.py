"""Fuzzy c-means as a scikit-learn estimator."""

import warnings
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, validation

from plume_common.errors import InputError
from swarm_fcm.checks import number_above, whole_number
from swarm_fcm.cmeans import Fit, PointSet
from swarm_fcm.fuzziness import choose_fuzziness, has_collapsed
from swarm_fcm.indices import Validity, validity
from swarm_fcm.seeding import best_fit
from swarm_fcm.selection import choose_count, held_out_score

_MERGED_ROWS = 2048  # up to here, sorting is cheap, and makes the seeding blind to the order of the rows
# A method of the estimator until scikit-learn 1.6.
_validate_data = getattr(validation, "validate_data", None) or BaseEstimator._validate_data


class FuzzyCMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Fuzzy c-means clustering: every sample belongs to every cluster, to a degree.

    Parameters
    ----------
    n_clusters : int or "auto"
        With "auto", the best count from 2 to `max_clusters`.
    m : float or "auto"
        The fuzziness, above 1. Near 1 this is k-means. "auto" is 2, or less if centres would then fall
        together, as they tend to with many features. If they do, `fit` gives a `ConvergenceWarning`.
    max_iter : int
    tol : float
        Stop when no centre moves by this share of the data's spread. With 0, run all `max_iter` iterations.
    init : str or array of shape (n_clusters, n_features)
        "k-means++", "random", "density", the name of an optimiser, or the centres to start from.
    init_options : dict or None
        `ra` and `rb` for "density", or keyword arguments of `minimise` for an optimiser.
    n_init : int
        How many starts to try. The one with the least objective is kept.
    max_clusters : int
    random_state : int, numpy Generator, RandomState or None

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters_, n_features)
    labels_ : array of shape (n_samples,)
    n_clusters_ : int
    m_ : float
        The fuzziness that was used.
    objective_ : float
        J, the sum of u^m d^2 over samples and clusters.
    n_iter_ : int

    Memberships are not stored, since they can outweigh the data: `predict_proba(X)` gives them.
    """

    def __init__(
        self,
        n_clusters: int | str = 8,
        *,
        m: float | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        init: str | ArrayLike = "k-means++",
        init_options: dict[str, Any] | None = None,
        n_init: int = 1,
        max_clusters: int = 10,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.init_options = init_options
        self.n_init = n_init
        self.max_clusters = max_clusters
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> "FuzzyCMeans":
        """Cluster X (n_samples, n_features). A weight of 2 counts as the sample given twice."""
        data = PointSet(self._checked(X, reset=True), sample_weight)
        fit_at = partial(self._seed_and_fit if isinstance(self.init, str) else self._fit_from_init, data)
        if self.m == "auto":
            self.m_, fit = choose_fuzziness(data, fit_at)
        else:
            self.m_ = number_above("m", self.m, 1)
            fit = fit_at(self.m_)
        if has_collapsed(data, fit.centres):
            cure = "ask for fewer clusters" if self.m == "auto" else 'lower m, or leave it at "auto"'
            message = f"centres fell together at m={self.m_:g}, so some clusters mean nothing; {cure}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self._fitted_mean = data.mean
        self.cluster_centers_ = fit.centres
        self.labels_ = data.labels(fit.centres)
        self.n_clusters_ = self._n_features_out = len(fit.centres)
        self.objective_ = fit.objective
        self.n_iter_ = fit.iterations
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The cluster in which each sample has its highest membership."""
        return self._new_points(X).labels(self.cluster_centers_)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The memberships (n_samples, n_clusters_). Each row sums to one."""
        return self._new_points(X).memberships(self.cluster_centers_, self.m_)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The distances (n_samples, n_clusters_) from the centres, as in `KMeans`."""
        points = self._checked(X)
        return cdist(points, self.cluster_centers_).astype(points.dtype, copy=False)

    def score(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> float:
        """How distinct the clusters are on X; higher is better. Unlike J, it compares any m and count."""
        return held_out_score(self._new_points(X, sample_weight), self.cluster_centers_, self._fitted_mean)

    def validity(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> Validity:
        """The validity indices of the fitted centres on X."""
        return validity(self._new_points(X, sample_weight), self.cluster_centers_, self.m_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _checked(self, X: ArrayLike, reset: bool = False) -> np.ndarray:
        if not reset:
            validation.check_is_fitted(self, "cluster_centers_")
        return _validate_data(self, X, reset=reset, dtype=[np.float64, np.float32])

    def _new_points(self, X: ArrayLike, weights: ArrayLike | None = None) -> PointSet:
        return PointSet(self._checked(X), weights, reach=self.cluster_centers_)

    def _seed_and_fit(self, data: PointSet, m: float) -> Fit:
        init = str(self.init)
        source = data.merged() if len(data) <= _MERGED_ROWS else data
        rng = self.random_state
        if not isinstance(rng, np.random.Generator):
            rng = np.random.default_rng(check_random_state(rng).randint(2**31 - 1))
        options = {
            "n_init": self.n_init,
            "max_iter": self.max_iter,
            "tol": self.tol,
            **(self.init_options or {}),
        }
        if self.n_clusters == "auto":
            counts = range(2, whole_number("max_clusters", self.max_clusters, 2) + 1)
            return choose_count(source, counts, m, rng, init=init, **options).fit
        count = whole_number("n_clusters", self.n_clusters, 1)
        if count > len(data):
            raise InputError(f"n_clusters is {count} but n_samples={len(data)}; ask for fewer clusters")
        return best_fit(source, count, m, init, rng, **options)

    def _fit_from_init(self, data: PointSet, m: float) -> Fit:
        centres = self.init
        if self.n_clusters != "auto" and np.shape(centres)[:1] != (self.n_clusters,):
            raise InputError(f"init has shape {np.shape(centres)}; pass n_clusters={self.n_clusters} rows")
        return data.fit(centres, m, self.max_iter, self.tol)
