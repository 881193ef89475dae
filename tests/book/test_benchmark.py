import pytest

from pdlib.book.benchmark import Benchmark


@pytest.mark.parametrize("name", ["SVM", "Svm"])
def test_a_readers_model_cannot_take_the_place_of_one_of_the_books(name):
    with pytest.raises(ValueError, match="share the name"):
        Benchmark("Oxford", dict.fromkeys(["kelm", "svm", name]))
