import pytest

from gatherer.catalog.synonyms.rules import MAX_RULES, as_synonyms, parse_rule, parse_rules
from gatherer.errors import InvalidError


def test_rules_hold_both_ways_or_one_and_do_not_chain():
    rules = parse_rules("# Seats\n sofa,couch, \n\ncouch, day  bed\r\ntablet=>ipad, galaxy tab")
    assert list(map(str, rules)) == ["sofa, couch", "couch, day bed", "tablet => ipad, galaxy tab"]
    assert as_synonyms(rules) == {
        "sofa": ["couch"],
        "couch": ["sofa", "day bed"],
        "day bed": ["couch"],
        "tablet": ["ipad", "galaxy tab"],
    }


def test_a_rule_is_known_by_its_meaning():
    assert parse_rule("Canapé, T-shirt").id == parse_rule("t shirt, canape").id
    assert len({parse_rule(line).id for line in ("a, b", "a => b", "b => a")}) == 3


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sofa couch", "two different"),
        ("T-shirt => tshirt", "two different"),
        ("sofa =>", "Write"),
        ("a => b => c", "at most one"),
        ("sofa, !!", "not a word"),
        ("sofa, a\0b", "not a word"),
        ("sofa, a b c d e f g", "6 words"),
        (",".join(map(str, range(21))), "at most 20"),
    ],
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(InvalidError, match=f"Line 2: .*{cause}"):
        parse_rules(f"mug, cup\n{line}")


def test_too_many_rules_are_refused():
    with pytest.raises(InvalidError, match="at most 10,000"):
        parse_rules("mug, cup\n" * (MAX_RULES + 1))
