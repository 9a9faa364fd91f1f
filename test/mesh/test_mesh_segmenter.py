import json
import pickle

import numpy as np
import pytest
import trimesh

from plume_common.errors import InputError
from seg_nodes import MeshSegmenter
from seg_nodes.mesh import cache
from seg_nodes.mesh.descriptors.sets import describe
from seg_nodes.mesh.elm import HiddenLayer, Regression, Samples
from seg_nodes.mesh.generated import bolt, stool
from seg_nodes.mesh.patches import build_patches
from seg_nodes.mesh.polygons import area_vectors, as_polygons
from seg_nodes.mesh.settings import TrainSettings
from seg_nodes.mesh.storage import load_arrays, save_arrays
from seg_nodes.mesh.surface import build_surface
from seg_nodes.mesh.tuning import tune_layer

(VERTICES, FACES), TRUTH = bolt(50, sides=18)
QUICK = {"hidden_units": 200, "iterations": 0, "views": 0}


def accuracy(segmenter, mesh, truth):
    return np.average(segmenter.predict(mesh) == truth, weights=as_polygons(mesh).face_areas())


def test_a_new_bolt_is_labelled_with_names_and_confidences(bolts):
    result = bolts.segment(trimesh.Trimesh(VERTICES, FACES, process=False))
    assert result.part_names == ["flange", "head", "shank", "thread"]
    assert np.mean(result.labels == TRUTH) > 0.97
    assert 0.9 < result.confidences.mean() <= result.confidences.max() <= 1
    assert result.familiarity > 0.99 and not result.warning


def test_a_shape_of_another_kind_gets_a_warning_and_low_confidence(bolts):
    result = bolts.segment(stool(0, sides=6)[0])
    assert result.confidences.max() < 0.1 and "unlike the model's training meshes" in result.warning


@pytest.mark.parametrize("as_numbers", [False, True])
def test_unlabelled_faces_are_not_learnt(as_numbers):
    truth = np.unique(TRUTH, return_inverse=True)[1] if as_numbers else TRUTH
    is_known = np.random.default_rng(0).random(len(truth)) < 0.4
    given = [label if known else -1 for label, known in zip(truth.tolist(), is_known, strict=True)]
    segmenter = MeshSegmenter(**QUICK).fit([(VERTICES, FACES)], [given])
    assert segmenter.model.parts.tolist() == np.unique(truth).tolist()
    assert np.mean((segmenter.predict((VERTICES, FACES)) == truth)[~is_known]) > 0.95


def test_training_on_views_teaches_scans_and_leaves_whole_meshes_alone(tmp_path):
    meshes, labels = zip(*(bolt(seed, sides=18) for seed in (50, 1)), strict=True)
    plain = MeshSegmenter(cache=tmp_path, **QUICK).fit(meshes, labels)
    MeshSegmenter(cache=tmp_path, **QUICK | {"views": 3}).fit(meshes, labels).save(tmp_path / "model.npz")
    with_views = MeshSegmenter.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(with_views.model.output, plain.model.output)
    assert with_views.model.suited_to(0.0) is with_views.model

    is_seen = area_vectors(VERTICES[FACES])[:, 0] > 0
    scan = VERTICES, FACES[is_seen]
    result = with_views.segment(scan)
    assert np.mean(result.labels == TRUTH[is_seen]) > 0.93 and not result.warning
    assert plain.segment(scan).familiarity < result.familiarity


def test_labels_follow_the_order_of_the_faces(bolts):
    order = np.random.default_rng(0).permutation(len(FACES))
    expected = bolts.predict((VERTICES, FACES))[order]
    np.testing.assert_array_equal(bolts.predict((VERTICES, FACES[order])), expected)


def test_a_much_finer_tessellation_is_labelled_as_well(bolts):
    assert accuracy(bolts, *bolt(50, sides=150)) > 0.97


def test_an_open_unwelded_non_manifold_mesh_with_empty_faces_is_labelled(bolts):
    kept = np.flatnonzero(np.arange(len(FACES)) % 40)
    kept = np.append(kept, kept[:50])
    corners = VERTICES[FACES[kept]]
    fin = corners[:1].copy()
    fin[0, 2] = 1.02 * fin[0, :2].mean(axis=0)
    corners = np.concatenate([corners, fin, corners[:5, [0, 0, 1]]])
    labels = bolts.predict((corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3)))
    assert len(labels) == len(corners)
    assert np.mean(labels[: len(kept)] == TRUTH[kept]) > 0.95


def test_meshes_of_loose_pieces_train_and_numbers_come_back_as_given():
    number = np.vectorize({"seat": -4, "leg": 70, "rail": 3}.get)
    # Stools of 3, 4 and 5 legs to train on, and another of 5.
    meshes, names = zip(*(stool(seed, sides=6) for seed in (3, 0, 1, 2)), strict=True)
    segmenter = MeshSegmenter(**QUICK).fit(meshes[:3], map(number, names[:3]))
    assert segmenter.model.parts.tolist() == [-4, 3, 70]
    assert accuracy(segmenter, meshes[3], number(names[3])) > 0.95


def test_one_mesh_trains_repeatably_and_its_descriptors_are_cached(tmp_path, monkeypatch):
    def fit():
        return MeshSegmenter(cache=tmp_path, **QUICK).fit([(VERTICES, FACES)], [TRUTH.tolist()]).model

    first = fit()
    assert first.training["validation_accuracy"] is None
    (entry,) = tmp_path.glob("*.npz")
    entry.write_bytes(entry.read_bytes()[:1000])
    np.testing.assert_array_equal(fit().output, first.output)
    monkeypatch.delattr(cache, "describe")
    np.testing.assert_array_equal(fit().output, first.output)


def test_the_optimiser_turns_down_a_family_of_noise():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(3, 300, 6)).astype(np.float32)
    folds = [Samples(x, np.eye(2)[1 * (x[:, 0] * x[:, 1] > 0)], np.ones(300)) for x in inputs]
    families = np.array([0, 0, 1, 1, 2, 2])
    plain = HiddenLayer(rng.normal(scale=1.2, size=(6, 40)), rng.normal(scale=0.5, size=40))
    tuned = tune_layer(plain, folds[:2], families, TrainSettings(), progress=False)

    def unseen_accuracy(layer):
        output = Regression(folds[:2], [layer(fold.inputs) for fold in folds[:2]]).solve()
        return np.mean((layer(inputs[2]) @ output).argmax(axis=1) == folds[2].targets.argmax(axis=1))

    assert unseen_accuracy(tuned) > unseen_accuracy(plain) + 0.1


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([TRUTH], "2 meshes and 1 sets of labels"),
        ([TRUTH, TRUTH[1:]], f"mesh 1: there are {len(TRUTH) - 1} labels for {len(TRUTH)} faces"),
        ([TRUTH, [None, *TRUTH[1:]]], "mesh 1: some labels are missing"),
        ([TRUTH, [np.nan, *TRUTH[1:]]], "mesh 1: some labels are missing"),
        ([TRUTH, np.full(len(TRUTH), np.nan)], "mesh 1: some labels are missing"),
        ([TRUTH, np.ones(len(TRUTH))], "some meshes are labelled with names and some with numbers"),
        ([TRUTH, np.full(len(TRUTH), -1)], "mesh 1: every face is unlabelled"),
        ([np.ones(len(TRUTH))] * 2, "distinct labels is 1;"),
        ([np.arange(len(TRUTH))] * 2, "label 2 to 100 parts"),
    ],
)
def test_labels_that_do_not_fit_are_refused(labels, cause):
    with pytest.raises(InputError, match=cause):
        MeshSegmenter().fit([(VERTICES, FACES)] * 2, labels)


def test_predicting_needs_a_model(tmp_path):
    with pytest.raises(InputError, match="call fit"):
        MeshSegmenter().predict((VERTICES, FACES))
    with pytest.raises(InputError, match=r"there is no model .*absent\.npz"):
        MeshSegmenter.load(tmp_path / "absent.npz")


def test_a_saved_model_gives_the_same_result(bolts, bolt_model):
    before, after = (one.segment((VERTICES, FACES)) for one in (bolts, MeshSegmenter.load(bolt_model)))
    np.testing.assert_array_equal(after.labels, before.labels)
    np.testing.assert_array_equal(after.confidences, before.confidences)


def test_a_version_1_model_still_gives_its_labels(fixtures):
    """If this fails, restore descriptor set 1 and put the change in a new set. Never remake the fixtures."""
    expected = load_arrays(fixtures / "result_v1.npz")
    mesh = as_polygons((expected["vertices"], expected["faces"]))
    result = MeshSegmenter.load(fixtures / "model_v1.npz").segment(mesh)
    np.testing.assert_array_equal(result.labels, expected["labels"])
    np.testing.assert_allclose(result.confidences, expected["confidences"], atol=0.01)
    surface = build_surface(mesh)
    means = describe(surface, build_patches(surface), 1).mean(axis=0)
    np.testing.assert_allclose(means, expected["descriptor_means"], atol=0.005)
    assert result.familiarity is None and not result.warning


def test_a_version_1_model_is_saved_whole_again(fixtures, tmp_path):
    MeshSegmenter.load(fixtures / "model_v1.npz").save(tmp_path / "again.npz")
    before, after = load_arrays(fixtures / "model_v1.npz"), load_arrays(tmp_path / "again.npz")
    assert json.loads(str(before.pop("header"))).items() <= json.loads(str(after.pop("header"))).items()
    np.testing.assert_equal(after, before)


def test_a_failed_save_leaves_the_old_model(bolts, tmp_path, monkeypatch):
    def fail(_):
        raise OSError("disk full")

    path = tmp_path / "model.npz"
    path.write_bytes(b"old")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        bolts.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-200],
        lambda content: content[:9000] + bytes([content[9000] ^ 1]) + content[9001:],
        lambda content: pickle.dumps({}),
    ],
)
def test_a_damaged_model_is_refused(bolt_model, tmp_path, damage):
    (tmp_path / "model.npz").write_bytes(damage(bolt_model.read_bytes()))
    with pytest.raises(InputError, match=r"model\.npz is damaged or is not a mesh model"):
        MeshSegmenter.load(tmp_path / "model.npz")


@pytest.mark.parametrize(
    ("header", "arrays", "cause"),
    [
        ({"version": 3}, {}, "made by a later release"),
        ({"descriptor_set": 99}, {}, "made by a later release"),
        ({"parts": ["a", "b"]}, {}, "damaged"),
        ({"strangeness_limit": 0}, {}, "damaged"),
        ({"for_scans": {}}, {}, "damaged"),
        ({}, {"memory": np.zeros((5, 3))}, "damaged"),
        ({}, {"mean": np.array([{}])}, "damaged"),
    ],
)
def test_a_model_from_elsewhere_is_refused(bolt_model, tmp_path, header, arrays, cause):
    stored = load_arrays(bolt_model)
    stored["header"] = json.dumps(json.loads(str(stored["header"])) | header)
    save_arrays(tmp_path / "model.npz", **stored | arrays)
    with pytest.raises(InputError, match=cause):
        MeshSegmenter.load(tmp_path / "model.npz")
