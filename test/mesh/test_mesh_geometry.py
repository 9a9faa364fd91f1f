import itertools

import numpy as np
import pytest
import trimesh
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from plume_common.errors import InputError
from seg_nodes.mesh import polygons
from seg_nodes.mesh.descriptors import machined
from seg_nodes.mesh.descriptors.rays import FAR, ball_radii, cone_lengths
from seg_nodes.mesh.descriptors.sets import CURRENT_SET, describe, family_of_columns
from seg_nodes.mesh.descriptors.shape import Shape
from seg_nodes.mesh.graph_cut import minimise_potts
from seg_nodes.mesh.patches import N_PATCHES, build_patches
from seg_nodes.mesh.polygons import as_polygons
from seg_nodes.mesh.repair import components
from seg_nodes.mesh.smoothing import Smoother
from seg_nodes.mesh.surface import build_surface
from seg_nodes.mesh.views import one_view_crops

SPHERE = trimesh.creation.icosphere(4)
UNIT_AREA_RADIUS = (4 * np.pi) ** -0.5
TRIANGLE = np.eye(3)


def prepared(mesh):
    surface = build_surface(as_polygons(mesh))
    return surface, build_patches(surface)


def test_a_sphere_has_its_known_curvature_and_thickness():
    surface, patches = prepared(SPHERE)
    mean_trace = surface.areas @ surface.curvature_tensors()[:, ::4].sum(axis=1)
    assert mean_trace == pytest.approx(2 / UNIT_AREA_RADIUS, rel=0.01)
    chords = cone_lengths(patches, -1, ((60, 4),))
    assert np.quantile(chords, [0.01, 0.95]) == pytest.approx(UNIT_AREA_RADIUS, rel=0.02)
    assert np.median(ball_radii(patches, -1)) == pytest.approx(UNIT_AREA_RADIUS, rel=0.1)
    assert (cone_lengths(patches, 1, ((60, 4),)) == FAR).all()


@pytest.mark.parametrize("share_reversed", [0.5, 1])
def test_any_winding_ends_up_facing_outwards(share_reversed):
    faces = SPHERE.faces.copy()
    is_reversed = np.random.default_rng(0).random(len(faces)) < share_reversed
    faces[is_reversed] = faces[is_reversed, ::-1]
    surface = build_surface(as_polygons((SPHERE.vertices, faces)))
    assert ((surface.normals * surface.centres).sum(axis=1) > 0).all()
    assert (surface.bends > -1e-9).all()


def test_a_stepped_shaft_has_its_axis_and_each_step_its_length():
    turn = Rotation.random(random_state=0)
    shaft = trimesh.creation.revolve([(0, 0), (2, 0), (2, 1.5), (1, 1.5), (1, 6), (0, 6)], sections=48)
    shape = Shape(*prepared((turn.apply(shaft.vertices), shaft.faces)))
    axis, scale = turn.apply([0, 0, 1]), shaft.area**0.5
    assert abs(shape.lathe_axis[0] @ axis) > 0.999
    radii, is_wall = machined.profile(shape)[0] * scale, np.abs(shape.normals @ axis) < 0.01
    lengths = np.exp(machined.facet(shape)[0][:, 3]) * scale * 12**0.5
    for radius, length in ((2, 1.5), (1, 4.5)):
        assert np.median(lengths[is_wall & (np.abs(radii - radius) < 0.05)]) == pytest.approx(length, rel=0.2)


def test_crops_see_all_sides_and_most_leave_out_what_is_hidden():
    surface, patches = prepared(trimesh.creation.annulus(1, 1.3, 8))
    crops = list(one_view_crops(surface, patches, 8, np.random.default_rng(0)))
    is_inside = (surface.normals * surface.centres)[:, :2].sum(axis=1) < -1e-3
    assert np.any([is_seen for _, is_seen in crops], axis=0)[~is_inside].mean() > 0.99
    assert np.median([surface.areas @ (is_seen & is_inside) for _, is_seen in crops]) < 0.08
    for crop, is_seen in crops:
        facing = polygons.area_vectors(crop.vertices.reshape(-1, 3, 3))
        assert ((facing * surface.normals[is_seen]).sum(axis=1) > 0).all()
        assert np.linalg.norm(facing.sum(axis=0)) > 0.25 * crop.face_areas().sum()


@pytest.mark.parametrize("winding", [1, -1])
def test_a_scan_of_a_hollow_shape_faces_the_camera_in_any_winding(winding):
    ring = trimesh.creation.torus(3, 0.5)
    is_seen = (ring.triangles_center[:, 0] < -1) & (ring.face_normals[:, 0] > 0)
    surface = build_surface(as_polygons((ring.vertices, ring.faces[is_seen, ::winding])))
    assert (surface.normals[:, 0] > 0).all() and surface.one_sidedness > 0.4


def test_a_cracked_box_is_welded_and_refined_without_gaps():
    corners = trimesh.creation.box((1, 2, 3)).triangles.reshape(-1, 3)
    corners = corners + np.random.default_rng(0).normal(scale=1e-4, size=corners.shape)
    surface = build_surface(as_polygons((corners, np.arange(36).reshape(12, 3))))
    assert len(surface.areas) > N_PATCHES
    assert (np.bincount(surface.pairs.ravel()) == 3).all()


def test_descriptors_do_not_depend_on_pose_scale_or_face_order():
    rng = np.random.default_rng(0)
    vertices = SPHERE.vertices * (1, 2, 3) + 0.2 * np.sin(3 * SPHERE.vertices[:, [1, 2, 0]] + (1, 2, 3))
    moved = Rotation.random(random_state=1).apply(vertices) * 250 + 1000
    first = describe(*prepared((vertices, SPHERE.faces)), CURRENT_SET)
    second = describe(*prepared((moved, rng.permutation(SPHERE.faces))), CURRENT_SET)
    assert first.shape == (N_PATCHES, len(family_of_columns(CURRENT_SET)))
    assert np.quantile(np.abs(first - second), 0.999) < 0.01


@settings(max_examples=12)
@given(
    st.lists(st.tuples(*[st.sampled_from([0, 1, 2, -3, 1e-7, 400])] * 3), min_size=6, max_size=6),
    st.lists(st.tuples(*[st.integers(0, 5)] * 3), min_size=1, max_size=6),
)
def test_any_heap_of_triangles_gives_a_connected_surface_and_finite_descriptors(vertices, faces):
    assume(as_polygons((vertices, faces)).face_areas().sum() > 0.1)
    surface, patches = prepared((vertices, faces))
    assert components(surface.pairs, len(surface.areas)).max() == 0
    np.testing.assert_allclose(surface.face_shares.sum(axis=1), np.ones((len(faces), 1)))
    assert np.isfinite(describe(surface, patches, CURRENT_SET)).all()


@given(st.lists(st.floats(0.2, 1), min_size=4, max_size=20), st.integers(0, 100))
def test_a_face_that_is_not_convex_keeps_its_area(radii, seed):
    outline = np.array(radii) * np.exp(2j * np.pi * np.arange(len(radii)) / len(radii))
    points = np.column_stack([outline.real, outline.imag, np.zeros(len(radii))])
    mesh = as_polygons((Rotation.random(random_state=seed).apply(points), [range(len(radii))]))
    assert mesh.face_areas()[0] == pytest.approx((outline.conj() * np.roll(outline, -1)).imag.sum() / 2)


@pytest.mark.parametrize(
    ("mesh", "cause"),
    [
        ((TRIANGLE, [(0, 1, 2), (0, 1, 3)]), "face 1 uses vertex 3, but the mesh has 3 vertices"),
        ((TRIANGLE, [(0, 1, -1)]), "face 0 uses vertex -1"),
        ((TRIANGLE * [1, 1, np.nan], [(0, 1, 2)]), "NaN or infinite"),
        ((TRIANGLE, [(0, 1)]), "face 0 has 2 corners"),
        ((TRIANGLE, [(0, 1, 1.5)]), "fractions"),
        ((TRIANGLE, []), "no faces"),
        ((TRIANGLE[:, :2], [(0, 1, 2)]), r"shape \(3, 2\)"),
        ((TRIANGLE, [(0, 1, 1)]), "no area"),
        ("chair.off", "not a mesh"),
    ],
)
def test_a_bad_mesh_is_refused_with_its_cause(mesh, cause):
    with pytest.raises(InputError, match=cause):
        build_surface(as_polygons(mesh))


def test_an_oversized_mesh_is_refused(monkeypatch):
    monkeypatch.setattr(polygons, "MAX_TRIANGLES", 5000)
    with pytest.raises(InputError, match="5,120 triangles; simplify it to 5,000"):
        as_polygons(SPHERE)


@given(st.integers(0, 10_000))
def test_the_cut_between_two_labels_is_the_best_possible(seed):
    rng = np.random.default_rng(seed)
    pairs = np.array(list(itertools.combinations(range(8), 2)))[rng.random(28) < 0.4]
    costs, weights = rng.random((8, 2)), rng.random(len(pairs)) / 2
    start, is_free = np.arange(8) % 2, np.arange(8) >= 2

    def energy(labels):
        return costs[np.arange(8), labels].sum() + weights @ (labels[pairs[:, 0]] != labels[pairs[:, 1]])

    best = min(energy(np.array((0, 1, *rest))) for rest in itertools.product((0, 1), repeat=6))
    assert energy(minimise_potts(costs, pairs, weights, start, is_free)) == pytest.approx(best)


def test_smoothing_removes_a_clump_and_moves_a_border_into_the_crease():
    heights = np.linspace(-2, 2, 81)
    peanut = trimesh.creation.revolve(
        np.column_stack([np.sqrt(1.2 - (abs(heights) - 0.9) ** 2 / 1.01), heights])
    )
    surface, patches = prepared(peanut)
    lean = np.clip((patches.centres[:, 2] - 0.025) * 5, -0.5, 0.5)
    lean[
        np.linalg.norm(patches.centres - patches.centres[patches.centres[:, 0].argmax()], axis=1) < 0.03
    ] *= -0.3
    scores, truth = np.column_stack([0.5 - lean, 0.5 + lean]), peanut.triangles_center[:, 2] > 0
    smoother = Smoother(surface, patches)
    assert np.mean(smoother.face_labels(scores, 0) != truth) > 0.02
    np.testing.assert_array_equal(smoother.face_labels(scores, 0.02), truth)
