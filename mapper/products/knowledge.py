"""Access to the data files: words, field descriptions, value lists and profiles."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

DATA = files("mapper.products").joinpath("data")


@cache
def table(name: str) -> dict[str, Any]:
    """The content of `data/NAME.toml`."""
    return tomllib.loads(DATA.joinpath(f"{name}.toml").read_text(encoding="utf-8"))
