from plume_locator.sim.pacing import PATIENCE_S, Pacer


def steps_within(pacer, wall_s, start_s=0.0):
    t_s = 0.0
    for tick in range(round(wall_s * 100)):
        t_s += 0.1 * pacer.may_step(t_s, start_s + tick / 100)
    return round(t_s * 10)


def searching(reached_s):
    pacer = Pacer(0.1, {"follower": 0.2})
    pacer.searching = True
    pacer.reached("follower", reached_s, 0.0)
    return pacer


def test_time_is_real_outside_a_search():
    assert steps_within(Pacer(0.1, {"follower": 0.2}), 2) in (20, 21)


def test_time_runs_freely_while_the_peers_keep_up():
    assert steps_within(searching(1000.0), 2) == 200


def test_time_waits_for_a_slow_peer_and_for_a_plan():
    assert steps_within(searching(0.0), 2) == 3
    planning = searching(1000.0)
    planning.planning = True
    assert steps_within(planning, 2) == 0


def test_time_goes_on_without_a_peer_that_is_gone():
    assert steps_within(searching(-5.0), 2, start_s=PATIENCE_S) in (20, 21)
