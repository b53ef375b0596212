"""Offers frametap's modules under Omniverse's names."""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

ALIASES = {"omni.hydra.engine.stats": "frametap.engine_stats", "carb.settings": "frametap.settings"}


def _import_or_make(name: str, stand_in: str | None) -> ModuleType:
    parent_name, _, last = name.rpartition(".")
    parent = _import_or_make(parent_name, None) if parent_name else None
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
    if stand_in:
        module = importlib.import_module(stand_in)
    else:
        module = ModuleType(name)
        module.__spec__ = ModuleSpec(name, None, is_package=True)
        module.__path__ = []
    sys.modules[name] = module
    if parent:
        setattr(parent, last, module)
    return module


def install_omni_aliases() -> None:
    """Makes `import omni.hydra.engine.stats` and `import carb.settings` work, where they do not already."""
    for name, stand_in in ALIASES.items():
        _import_or_make(name, stand_in)
