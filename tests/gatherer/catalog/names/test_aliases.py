"""Which alias wins, and what a pattern matches."""

import pytest

from gatherer.catalog.names.aliases import Alias, Aliases, make_alias
from gatherer.errors import InvalidError
from gatherer.store.digests import text_digest

RULES = Aliases(
    [
        Alias("category", "Küche", "Kitchen"),
        Alias("category", "Küche > Töpfe", "Cookware > Pots"),
        Alias("category", "Küche", "Fitted kitchens", "joiner"),
        Alias("category", "*lamp*", "Lighting", is_pattern=True),
        Alias("category", "*clamp*", "Tools", is_pattern=True),
        Alias("category", "* > Laptops", "Computers > Laptops", is_pattern=True),
        Alias("category", "Lampoons", "Lampoons"),
        Alias("category", "*", "Bicycles", "cycles", is_pattern=True),
        Alias("category", "[Sale] ?", "Outlet", is_pattern=True),
        Alias("category", "*NEW*", "New"),
    ]
)


@pytest.mark.parametrize(
    ("site", "name", "served"),
    [
        ("shop", "KUCHE > Messer", "Kitchen > Messer"),
        ("shop", "Küche > Töpfe > Stahl", "Cookware > Pots > Stahl"),
        ("joiner", "Küche > Töpfe", "Fitted kitchens > Töpfe"),
        ("shop", "Küche > Lampen", "Kitchen > Lampen"),
        ("shop", "Home > Lamps > Desk", "Lighting"),
        ("shop", "Clamps", "Tools"),
        ("shop", "Lampoons", "Lampoons"),
        ("shop", "IT > Laptops > Gaming", "Computers > Laptops > Gaming"),
        ("cycles", "Küche", "Bicycles"),
        ("shop", "[sale] 1", "Outlet"),
        ("shop", "s 1", "s 1"),
        ("shop", "*new*", "New"),
        ("shop", "Renewables", "Renewables"),
    ],
)
def test_precedence(site, name, served):
    assert RULES.resolve("category", name, site).name == served
    assert Aliases(reversed(RULES.entries)).resolve("category", name, site).name == served


def test_pattern_that_would_backtrack_for_ever_ends():
    rules = Aliases([make_alias("brand", "*a" * 190 + "*b", "B", is_pattern=True)])
    assert rules.resolve("brand", "a" * 399, None).alias is None
    assert rules.resolve("brand", "a" * 399 + "b", None).name == "B"


def test_plain_aliases_keep_the_digest_that_stored_fingerprints_have():
    digest = Aliases([Alias("brand", "Lumo AB", "Lumo")]).digest
    assert digest == text_digest("{('brand', 'lumo ab'): 'Lumo'}")


@pytest.mark.parametrize(
    ("given", "is_pattern", "message"),
    [
        (("colour", "a", "b"), False, "Only a brand or a category"),
        (("category", " > ", "b"), False, "Give the shop's category"),
        (("brand", "a", "b\x1b"), False, "Give the shared name"),
        (("brand", "a" * 401, "b"), False, "up to 400"),
        (("brand", "Lumo", "b"), True, "A pattern needs"),
    ],
)
def test_bad_alias_is_refused(given, is_pattern, message):
    with pytest.raises(InvalidError, match=message):
        make_alias(*given, is_pattern=is_pattern)
