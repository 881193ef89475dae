from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pdlib.bat_elm
from pdlib import BatELMClassifier, bat_minimize
from pdlib._solvers.swarm import SwarmScorer
from pdlib.bat import ORDERS, random_search
from pdlib.leaks import search_on_test_labels

BOX = [(-2, 2)] * 6


def bowl(x):
    return ((x - 0.7) ** 2).sum(axis=-1)


@pytest.mark.parametrize("order", ORDERS)
def test_bats_beat_random_search_at_the_same_budget(order):
    bats, draws = (
        [search(bowl, BOX, vectorized=True, rng=seed) for seed in range(15)]
        for search in (partial(bat_minimize, order=order), random_search)
    )
    assert {found.nfev for found in bats + draws} == {2020}
    assert np.median([b.fun for b in bats]) < np.median([d.fun for d in draws]) / 3
    assert len({b.fun for b in bats}) == 15


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("scale", [1e-3, 1000, np.logspace(-6, 6, 6)])
def test_bat_minimize_is_invariant_to_units_of_each_bound(scale, order):
    offset = 7 * scale
    bounds = (np.transpose(BOX) * scale + offset).T
    expected = bat_minimize(bowl, BOX, order=order, rng=0)
    result = bat_minimize(lambda x: bowl((x - offset) / scale), bounds, order=order, rng=0)
    np.testing.assert_allclose(result.history, expected.history, rtol=1e-6)


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(0, 8), st.sampled_from(list(ORDERS)))
def test_the_result_is_the_best_point_tried_and_all_are_in_bounds(seed, n_bats, n_iter, order):
    tried = []
    budget = {"n_bats": n_bats, "n_iter": n_iter, "rng": seed, "order": order}
    found = bat_minimize(lambda x: tried.append(x) or bowl(x), BOX, **budget)
    assert len(tried) == found.nfev == n_bats * (n_iter + 1)
    assert np.abs(tried).max() <= 2
    assert found.fun == bowl(found.x) == min(map(bowl, tried))
    assert (np.diff(found.history) <= 0).all()
    np.testing.assert_array_equal(found.x, bat_minimize(bowl, BOX, vectorized=True, **budget).x)


@pytest.mark.parametrize(("decay", "exponent"), [("compound", 3), ("once", 1)])
def test_each_accepted_move_updates_loudness_and_pulse_rate(decay, exponent):
    # On a flat function, a bat at least this loud accepts every move.
    settings = {"loudness": 2, "pulse_rate": 0.5, "gamma": 0.3, "decay": decay}
    found = bat_minimize(lambda x: 0, BOX, n_iter=3, rng=0, **settings)
    np.testing.assert_allclose(found.loudness, 2 * 0.9**exponent)
    np.testing.assert_allclose(found.pulse_rate, 0.5 * (1 - np.exp(-0.9)))


def test_loudness_one_accepts_and_a_worse_move_never_is():
    flat = bat_minimize(lambda x: 0, BOX, n_iter=1, loudness=1, rng=0)
    rising = iter(range(10**4))
    worse = bat_minimize(lambda x: next(rising), BOX, n_iter=5, loudness=1, rng=0)
    assert (flat.loudness == 0.9).all()
    assert (worse.loudness == 1).all()


def swarms_tried(n_iter, **settings):
    """Every swarm of a search in Olivares' order, on a function whose first point stays best."""
    tried, rising = [], iter(range(10**4))

    def fun(points):
        tried.append(points)
        return [next(rising) for _ in points]

    settings |= {"order": "olivares", "vectorized": True, "rng": 0}
    return bat_minimize(fun, [(-100, 100)] * 3, n_iter=n_iter, **settings), tried


def test_in_olivares_order_loudness_falls_on_a_draw_though_no_move_is_better():
    found, _ = swarms_tried(1, n_bats=2000, loudness=0.3, pulse_rate=0.5)
    drawn = found.loudness < 0.3
    assert drawn.mean() == pytest.approx(0.3, abs=0.03)
    np.testing.assert_allclose(found.loudness[drawn], 0.27)
    np.testing.assert_allclose(found.pulse_rate, np.where(drawn, 0.5 * (1 - np.exp(-0.9)), 0.5))


def test_in_olivares_order_a_bat_flies_on_from_a_worse_position():
    _, (start, first, second) = swarms_tried(2, loudness=0, pulse_rate=1, f_min=0.1, f_max=0.1)
    velocity = 0.1 * (start[0] - start)
    np.testing.assert_allclose(first, start + velocity)
    np.testing.assert_allclose(second, first + velocity + 0.1 * (start[0] - first))


@pytest.mark.parametrize(("step_size", "expected_step"), [(1, 1), (None, 20)])
def test_in_olivares_order_a_bat_grows_quieter_then_walks_and_then_flies(step_size, expected_step):
    settings = {"loudness": 2, "pulse_rate": 0, "walk": "one", "f_min": 0.25, "f_max": 0.25}
    _, (start, first) = swarms_tried(1, step_size=step_size, **settings)
    np.testing.assert_allclose(first - start[0], expected_step * 0.9 * 2 * (1 - 0.25))


def test_the_order_reaches_the_classifier_and_is_yangs_by_default(scaled):
    def history(**settings):
        return BatELMClassifier(n_iter=9, random_state=0, **settings).fit(*scaled).history_.tolist()

    assert history() == history(order="yang") != history(order="olivares")
    with pytest.raises(ValueError, match="order"):
        history(order="Olivares")


def test_nan_is_the_worst_value():
    assert bat_minimize(lambda x: np.nan if x[0] > 0 else -x[0], [(-1, 1)], rng=0).x <= 0
    assert not bat_minimize(lambda x: np.nan, BOX, n_iter=1, rng=0).success


@pytest.mark.parametrize("bounds", [[], [(1, 0)], [(0, np.inf)], [0, 1]])
def test_bad_bounds_are_refused(bounds):
    with pytest.raises(ValueError, match="bounds"):
        bat_minimize(bowl, bounds)


def test_the_fitted_network_is_the_best_one_found(scaled):
    X, y = scaled
    model = BatELMClassifier(n_iter=20, random_state=0).fit(X, y)
    loss = np.mean((np.clip(model.decision_function(X) / 2 + 0.5, 0, 1) - y) ** 2)
    assert model.history_[-1] == pytest.approx(1 - model.score(X, y) + loss, abs=1e-8)
    assert model.history_[-1] < model.history_[0]


def test_a_validation_split_keeps_groups_apart(oxford, monkeypatch):
    seen = []

    def spy(fitted, scored, n_classes):
        seen.extend({*rows.X[:, 0]} for rows in (fitted, scored))
        return SwarmScorer(fitted, scored, n_classes)

    monkeypatch.setattr(pdlib.bat_elm, "SwarmScorer", spy)
    model = BatELMClassifier(n_iter=1, validation_fraction=0.3, random_state=0)
    model.fit(oxford.groups[:, None] / 32, oxford.y, groups=oxford.groups)
    assert not seen[0] & seen[1]
    assert len(seen[0] | seen[1]) == 32


def test_the_leaky_search_fits_even_random_test_labels(scaled):
    (X, y), noise = scaled, np.random.default_rng(0).integers(0, 2, 39)
    test, model = np.arange(195) % 5 == 0, BatELMClassifier(random_state=0)
    leaky = search_on_test_labels(model, X[~test], y[~test], X[test], noise)
    assert leaky.score(X[test], noise) > model.fit(X[~test], y[~test]).score(X[test], noise) + 0.1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"X_val": [[0]]}, "both"),
        ({"X_val": [[0]], "y_val": [2]}, "class"),
        ({"X_val": [[0, 1]], "y_val": [1]}, "features"),
    ],
)
def test_bad_validation_rows_are_refused(given, message):
    with pytest.raises(ValueError, match=message):
        BatELMClassifier().fit([[0], [1]], [0, 1], **given)


@pytest.mark.parametrize("seed", range(3))
def test_bat_elm_fits_single_binary_feature(seed):
    y = np.arange(400) % 2
    X = y[:, None].astype(float)  # every hidden layer has rank 2 at most
    assert BatELMClassifier(random_state=seed).fit(X, y).score(X, y) == 1
