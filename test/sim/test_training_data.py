"""All of the training but the fitting, which needs PyTorch."""

from pathlib import Path

import numpy as np

import plume_locator.estimation
from plume_locator.estimation.network import HEIGHTS


def test_searches_and_their_replays_become_pictures_with_the_source_marked(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from training import episodes, examples, gathering, searches

    monkeypatch.setattr(searches, "BUDGET_S", 40)
    monkeypatch.setattr(gathering, "DRAUGHTS", 1)
    monkeypatch.setattr(gathering, "REPLAYS_PER_DRAUGHT", 2)
    monkeypatch.setattr(gathering, "ROAMS_PER_DRAUGHT", 5)
    monkeypatch.setattr(examples, "SHUFFLED", 10)
    gathering.gather(1, Path(plume_locator.estimation.__file__).with_name("weights.npz"), tmp_path)
    recorded = episodes.read_episodes(tmp_path / "1.pickle")
    assert len(recorded) == 3 * gathering.SEARCHES + 5
    assert {episode.kind for episode in recorded} == set(examples.SHARES)
    rng = np.random.default_rng(0)
    pictures, _, shares, *_ = next(examples.batches(recorded, 100, rng))
    assert np.isfinite(pictures).all() and set(shares.sum(axis=2).round(3).ravel()) == {0, 1}
    # A leak that lies at its lure does so however the picture was turned.
    replays = [episode for episode in recorded if episode.lure and len(episode.step_t_s) > 2]
    nearest = min(replays, key=lambda each: np.hypot(*(each.source_m - each.lure.centre_m)[:2]))
    _, cells, shares, log_lures, _ = next(examples.batches([nearest], 200, rng))
    at_leak = log_lures.reshape(200, -1)[np.arange(200), cells[:, 0, 0] // HEIGHTS]
    assert at_leak[shares[:, 0].any(axis=1)].min() > 2 > np.median(log_lures)
