"""A package's public names, imported on first use, so that importing one part loads no other."""

from collections.abc import Callable
from importlib import import_module


def lazy_exports(package: str, **modules: str) -> Callable[[str], object]:
    """A `__getattr__` for a package, given the module in it that defines each name."""

    def load(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return load
