"""Extreme learning machines, SCFW and the bat algorithm, as scikit-learn estimators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pdlib.bat import bat_minimize
    from pdlib.bat_elm import BatELMClassifier
    from pdlib.elm import ELMClassifier
    from pdlib.kelm import KELMClassifier
    from pdlib.kelm_cv import KELMClassifierCV
    from pdlib.scfw import SCFWTransformer, subtractive_clustering

__all__ = [
    "BatELMClassifier",
    "ELMClassifier",
    "KELMClassifier",
    "KELMClassifierCV",
    "SCFWTransformer",
    "bat_minimize",
    "subtractive_clustering",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line answers without waiting for scikit-learn."""
    if name in __all__:
        for module in ("bat", "elm", "kelm", "kelm_cv", "bat_elm", "scfw"):
            if found := getattr(import_module(f"pdlib.{module}"), name, None):
                return found
    raise AttributeError(f"module 'pdlib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
