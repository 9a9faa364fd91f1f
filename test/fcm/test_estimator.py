import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from plume_common.errors import InputError
from swarm_fcm import FuzzyCMeans


@parametrize_with_checks([FuzzyCMeans(), FuzzyCMeans(3, m=1.7, init="random")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_fit_describes_the_clusters(blobs, corner_error):
    model = FuzzyCMeans(4, random_state=0).fit(blobs)
    assert corner_error(model.cluster_centers_) < 0.2
    np.testing.assert_array_equal(model.predict_proba(blobs).argmax(axis=1), model.labels_)
    np.testing.assert_array_equal(model.transform(blobs).argmin(axis=1), model.labels_)
    assert model.validity(blobs).compactness * len(blobs) == pytest.approx(model.objective_)
    assert model.validity(blobs).partition_coefficient > 0.9


@pytest.mark.filterwarnings("error")
def test_the_default_fuzziness_keeps_centres_apart_in_many_features():
    digits, classes = load_digits(return_X_y=True)
    model = FuzzyCMeans(10, random_state=0).fit(digits)
    assert model.m_ < 2
    assert np.bincount(model.labels_, minlength=10).min() > 50
    assert model.predict_proba(digits).max(axis=1).mean() > 0.6
    assert adjusted_rand_score(classes, model.labels_) > 0.55
    with pytest.warns(ConvergenceWarning, match="fell together at m=2"):
        FuzzyCMeans(10, m=2, random_state=0).fit(digits)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(5))
def test_the_default_fuzziness_is_2_where_that_works(blobs, seed):
    rng = np.random.default_rng(seed)
    far_apart = np.vstack([blobs, blobs + 1e3])
    repeated = rng.random((3, 4)).repeat(10, axis=0)
    for points, count in ((blobs * 10.0 ** rng.integers(-9, 9), 4), (far_apart, 8), (repeated, 5)):
        default, given = (FuzzyCMeans(count, m=m, random_state=seed).fit(points) for m in ("auto", 2))
        np.testing.assert_array_equal(default.cluster_centers_, given.cluster_centers_)


@pytest.mark.filterwarnings("ignore:centres fell together")
def test_a_grid_search_finds_the_count_and_shuns_a_collapse(blobs):
    shuffled = np.random.default_rng(0).permutation(blobs)
    counts = GridSearchCV(FuzzyCMeans(random_state=0), {"n_clusters": [1, 2, 4, 6, 12]}, cv=2)
    assert counts.fit(shuffled).best_params_ == {"n_clusters": 4}
    fuzziness = GridSearchCV(FuzzyCMeans(10, random_state=0), {"m": [1.2, 2, 3]}, cv=2)
    assert fuzziness.fit(load_digits().data).best_params_ == {"m": 1.2}


def test_the_score_depends_on_the_centres_and_not_on_m_or_the_units(blobs):
    scores = [
        FuzzyCMeans(4, m=m, random_state=0).fit(blobs * unit).score(blobs * unit)
        for m, unit in ((1.2, 1), (2, 1e6), (3, 1e-6))
    ]
    assert scores == pytest.approx([scores[0]] * 3, rel=0.02)


def test_no_tolerance_runs_every_iteration(blobs):
    model = FuzzyCMeans(n_clusters=8, m=2.0, max_iter=50, tol=0.0, init="random", random_state=0)
    assert model.fit(blobs).n_iter_ == 50


def test_the_count_can_be_automatic(blobs):
    assert FuzzyCMeans("auto", random_state=np.random.default_rng(0)).fit(blobs).n_clusters_ == 4


def test_given_centres_keep_their_order(blobs):
    labels = FuzzyCMeans(4, init=blobs[::150]).fit_predict(blobs)
    np.testing.assert_array_equal(labels, np.repeat(range(4), 150))


def test_options_reach_the_seeding(blobs):
    with pytest.raises(InputError, match="order is 7"):
        FuzzyCMeans(4, init="fractional_pso", init_options={"order": 7}).fit(blobs)


def test_one_sample_in_tiny_units_gets_its_own_memberships(blobs):
    points = blobs * 1e-20
    model = FuzzyCMeans(4, random_state=0).fit(points)
    np.testing.assert_allclose(model.predict_proba(points[:1]), model.predict_proba(points)[:1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_clusters": 601}, "n_clusters is 601 but n_samples=600"),
        ({"n_clusters": 2.5}, "n_clusters is 2.5"),
        ({"n_clusters": 3, "init": [[0, 0]]}, "pass n_clusters=3 rows"),
        ({"n_clusters": "auto", "max_clusters": 1}, "max_clusters is 1"),
        ({"n_init": 0}, "n_init is 0"),
        ({"m": 0.5}, "m is 0.5"),
        ({"m": "high"}, "m is 'high'"),
    ],
)
def test_bad_settings_name_their_cause(blobs, settings, message):
    with pytest.raises(InputError, match=message):
        FuzzyCMeans(**settings).fit(blobs)
