import numpy as np
import pytest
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
    assert model.score(blobs) == pytest.approx(-model.objective_)
    assert model.validity(blobs).partition_coefficient > 0.9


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
    ],
)
def test_bad_settings_name_their_cause(blobs, settings, message):
    with pytest.raises(InputError, match=message):
        FuzzyCMeans(**settings).fit(blobs)
