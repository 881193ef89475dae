import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler, minmax_scale

from pdlib import SCFWTransformer, subtractive_clustering
from pdlib.leaks import weight_rows_by_their_class_mean, weight_rows_by_their_own_label

whole_numbers = st.integers(-50, 50).map(float)


def test_an_example_worked_out_by_formula():
    # Scaled: 0, 0.1, 0.2, 0.9, 1. With radius 0.5 a neighbour at distance d adds exp(-16 d²):
    # densities 2.379, 2.704, 2.380, 1.853, 1.852, so the first centre is 0.1.
    # It removes 2.704 exp(-6.25 d²): 0.050 at 0.9 and 0.017 at 1, and all of the near ones.
    # That leaves 1.803 and 1.835, so 1 is next, at 0.68 of the first. It leaves 0.079 at 0.9.
    X = [[10], [11], [12], [19], [20]]
    assert subtractive_clustering(X).tolist() == [[11], [20]]
    assert SCFWTransformer().fit(X).weights_ == pytest.approx([14.4 / 11])
    assert SCFWTransformer(center="last").fit(X).centers_ == [20]
    assert SCFWTransformer(center="mean").fit(X).centers_ == [15.5]


def test_a_middling_peak_must_be_far_from_the_centres():
    # The four rows at 0.25 keep 0.4 of the first peak, but 0.25 / 0.5 + 0.4 < 1 rejects them.
    # The three at 1 keep 0.26, and are far enough.
    X = np.repeat([0, 0.25, 1], [10, 4, 3])[:, None]
    assert subtractive_clustering(X, 0.5, 0.45).ravel().tolist() == [0, 1]
    assert subtractive_clustering(X, 0.5, 0.45, accept_ratio=0.3).ravel().tolist() == [0, 0.25, 1]


@given(arrays(float, (25, 2), elements=whole_numbers), st.randoms())
def test_centres_are_rows_whatever_their_order(X, random):
    centres = subtractive_clustering(X)
    assert all((centre == X).all(axis=1).any() for centre in centres)
    np.testing.assert_array_equal(centres, subtractive_clustering(X[random.sample(range(25), 25)]))


@given(st.integers(0, 10**6), st.floats(0.05, 2))
def test_the_series_finds_the_densest_row(seed, radius):
    random = np.random.default_rng(seed)
    column = random.lognormal(size=300) + 4 * random.integers(0, 3, 300)
    unit = minmax_scale(column)
    density = np.exp(-4 * np.subtract.outer(unit, unit) ** 2 / radius**2).sum(axis=1)
    (centre,) = SCFWTransformer(radius).fit(column[:, None]).centers_
    assert density[column == centre] == pytest.approx(density.max(), rel=2e-10)


def test_labels_are_ignored(oxford):
    with_labels, without = (SCFWTransformer().fit(oxford.X, y) for y in (oxford.y, None))
    np.testing.assert_array_equal(with_labels.weights_, without.weights_)


def test_a_constant_feature_or_a_zero_centre_gets_weight_one():
    X = np.c_[[3, 3, 3, 3], [0, 0, 0, 1]]
    assert SCFWTransformer().fit(X).weights_.tolist() == [1, 1]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("centering_step", [StandardScaler(), PCA(5), PCA(5, whiten=True)], ids=str)
def test_weightings_leave_centered_features_unchanged(centering_step, dtype, oxford):
    X = centering_step.fit_transform(oxford.X.astype(dtype))
    np.testing.assert_array_equal(SCFWTransformer().fit_transform(X), X)
    np.testing.assert_array_equal(weight_rows_by_their_class_mean(X, oxford.y), X)


def test_scfw_treats_center_within_rounding_error_as_zero():
    X = np.c_[[0.1 + 0.2 - 0.3] * 3 + [1]]
    assert SCFWTransformer().fit(X).weights_.tolist() == [1]


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_scfw_weights_are_invariant_to_units(unit, oxford):
    expected = SCFWTransformer().fit(oxford.X).weights_
    np.testing.assert_allclose(SCFWTransformer().fit(oxford.X * unit).weights_, expected)


def test_class_wise_weights_follow_the_label():
    X, y = np.c_[[1, 1, 4, 2, 2, 14]], [0, 0, 0, 1, 1, 1]
    assert weight_rows_by_their_own_label(X, y).ravel().tolist() == [2, 2, 8, 6, 6, 42]


def test_class_means_weight_by_the_label_and_spare_a_feature_whose_mean_is_zero():
    X, y = np.c_[[1, 3, 5, 7], [-2, -1, 1, 2]], [0, 0, 1, 1]
    weighted = weight_rows_by_their_class_mean(X, y)
    assert weighted.T.tolist() == [[0.5, 1.5, 7.5, 10.5], [-2, -1, 1, 2]]


def test_a_new_row_is_weighted_alike_whatever_rows_come_with_it(oxford):
    scfw = SCFWTransformer().fit(oxford.X[:150])
    np.testing.assert_array_equal(scfw.transform(oxford.X[-1:]), scfw.transform(oxford.X)[-1:])


@pytest.mark.parametrize("radius", [0.05, 0.1, 0.5, 3])
def test_a_wide_table_gets_the_first_centre_of_each_feature(radius):
    X = np.random.default_rng(0).lognormal(size=(300, 120)).round(1)
    X[:, 0] = np.tile([0, 1], 150)  # a tie, which the smaller value wins
    expected = [subtractive_clustering(x[:, None], radius, max_centers=1).item() for x in X.T]
    assert SCFWTransformer(radius).fit(X).centers_.tolist() == expected
