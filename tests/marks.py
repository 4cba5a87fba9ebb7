"""Marks for parametrized tests."""

import pytest


def first_in_ci(values):
    """The values as a test's parameters, all but the first marked `long`."""
    first, *rest = values
    return [first, *(pytest.param(each, marks=pytest.mark.long) for each in rest)]
