"""The compiled tests of characters change no result."""

import inspect
import random

import pytest

from mapper.products import product_xml, rewriter
from mapper.values import text
from tests.compiled import needs_compiled

pytestmark = needs_compiled("mapper.values._text")

ODD = [
    *map(chr, range(0x100)),
    *"\u200b\u2028\u3000٣²가\ud800\ufffe\uffff😀",
    "&amp;",
    "&lt;b>",
    "<b>",
]


def samples():
    chance = random.Random(3)
    usual = ["Mug", "8", " ", " ", "é", "ł", "-", "a long run of plain words"]
    for _ in range(4000):
        parts = chance.choices(usual, k=chance.randrange(5))
        parts += chance.choices(ODD, k=chance.randrange(2))
        chance.shuffle(parts)
        yield chance.choice(["", "", "https://", "www."]) + "".join(parts)
    yield from (f"{start}a{odd}b" for odd in ODD for start in ("", "é", "https://"))


SAMPLES = list(samples())
SCREENED = {
    f"{module.__name__}.{name}": value
    for module in (text, rewriter, product_xml)
    for name, value in vars(module).items()
    if inspect.isbuiltin(value) and value.__name__ == "screened"
}


@pytest.mark.parametrize("name", SCREENED)
def test_a_skipped_call_would_have_returned_its_text(name):
    function, prefix, unless = SCREENED[name].__self__
    is_skipped = text.keeps_tidy_text(unless=unless.decode(), prefix=prefix)(lambda _: None)
    skipped = list(filter(is_skipped, SAMPLES))
    assert len(skipped) > 200
    assert list(map(function, skipped)) == skipped


def test_only_tidy_text_is_skipped():
    is_skipped = text.keeps_tidy_text(unless="&<")(lambda _: None)
    for sample in SAMPLES:
        is_tidy = sample.isprintable() and all(sample.split(" "))
        assert bool(is_skipped(sample)) == (is_tidy and not {"&", "<"} & set(sample)), sample


def test_both_forms_of_each_test_agree():
    assert text.fits_xml is not text._fits_xml
    assert list(map(text.fits_xml, SAMPLES)) == list(map(text._fits_xml, SAMPLES))
    assert list(map(text.mixed_words, SAMPLES)) == list(map(text._mixed_words, SAMPLES))
