from gatherer.store.text_index.backends import text_index
from gatherer.store.text_index.maintenance import add_entries, prune_vocabulary
from gatherer.store.text_index.vocabulary import words_resembling, words_starting

ENTRIES = [
    (1, "Kettle KT200, Küche", "Fjellby . Kettles", "ketchup", 19),
    (2, "Kettle-bell 水壶 ketone", "K2 4006381333931", "", 21),
]


def test_it_has_the_words_of_names_for_as_long_as_an_entry_has_them(database):
    def starting(prefix):
        with database.reading() as connection:
            return words_starting(connection, prefix, 10)

    with database.writing() as connection:
        for entry in ENTRIES:
            add_entries(connection, [entry])
        assert set(words_resembling(connection, "mettle", 1)) == {"kettle"}
    assert starting("") == ["bell", "kuche", "ketone", "kettle", "fjellby", "kettles"]
    assert starting("KÜ") == ["kuche"]

    with database.writing() as connection:
        text_index(connection).remove(connection, ENTRIES[:1])
    prune_vocabulary(database.writing)
    assert starting("") == ["bell", "ketone", "kettle"]
