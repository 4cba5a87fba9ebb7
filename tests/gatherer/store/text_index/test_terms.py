import pytest

from gatherer.store.text_index.terms import (
    MAX_POSITION,
    MAX_TERM_LENGTH,
    inner_terms,
    positioned_terms,
    tokenize,
)


def test_ascii_text_gives_the_same_terms_alone_as_beside_other_text():
    for code in range(128):
        text = f"Ab{chr(code)}9c"
        assert [*tokenize(text), "e"] == tokenize(f"{text} é")


def test_a_gap_keeps_phrases_from_spanning_texts():
    found = list(positioned_terms(["Red shoe", "", "for rain"]))
    assert found == [(1, ["red", "shoe"]), (4, []), (5, ["for", "rain"])]


def test_terms_and_positions_stay_within_the_limits_of_an_index():
    (_, long), (first, many), (_, beyond) = positioned_terms(["x" * 999, "a " * 20_000, "late"])
    assert long == ["x" * MAX_TERM_LENGTH]
    assert first + len(many) - 1 == MAX_POSITION
    assert beyond == []


@pytest.mark.parametrize("name", ["Stéel & Co.", "삼성  전자", "電気 ケトル", "B™ 256GB", "ไทย-x1"])
def test_inner_terms_are_found_whatever_surrounds_a_name(name):
    for spelling in (name, name.upper(), " ".join(name.split())):
        for around in ("a1", "車", "ก"):
            assert set() < set(inner_terms(name)) <= set(tokenize(f"{around} {spelling} {around}"))
