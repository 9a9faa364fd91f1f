import numpy as np
import pytest

from plume_locator.core.sensors import infer_sensors

STEP = np.arange(60)


@pytest.mark.parametrize("origin_s", [0, -500, 1.7e9])
@pytest.mark.parametrize(
    ("x_m", "z_m", "t_s", "expected"),
    [
        (STEP % 3, 2, STEP, STEP % 3),
        (STEP // 2 / 10, 0.3 + 0.6 * (STEP % 2), STEP // 2, STEP % 2),
        (STEP // 10, 1, STEP, None),
        (STEP / 10, STEP % 2, STEP, None),
    ],
    ids=["fixed", "mast", "stop and go", "lift"],
)
def test_sensors_are_told_apart_for_any_time_origin_and_row_order(x_m, z_m, t_s, expected, origin_s):
    position_m = np.column_stack(np.broadcast_arrays(x_m, 0.0, z_m))
    for rows in (STEP, np.random.default_rng(0).permutation(STEP)):
        found = infer_sensors(position_m[rows], origin_s + t_s[rows].astype(float))
        assert found is None if expected is None else found.tolist() == expected[rows].tolist()
