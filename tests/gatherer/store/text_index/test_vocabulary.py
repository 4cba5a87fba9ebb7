import random
import re

from sqlalchemy import select

from gatherer.store.text_index.backends import text_index
from gatherer.store.text_index.maintenance import prune_vocabulary
from gatherer.store.text_index.vocabulary import (
    add_words,
    is_word,
    words,
    words_resembling,
    words_starting,
)
from mapper.values.text import fold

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
            text_index(connection).add(connection, [entry])
            add_words(connection, [entry])
        assert set(words_resembling(connection, "mettle", 1)) == {"kettle"}
    assert starting("") == ["bell", "kuche", "ketone", "kettle", "fjellby", "kettles"]
    assert starting("KÜ") == ["kuche"]

    with database.writing() as connection:
        text_index(connection).remove(connection, ENTRIES[:1])
    prune_vocabulary(database.writing)
    assert starting("") == ["bell", "ketone", "kettle"]


def test_it_has_the_same_words_as_folding_each_text_gives(database):
    draw = random.Random(1)
    pieces = [*"abXZ09_-.'=  \t\xa0–’éÜßŁıﬁ²½™水Жא\u0301\u0338\ud800", "k" * 39]
    texts = ["".join(draw.choices(pieces, k=12)) for _ in range(2000)]
    with database.writing() as connection:
        add_words(connection, [(1, text, "", "", 0) for text in texts])
    plain = {word for text in texts for word in re.findall(r"\w+", fold(text)) if is_word(word)}
    assert set(database.scalars(select(words.c.word))) == plain
    assert len(plain) > 500
