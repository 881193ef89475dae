import tracemalloc

import numpy as np
import pytest

import pdlib.kernels
from pdlib import (
    ELMClassifier,
    KELMClassifier,
    KELMClassifierCV,
    SCFWTransformer,
    subtractive_clustering,
)

N_ROWS = 4000
MATRIX_BYTES = 8 * N_ROWS**2
X, y = np.random.default_rng(0).random((N_ROWS, 5)), np.arange(N_ROWS) % 2


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_clustering_holds_no_square_matrix():
    assert peak_bytes(lambda: subtractive_clustering(X)) < MATRIX_BYTES / 10
    assert peak_bytes(lambda: SCFWTransformer().fit(X)) < MATRIX_BYTES / 10


@pytest.mark.parametrize("kernel", ["rbf", "wavelet"])
def test_kelm_fits_in_one_matrix_and_predicts_in_blocks(kernel):
    model = KELMClassifier(kernel)
    assert MATRIX_BYTES < peak_bytes(lambda: model.fit(X, y)) < 1.1 * MATRIX_BYTES
    assert peak_bytes(lambda: model.predict(X)) < MATRIX_BYTES / 10


@pytest.mark.parametrize(("C", "layers"), [(1, 1.2), (None, 2.5)], ids=["penalised", "by the SVD"])
def test_elm_memory_is_linear_in_the_rows(C, layers):
    model = ELMClassifier(100, C=C, random_state=0)
    layer = 8 * 10 * N_ROWS * 100  # bytes, of which the SVD makes one copy
    assert peak_bytes(lambda: model.fit(np.tile(X, (10, 1)), np.tile(y, 10))) < layers * layer


@pytest.mark.parametrize("model", [KELMClassifier(), KELMClassifierCV()])
def test_a_matrix_that_cannot_fit_is_refused_before_it_is_allocated(model, monkeypatch):
    monkeypatch.setattr(pdlib.kernels, "available_memory", lambda: MATRIX_BYTES // 2)

    def refused():
        with pytest.raises(MemoryError, match="4,000 rows.*ELMClassifier"):
            model.fit(X, y)

    assert peak_bytes(refused) < MATRIX_BYTES / 10
