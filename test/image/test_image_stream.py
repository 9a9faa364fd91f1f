import itertools

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

from plume_common.errors import InputError
from seg_nodes import ImageStream, segment_image
from seg_nodes.image.changes import find_shift
from seg_nodes.image.preview import draw_overlay
from seg_nodes.image.settings import METHODS

PHOTOGRAPH = data.coffee()[::2, ::2]
BANDS = np.repeat([[40.0, 120.0, 200.0]], 40, axis=1).repeat(90, axis=0)


def run(frames, **settings):
    rng, stream = np.random.default_rng(0), ImageStream(**settings)
    return [stream.segment(frame + rng.normal(0, 2, frame.shape)) for frame in frames]


def stands_alone(labels, place):
    inside = np.zeros(labels.shape, bool)
    inside[place] = True
    found = labels == np.bincount(labels[inside]).argmax()
    return (found & inside).sum() > 0.85 * (found | inside).sum()


@pytest.mark.parametrize("method", METHODS)
def test_a_still_scene_keeps_its_labels_through_noise_and_changes_of_exposure(method):
    maps = run([PHOTOGRAPH * gain for gain in (1, 1, 1, 1.1, 0.9)], method=method)
    assert maps[0].max() > 1
    assert all(np.array_equal(labels, maps[0]) for labels in maps)


def test_a_passing_object_is_followed_under_one_label_and_leaves_no_trail():
    scene = data.astronaut()[:401, :403]  # odd sides, and large enough to be thinned
    places = [np.s_[151:230, left : left + 80] for left in (21, 70, 133)]
    frames = [scene.copy() for _ in places]
    for frame, place in zip(frames, places, strict=True):
        frame[place] = (0, 255, 0)
    first, *passing, last = run([scene, *frames, scene])
    assert all(map(stands_alone, passing, places))
    assert len({labels[place][40, 40] for labels, place in zip(passing, places, strict=True)}) == 1
    assert np.mean(first == last) > 0.98


@pytest.mark.parametrize("count", [None, 4])
def test_labels_move_with_a_pan(count):
    maps = run([PHOTOGRAPH[:, left : left + 220] for left in range(0, 45, 9)], n_clusters=count)
    for before, after in itertools.pairwise(maps):
        assert np.mean(before[:, 9:] == after[:, :-9]) > 0.9
        assert 0 <= after.min() < after.max() < (count or 24)


def test_a_change_too_slow_to_see_between_frames_adds_up():
    place, stain = np.s_[30:60, 5:35], np.zeros_like(BANDS)
    stain[place] = 1
    assert stands_alone(run([BANDS + level * stain for level in range(0, 44, 2)])[-1], place)


def test_another_scene_or_size_starts_afresh_and_a_bad_frame_changes_nothing():
    stream = ImageStream()
    for frame in (
        BANDS,
        255 - BANDS,
        BANDS[:50],
        np.dstack([BANDS[:50]] * 3),
        np.zeros((1, 1)),
        np.ones((1, 1)),
    ):
        assert np.array_equal(stream.segment(frame), segment_image(frame).labels)
        with pytest.raises(InputError, match="the frame has shape"):
            stream.segment(np.zeros((5, 6, 7)))


@pytest.mark.parametrize("seed", range(8))
def test_exactly_the_valid_pixels_of_any_frames_get_a_label(seed):
    rng = np.random.default_rng(seed)
    shape, count = rng.integers(1, 40, 2), int(rng.integers(4))
    scene, stream = ndimage.gaussian_filter(rng.normal(size=shape), 2), ImageStream(count, max_clusters=3)
    for _ in range(5):
        frame = np.roll(scene, rng.integers(3), axis=1)
        frame.ravel()[1:][rng.random(frame.size - 1) < rng.choice([0, 0.3])] = np.nan
        labels = stream.segment(frame)
        assert np.array_equal(labels < 0, np.isnan(frame))
        assert labels.max() < (count or 3)
        assert draw_overlay(frame, labels).shape == (*shape, 3)


@pytest.mark.parametrize("seed", range(5))
def test_a_shift_is_found_to_a_fraction_of_a_pixel(seed):
    shift = np.random.default_rng(seed).uniform(-12, 12, 2)
    before = PHOTOGRAPH[..., 1].astype(np.float32)
    after = ndimage.shift(before, shift, mode="nearest")
    assert find_shift(before[None], after[None]) == pytest.approx(shift, abs=0.25)
