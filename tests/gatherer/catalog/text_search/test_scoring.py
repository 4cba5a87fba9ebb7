import random

import pytest

from gatherer.catalog.text_search import scoring
from gatherer.catalog.text_search.accessories import accessory_level
from gatherer.catalog.text_search.plan import Plan
from gatherer.catalog.text_search.scoring import Scorer, contradictions


def scores(query, titles, counts=None):
    plan = Plan(query, known=["kettle", "kettles"], counts=counts or [5] * len(query.split()))
    scorer = Scorer(plan.words, plan.weights)
    return [scorer.score(title, "", accessory_level(title)) for title in titles]


@pytest.mark.parametrize(
    ("query", "best_first"),
    [
        ("kettles", ["Two kettles", "Kettle", "Whistle for kettles"]),
        ("kettle", ["Steel kettle", "Kettle whistle", "Stove with kettle", "Kettle descaler"]),
        ("nova 8", ["Nova 8 64GB", "8 Nova", "Nova 7 8GB"]),
        ("nova 8", ["Nova 8", "Nova 8 Plus", "Nova 8 case"]),
        ("nova 8", ["Nova tablet 8", "Nova tablet 5.8"]),
        ("nova s8+", ["Nova S8+ black", "Nova S8 black"]),
        ("nova s8", ["Nova S8 black", "Nova S8+ black"]),
        ("nova case", ["Nova case", "Nova with case"]),
        ("UE55KU6400", ["UE 55KU6400", "UE55KU6400U"]),
    ],
)
def test_order_of_titles(query, best_first):
    found = scores(query, best_first)
    assert found == sorted(set(found), reverse=True)


def test_texts_that_are_passed_over_score_as_if_they_were_split(monkeypatch):
    draw = random.Random(1)
    words = "kettle kettles usb-c usbc USB/C 256GB gb 256 5.8 8 S8+ plus for men's a_b-c Größe UE55"

    def some(most):
        return " ".join(draw.sample(words.split(), draw.randint(1, most)))

    cases = [
        (Plan(some(2), known=["kettle", "kettles"]).words, some(3), some(2)) for _ in range(800)
    ]

    def all_scores():
        return [Scorer(w, [5] * len(w)).score(title, names, None) for w, title, names in cases]

    quick = all_scores()
    monkeypatch.setattr(scoring, "term_source", lambda text: None)
    assert quick == all_scores()
    assert len(set(quick)) > 20


def test_the_rare_word_counts_for_more():
    titles = ["Enamel", "Large"]
    enamel, large = scores("large enamel", titles, counts=[900, 4])
    assert enamel > large
    assert scores("large enamel", titles, counts=[4, 900]) == [large, enamel]


def test_another_colour_amount_or_wearer_contradicts_the_query():
    words = Plan("men's nova black 64gb").words
    expected = {
        "Nova": set(),
        "Herren Nova schwarz 4GB/64 GB": set(),
        "Nova white": {"colour"},
        "Nova black 128GB": {"gb"},
        "Women's Nova": {"wearer"},
        "여성 Nova 화이트": {"wearer", "colour"},
    }
    assert {title: contradictions(words, title) for title in expected} == expected
