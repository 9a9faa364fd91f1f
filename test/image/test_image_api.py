import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import ndimage

from plume_common.errors import InputError
from seg_nodes import segment_image
from seg_nodes.image.settings import METHODS

every_method = pytest.mark.parametrize("method", METHODS)


def stripes_and_disc(count=4, shape=(120, 150)):
    y, x = np.indices(shape)
    truth = x * (count - 1) // shape[1]
    truth[np.hypot(y - 50, x - 70) < 25] = count - 1
    return truth


def noisy(values, deviation):
    return values + np.random.default_rng(0).normal(0, deviation, np.shape(values))


def salted(image, share):
    draw = np.random.default_rng(0).random(image.shape)
    return np.where(draw < share, 255 * (draw < share / 2), image).astype(np.uint8)


@every_method
@pytest.mark.parametrize("count", [2, 5, 8])
def test_counts_the_classes_of_a_noisy_image_and_numbers_them_from_dark_to_light(method, count):
    truth = stripes_and_disc(count)
    result = segment_image(noisy(10 * truth + 100, 1.5), method=method)
    assert (result.n_clusters, result.method) == (count, method)
    assert np.mean(result.labels == truth) > 0.98
    assert result.centers[:, 0] == pytest.approx(100 + 10 * np.arange(count), abs=1.5)


def test_the_default_finds_classes_closer_together_than_the_noise():
    truth = stripes_and_disc(3)
    assert np.mean(segment_image(noisy(truth, 1.2)).labels == truth) > 0.98


@every_method
def test_salt_and_pepper_gets_no_cluster_of_its_own(method):
    truth = stripes_and_disc()
    result = segment_image(salted(50 + 50 * truth, 0.2), method=method)
    assert result.n_clusters == 4
    assert np.mean(result.labels == truth) > 0.98


def test_a_blurred_edge_gets_no_cluster_of_its_own():
    truth = stripes_and_disc(3)
    result = segment_image(ndimage.gaussian_filter(100.0 * truth, 1))
    assert result.n_clusters == 3
    assert np.mean(result.labels == truth) > 0.98


def test_lines_one_pixel_wide_survive():
    y, x = np.indices((100, 120))
    truth = (x % 20 == 7) | (y % 20 == 7)
    assert np.mean(segment_image(noisy(200 * truth, 10)).labels[truth] == 1) > 0.95


@every_method
def test_colours_of_one_brightness_are_told_apart(method):
    truth = stripes_and_disc(3)
    colours = np.array([[200, 50, 50], [50, 205, 50], [50, 50, 210]])
    result = segment_image(noisy(colours[truth], 10).astype(np.uint8), method=method)
    assert np.mean(result.labels == truth) > 0.99
    assert result.centers == pytest.approx(colours, abs=4)


@every_method
def test_a_volume_is_segmented_whole(method):
    z, y, x = np.indices((30, 32, 34))
    truth = np.where(x > 26, 2, (z - 15) ** 2 + (y - 15) ** 2 + (x - 12) ** 2 < 100)
    assert np.mean(segment_image(noisy(truth, 0.2), method=method).labels == truth) > 0.99


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [("u1", 60, 9), (">u2", 20_000, 0), ("i2", 900, -1000), ("f2", 1, 0), ("f4", 1e-20, 0), ("f8", 1, 1e9)],
)
def test_type_and_units_change_only_the_centres(dtype, scale, offset):
    truth = stripes_and_disc()
    result = segment_image((truth * scale + offset).astype(dtype))
    assert np.array_equal(result.labels, truth)
    assert (result.centers[:, 0] - offset) / scale == pytest.approx(range(4), abs=1e-3)


@every_method
@pytest.mark.parametrize("mark", ["nan", "inf", "zero", "mask", "alpha"])
def test_invalid_pixels_get_minus_one_and_sway_nothing(method, mark):
    truth = stripes_and_disc(3)
    depth, holes = noisy(truth + 5.0, 0.05), np.random.default_rng(1).random(truth.shape) < 0.1
    holes[:30, :30] = True
    image = {
        "nan": np.where(holes, np.nan, depth),
        "inf": np.where(holes, np.inf, depth),
        "zero": np.where(holes, 0, 1000 * depth).astype(np.uint16),
        "mask": np.ma.array(np.where(holes, -99, depth), mask=holes),
        "alpha": np.dstack([np.where(holes, -99, depth), ~holes]),
    }[mark]
    result = segment_image(image, method=method, zero_is_invalid=mark == "zero")
    assert np.array_equal(result.labels < 0, holes)
    assert np.mean(result.labels[~holes] == truth[~holes]) > 0.99


def test_sparse_depth_is_joined_across_its_holes():
    truth = stripes_and_disc(3)
    kept = np.random.default_rng(1).random(truth.shape) < 0.1
    labels = segment_image(np.where(kept, noisy(truth, 0.1), np.nan)).labels
    assert np.mean(labels[kept] == truth[kept]) > 0.99


def test_a_wholly_transparent_image_is_refused_unless_alpha_is_ignored():
    truth = stripes_and_disc()
    image = np.dstack([truth, truth, truth, 0 * truth])
    with pytest.raises(InputError, match=r"wholly transparent.*ignore_alpha"):
        segment_image(image)
    assert np.array_equal(segment_image(image, ignore_alpha=True).labels, truth)


def test_one_wild_value_does_not_flatten_the_rest():
    truth = stripes_and_disc()
    image = noisy(truth, 0.05)
    image[5, 5] = 1e30
    assert np.mean(segment_image(image, 4).labels == truth) > 0.99


@every_method
def test_a_constant_image_is_one_cluster(method):
    result = segment_image(np.full((20, 30), 7.5), method=method)
    assert not result.labels.any()
    assert result.centers.tolist() == [[7.5]]
    assert result.quality.uniformity == 1


@every_method
def test_more_clusters_than_values_gives_one_per_value_and_says_so(method):
    result = segment_image(stripes_and_disc(3), 9, method=method)
    assert result.n_clusters == 3
    assert "too few distinct values for 9" in result.summary


def test_a_count_is_honoured_where_denoising_leaves_one_region():
    image = noisy(np.zeros((60, 60)), 1)
    assert segment_image(image).n_clusters == 1
    assert np.unique(segment_image(image, 4).labels).tolist() == [0, 1, 2, 3]


def test_a_tiny_image_is_not_filtered():
    assert segment_image([[0, 9], [9, 0]]).labels.tolist() == [[0, 1], [1, 0]]


def test_more_smoothing_leaves_less_border():
    texture = ndimage.gaussian_filter(noisy(np.zeros((120, 150)), 1), 3)
    fine, coarse = (segment_image(texture, 3, smoothing=value).labels for value in (0.3, 30))
    assert np.count_nonzero(np.diff(coarse)) < np.count_nonzero(np.diff(fine))


def test_uniformity_follows_sahoos_formula():
    image = noisy(10 * stripes_and_disc(), 1)
    result = segment_image(image, 4)
    scatter = sum(image[result.labels == k].var() * np.sum(result.labels == k) for k in range(4))
    assert result.quality.uniformity == pytest.approx(1 - 2 * 3 * scatter / image.size / np.ptp(image) ** 2)


@every_method
def test_a_run_repeats_exactly_and_leaves_its_input_alone(method):
    image = noisy(1000 + 50 * stripes_and_disc(), 30).astype(np.uint16)
    image.flags.writeable = False
    first, second = (segment_image(image, method=method) for _ in range(2))
    assert np.array_equal(first.labels, second.labels)
    assert first.quality == second.quality


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.zeros((0, 5)), {}, r"empty \(0 x 5\)"),
        (np.zeros(5), {}, r"shape \(5,\); pass \(height, width\)"),
        (np.zeros((2, 2), complex), {}, "complex128 values"),
        (np.full((4, 4), np.nan), {}, "no valid pixel"),
        (np.broadcast_to(0, (10_000, 10_000)), {}, "over the limit of 36,000,000 pixels"),
        (np.eye(4), {"n_clusters": 65}, "n_clusters is 65; set it to a whole number from 0 to 64"),
        (np.eye(4), {"method": "slic"}, "one of regions, frfcm, imfpso"),
    ],
)
def test_bad_input_is_refused_by_name(image, options, message):
    with pytest.raises(InputError, match=message):
        segment_image(image, **options)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=150)
@given(
    arrays.arrays(
        st.sampled_from([np.bool_, np.uint8, np.uint16, np.int64, np.float32]),
        st.tuples(st.sampled_from([(), (1,), (6,)]), *[st.sampled_from([1, 2, 13, 60])] * 2).flatmap(
            lambda parts: st.sampled_from([(*parts[0], *parts[1:], channels) for channels in (1, 3)])
        ),
    ),
    st.sampled_from([None, 1, 2, 7]),
    st.sampled_from(METHODS),
)
def test_any_array_gets_labels_that_match_its_centres(image, count, method):
    valid = np.isfinite(image).all(axis=-1)
    if not valid.any():
        return
    result = segment_image(image, count, method=method)
    assert np.array_equal(result.labels >= 0, valid)
    assert np.unique(result.labels[valid]).tolist() == list(range(result.n_clusters))
    assert np.isfinite(result.centers).all()
    assert result.n_clusters <= (count or 24)
