"""A classifier's parameters in its folder, from which the next training takes them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gongdan.classify.category_lists import Category, as_categories
from gongdan.classify.danger import as_words
from gongdan.learning.method_settings import FOR_CLASSIFIERS


def options_to_save(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters in a form that JSON can hold."""
    saved = {name: _plain(value) for name, value in parameters.items()}
    saved["always_review"] = as_words(saved["always_review"])
    if saved["emergency_words"] is not None:
        saved["emergency_words"] = as_words(saved["emergency_words"])
    if saved["settings"]:
        saved["settings"] = {name: _plain(value) for name, value in saved["settings"].items()}
    if saved["categories"] is not None:
        saved["categories"] = as_categories(saved["categories"])
    if encoder := saved["encoder"]:
        # The next training may start in another folder.
        folder = Path(encoder).expanduser()
        saved["encoder"] = str(folder.resolve() if folder.is_dir() else encoder)
    return saved


def saved_options(state: dict[str, Any]) -> dict[str, Any]:
    """The parameters in a saved state. Formats 1 and 2 have them among the rules, and lose them."""
    if "options" in state:
        listed = state["options"].get("categories")
        return state["options"] | {"categories": listed and [Category(*one) for one in listed]}
    rules, chosen = state["settings"], state["summary"]["chosen"]
    options = {name: rules.pop(name) for name in ("method", "precision", "always_review")}
    defaults = FOR_CLASSIFIERS.get(options["method"], {})
    settings = {k: chosen[k] for k, usual in defaults.items() if chosen.get(k, usual) != usual}
    # They hold the epochs that ran, which may be none.
    if settings.get("epochs") == 0:
        del settings["epochs"]
    if not state["refined"]:
        rules["sides_inverse_temperature"] = rules["sharpness"]
    return options | {"settings": settings or None}


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
