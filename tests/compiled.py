"""Marks the tests of an optional C module."""

import os
import shutil

import pytest

from dtd.compiled import load_compiled


def needs_compiled(name):
    """Skip where the module is not built, except in CI with a compiler."""
    must_be_built = os.environ.get("CI") and shutil.which("gcc")
    return pytest.mark.skipif(
        not (load_compiled(name) or must_be_built), reason=f"{name} is not compiled"
    )
