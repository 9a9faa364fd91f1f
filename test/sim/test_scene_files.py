import numpy as np
import pytest

from plume_common.errors import InputError
from plume_locator.core.floor_plan import FREE
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.scene_files import load_scene
from plume_locator.sim.settings import SimSettings


def room(cell_m=0.3, floor_m=0.0, outdoors=0):
    """4.8 x 3.6 x 2.4 m with a door. The open air round it reaches below its floor."""
    inner = np.ones(np.rint(np.divide((4.8, 3.6, 2.4), cell_m)).astype(int), bool)
    free = np.pad(np.pad(inner, 1), outdoors, constant_values=True)
    outlet = np.zeros_like(free)
    outlet[outdoors, outdoors + 2 : outdoors + 5, outdoors + 1 : outdoors + 6] = True
    wind = np.random.default_rng(0).uniform(-0.2, 0.2, (*free.shape, 3)).round(3) * free[..., None]
    origin = np.array([1, -2, floor_m]) - (outdoors + 1) * cell_m
    return {"origin": origin, "cell": cell_m, "free": free, "outlet": outlet, "wind": wind}


def saved(folder, **arrays):
    np.savez(folder / "room.npz", **{name: array for name, array in arrays.items() if array is not None})
    return folder / "room.npz"


def layers(values):
    return "".join(
        "".join(" ".join(map(str, line)) + " \n" for line in values[:, :, z]) + ";\n"
        for z in range(values.shape[2])
    )


def write_gaden(folder, layout, wind_folder="wind_simulations/1ms"):
    """Two winds, whose mean is the room's."""
    arrays = room()
    nx, ny, nz = arrays["free"].shape
    (folder / wind_folder).mkdir(parents=True)
    (folder / "OccupancyGrid3D.csv").write_text(
        f"#env_min(m) 0.7 -2.3 -0.3\n#env_max(m) 6.1 1.9 2.7\n#num_cells {nx} {ny} {nz}\n#cell_size(m) 0.3\n"
        + layers(1 - arrays["free"] + arrays["outlet"])
    )
    for step, wind in enumerate([0.5 * arrays["wind"], 1.5 * arrays["wind"]]):
        vectors = np.array([wind[x, y, z] for z in range(nz) for y in range(ny) for x in range(nx)])
        whole = folder / wind_folder / f"wind_iteration_{step}"
        if layout == "vectors":
            whole.write_bytes(np.array([3, 0], "<i4").tobytes() + vectors.astype("<f4").tobytes())
        elif layout == "components":
            whole.write_bytes(vectors.T.tobytes())
        else:
            for axis, letter in enumerate("UVW"):
                binary = np.array(999, "<i4").tobytes() + vectors[:, axis].tobytes()
                part = whole.with_name(f"wind_at_cell_centers_{step}.csv_{letter}")
                part.write_bytes(binary if layout == "split" else layers(wind[..., axis]).encode())


@pytest.mark.parametrize(("cell_m", "floor_m", "outdoors"), [(0.05, 0, 0), (0.3, 3, 0), (0.2, -1, 8)])
def test_leak_and_robot_are_inside_the_building(tmp_path, cell_m, floor_m, outdoors):
    settings = SimSettings(scene=str(saved(tmp_path, **room(cell_m, floor_m, outdoors))))
    first, second = (random_scenario(seed, settings) for seed in (1, 2))
    assert first.scene is second.scene
    assert np.allclose(first.bounds, [(1, -2, 0), (5.8, 1.6, 2.4)])
    assert np.sum(first.given_plan.cells == FREE) * cell_m**2 == pytest.approx(4.8 * 3.6)
    assert first.scene.is_free(np.array([first.source_m, second.source_m])).all()


def test_nan_inside_walls_does_no_harm(tmp_path):
    arrays = room()
    arrays["wind"][~arrays["free"]] = np.nan
    assert np.isfinite(load_scene(saved(tmp_path, **arrays)).wind_m_s).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"wind": room()["wind"] * np.nan}, "wind is NaN"),
        ({"wind": np.moveaxis(room()["wind"], 3, 0)}, r"wind has the shape \(3, 18, 14, 10\)"),
        ({"free": room()["free"][0]}, "free has the shape"),
        ({"free": room()["free"] & False}, "has no air"),
        ({"outlet": None}, "lacks outlet"),
        ({"cell": 30}, "in metres"),
        ({"origin": np.array([0, 0, None])}, "save arrays of numbers"),
    ],
)
def test_a_bad_archive_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_scene(saved(tmp_path, **{**room(), **changes}))


@pytest.mark.parametrize(
    ("layout", "home", "wind_folder", "given"),
    [
        ("text", "", "wind_simulations/1ms", "OccupancyGrid3D.csv"),
        ("split", "", "wind_simulations/1ms", ""),
        ("components", "", "gas_simulations/sim1/wind", ""),
        ("vectors", "environment_configurations/config1", "wind", ""),
    ],
)
def test_each_gaden_layout_gives_the_mean_wind(tmp_path, layout, home, wind_folder, given):
    write_gaden(tmp_path / home, layout, wind_folder)
    scene, arrays = load_scene(tmp_path / given), room()
    assert np.allclose(scene.bounds, [(1, -2, 0), (5.8, 1.6, 2.4)])
    assert np.array_equal(scene.outlet, arrays["outlet"])
    assert np.allclose(scene.wind_m_s, arrays["wind"], atol=1e-6)


def test_of_several_gaden_winds_the_user_picks_one(tmp_path):
    for name in ("05ms", "1ms"):
        write_gaden(tmp_path, "split", f"wind_simulations/{name}")
    with pytest.raises(InputError, match="holds 2 winds"):
        load_scene(tmp_path)
    for given in ("1ms", "1ms/wind_at_cell_centers_0.csv_U"):
        assert np.allclose(load_scene(tmp_path / "wind_simulations" / given).wind_m_s, room()["wind"])


@pytest.mark.parametrize(
    ("pattern", "kept_bytes", "message"),
    [
        ("Occ*", None, "run GADEN's preprocessing on the scenario"),
        ("Occ*", 20, "is not a scene"),
        ("Occ*", 500, "18 x 14 x 10 cells"),
        ("*_1.csv_V", 500, "18 x 14 x 10 cells"),
        ("*_W", None, "needs its _U, _V and _W"),
        ("*_[UVW]", None, "has no wind files"),
    ],
)
def test_an_incomplete_gaden_scenario_is_refused(tmp_path, pattern, kept_bytes, message):
    write_gaden(tmp_path, "split")
    for path in list(tmp_path.rglob(pattern)):
        path.write_bytes(path.read_bytes()[:kept_bytes]) if kept_bytes else path.unlink()
    with pytest.raises(InputError, match=message):
        load_scene(tmp_path)
