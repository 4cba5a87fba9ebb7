import pytest

from gatherer.catalog.text_search.spellings import forgiving_words, synonyms_for
from gatherer.store.text_index.terms import query_words, tokenize, with_other_spellings


def matches(query, title, synonyms=None):
    """Whether a title has every word, in a catalogue of that title alone."""
    terms, typed = tokenize(with_other_spellings(title)), query_words(query)
    words = forgiving_words(typed, terms.__contains__, synonyms_for(typed, synonyms or {}))
    text = f" {' '.join(terms)} "
    return all(
        any(f" {' '.join(p.terms)}{'' if p.prefix else ' '}" in text for p in word.phrases)
        for word in words
    )


def pairs(text):
    return [pair.strip().split("/") for pair in text.split(";")]


def test_singular_and_plural_find_each_other():
    forms = pairs(
        """tvs/TV; cpus/CPU; dresses/dress; batteries/battery; knives/knife; shelves/shelf;
        mice/mouse; Lampen/Lampe; Stühle/Stuhl; Bücher/Buch; Gabeln/Gabel; Uhren/Uhr; pannen/pan;
        chevaux/cheval; couteaux/couteau; televisores/televisor; luces/luz; fogões/fogão;
        scarpe/scarpa; tavoli/tavolo; giacche/giacca; lodówki/lodówka; lampor/lampa;
        чайники/чайник; лампы/лампа; черные/черный"""
    )
    assert [(a, b) for a, b in forms if not (matches(a, b) and matches(b, a))] == []


def test_words_and_codes_may_be_split_or_joined_otherwise():
    same = pairs(
        """dish washer/Dishwasher; dishwashers/dish washer; dish washers/dishwasher;
        smarttv/Smart TV; novaphones9/Novaphone S9;
        SMS 46MI05G/SMS46MI05G; SMS46MI05G/SMS 46MI05G; sms-46-mi05g/SMS46MI05G; ue-55/UE55KU6400;
        UE 55KU6400/UE55KU6400UXXU; UE55KU6400/UE 55KU6400U; nova15/Nova 15; nova 15/Nova15;
        HIP 4O22 WGT C/HIP4O22WGTC; E5-2620 v4/E5 2620v4; ZWM 496W/ZWM496W; SN 636X00KG/SN636X00KG;
        3.5GHz/3.50 GHz; 4.0GHz/4GHz; kuehlschrank/Kühlschrank; Kühlschrank/Kuehlschrank"""
    )
    assert [(query, title) for query, title in same if not matches(query, title)] == []


def test_another_number_code_or_word_is_not_a_match():
    other = pairs(
        """nova 15/Nova 150; nova 15/Nova 14 A15; nova 1 5/Nova 15; a5/A52; 1.5m/15m; 1.500/1.5;
        WH-1000XM4/WH-1000XM5; SMS 46MI05G/SMV46MI05G; rtx 406/RTX4060; news/new; shorts/short;
        toaster/toast; glasses/glass"""
    )
    assert [(query, title) for query, title in other if matches(query, title)] == []


@pytest.mark.parametrize(
    ("query", "title", "is_found"),
    [
        ("red couch", "Red sofa", True),
        ("couches", "Sofas", True),
        ("sofa", "Couch", False),
        ("cell phones 15", "Handset 15", True),
        ("cell", "Handset", False),
        ("hoover", "Vacuum cleaners", True),
        ("hoover", "Vacuum flask cleaner", False),
    ],
)
def test_synonyms_stand_for_words_and_phrases(query, title, is_found):
    synonyms = {"Couch": ["sofa", "!"], "cell-phone": ["handset"], "hoover": ["vacuum cleaner"]}
    assert matches(query, title, synonyms) == is_found
