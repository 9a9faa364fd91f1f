import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import ndimage
from skimage.morphology import reconstruction

from seg_nodes.image.filters import median, open_and_close
from seg_nodes.image.graph import RegionGraph
from seg_nodes.palette import label_colours


def planes(most_axes):
    shapes = arrays.array_shapes(min_dims=2, max_dims=most_axes, max_side=9)
    return st.builds(
        lambda shape, seed: np.random.default_rng(seed).integers(65536, size=shape, dtype=np.uint16),
        shapes,
        st.integers(0, 999),
    )


@given(planes(2))
def test_the_median_is_scipys(plane):
    assert np.array_equal(median(plane), ndimage.median_filter(plane, 3, mode="nearest"))


@given(planes(3))
def test_reconstruction_is_scikit_images(plane):
    opened = reconstruction(ndimage.minimum_filter(plane, 3), plane)
    closed = reconstruction(ndimage.maximum_filter(opened, 3), opened, "erosion")
    assert np.array_equal(open_and_close(plane), closed)


@given(planes(3))
def test_merged_regions_are_connected_and_know_their_area_and_mean(plane):
    graph = RegionGraph(plane[None], np.ones(plane.shape, bool))
    for price in (1e7, 1e8, 3e8):
        graph.merge(price, np.ones(1))
    graph.absorb_scraps(2, 1)
    regions = graph.region_map()
    assert regions.max() + 1 == len(graph.table)
    for region, (area, mean) in enumerate(graph.table):
        assert ndimage.label(regions == region)[1] == 1
        assert (area, mean) == pytest.approx(
            (np.sum(regions == region), plane[regions == region].mean()), 1e-4
        )


def test_a_border_goes_once_its_price_passes_the_error_that_it_saves():
    halves = np.repeat([[0, 10]], 4, axis=0).repeat(3, axis=1)  # merging adds 24 x 5 x 5 along 4 pixels
    graph = RegionGraph(halves[None], np.ones(halves.shape, bool))
    for price, count in ((1, 2), (149, 2), (151, 1)):
        graph.merge(price, np.ones(1))
        assert len(graph.table) == count


def test_labels_have_colours_of_their_own():
    assert len(np.unique(label_colours(np.arange(-1, 200)), axis=0)) == 201
