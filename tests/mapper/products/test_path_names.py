"""People see their own column names and keys, and the editor reads them back."""

import random

import pytest

from dtd.xml_names import to_xml_name
from mapper.products.path_names import PathNotation, path_text, with_own_names
from mapper.products.rows import path_label


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Variant_x0020_Price", "Variant Price"),
        ("variants/price", "variants › price"),
        ("../@key", ".. › @key"),
        ("concat(Variant_x0020_SKU, '_x0020_', Size)", "concat({Variant SKU}, '_x0020_', Size)"),
        ("tax[Tax_x0020_Kind='{a}']/rate", "tax[{Tax Kind}='{a}']/rate"),
        ("/rows/row", "/rows/row"),
    ],
)
def test_a_path_is_shown_and_read_back(path, text):
    notation = PathNotation({"Variant_x0020_Price"}, is_converted=True)
    assert (path_text(path), notation.write(path), notation.read(text)) == (text, text, path)
    assert notation.read(path) == path


def test_an_xml_site_keeps_its_xpaths():
    assert PathNotation({"a", "b"}, is_converted=False).write("a/b") == "a/b"


def test_any_name_survives_the_editor():
    chance = random.Random(15)
    for _ in range(500):
        names = ["".join(chance.choices("ab1 /›{}'\"@.*(€\n_x", k=3)) for _ in range(2)]
        steps = list(map(to_xml_name, names))
        notation = PathNotation(set(steps), is_converted=True)
        for path in (steps[0], "/".join(steps), f"string({steps[1]})"):
            assert notation.read(notation.write(path)) == path


def test_messages_and_attributes_use_the_names_as_written():
    message = "https://shop.test/a_x0020_b: `Net_x0020_Price` is new in <My_x0020_Sheet>"
    assert (
        with_own_names(message) == "https://shop.test/a_x0020_b: `Net Price` is new in <My Sheet>"
    )
    assert path_label("size/Width_x0020__x0028_cm_x0029_") == "size Width (cm)"
