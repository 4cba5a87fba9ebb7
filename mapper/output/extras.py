"""Imports the optional libraries for Parquet and data frames, or says how to install them."""

from importlib import import_module

from dtd.errors import GathererError


class MissingLibraryError(GathererError, ImportError):
    """An optional library is not installed."""


def require(module: str, purpose: str, requirement: str) -> None:
    try:
        import_module(module)
    except ImportError as error:
        message = f"{purpose} needs {module.partition('.')[0]}: pip install {requirement}"
        raise MissingLibraryError(message) from error


def require_pyarrow(purpose: str = "Parquet") -> None:
    require("pyarrow.parquet", purpose, "'xml-gatherer[parquet]'")
