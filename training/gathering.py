"""Everything that is learnt from one building: a few searches, their replays, and many roams."""

from pathlib import Path

from threadpoolctl import threadpool_limits

from plume_locator.estimation.network import read_weights
from plume_locator.sim.building import aired_anew
from training.episodes import write_episodes
from training.replays import replay
from training.roams import roam
from training.searches import search_in
from training.worlds import building, draw_world

SEARCHES = 10
DRAUGHTS, REPLAYS_PER_DRAUGHT, ROAMS_PER_DRAUGHT = 3, 7, 60  # the replays are of each search


def gather(number: int, weights_path: Path, folder: Path) -> None:
    scene, rng = building(number)
    weights = read_weights(weights_path)
    # Guided and plain by turns; every third is a round.
    roams = [(None if count % 2 else weights, count % 3 == 0) for count in range(ROAMS_PER_DRAUGHT)]
    with threadpool_limits(1):
        searches = [search_in(draw_world(scene, rng), weights, rng) for _ in range(SEARCHES)]
        episodes = searches = [search for search in searches if len(search.step_t_s)]
        for _ in range(DRAUGHTS):
            scene = aired_anew(scene, rng)
            episodes = episodes + [replay(search, scene, rng) for search in searches * REPLAYS_PER_DRAUGHT]
            episodes += [roam(draw_world(scene, rng), guide, rng, is_round) for guide, is_round in roams]
    write_episodes(folder / f"{number}.pickle", episodes)
