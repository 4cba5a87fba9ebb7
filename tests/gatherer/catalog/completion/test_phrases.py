from gatherer.catalog.completion.phrases import TypedWord, completions


def test_a_word_that_follows_the_typed_one_beats_a_commoner_one_elsewhere():
    products = [["Nova S8, SIM"], ["Nova A1, SIM"], ["Nova A2, SIM"]]
    assert completions([TypedWord("nova"), TypedWord("s")], products) == ["nova s8", "nova sim"]


def test_spellings_of_one_phrase_count_together_and_the_commonest_is_shown():
    products = [["Café"], ["CAFE"], ["café"], ["Cable"], ["Cable"]]
    assert completions([TypedWord("ca")], products) == ["café", "cable"]
