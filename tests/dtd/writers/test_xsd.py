"""What an XSD says that a DTD cannot."""

import pytest
import xmlschema

from dtd import extract_xsd
from dtd.writers.xsd import fits_one_file, standalone_xsd
from tests.dtd.generators import XS, XSI, Grammar, learned, with_children
from tests.dtd.oracles import written_xsd, xsd_errors


@pytest.fixture
def verdicts(tmp_path):
    """Which validators reject each document, under the XSD of some others."""

    def judge(inputs, *documents):
        schema = written_xsd(learned(*inputs), tmp_path)
        assert xsd_errors(schema, [text.encode() for text in inputs]) == []
        errors = [xsd_errors(schema, [text.encode()]) for text in documents]
        return [{error.partition(":")[0] for error in found} for found in errors]

    return judge


BOTH, NEITHER = {"lxml", "xmlschema"}, set()


def test_one_name_gets_a_type_under_each_parent(verdicts):
    shape = "<a><shop><name>{}</name></shop><owner><name>{}</name></owner></a>"
    person = "<first>Ada</first>"
    swapped = shape.format(person, "Lamps")
    assert verdicts([shape.format("Lamps", person)], swapped) == [BOTH]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1", "-20", " 3 "], "integer"),
        (["1", "2.50"], "decimal"),
        (["true", "false"], "boolean"),
        (["2024-02-29"], "date"),
        (["2024-02-29T10:00:00+09:00"], "dateTime"),
        (["https://shop.example/a?b=1#c"], "anyURI"),
        (["1", "01234"], "string"),
        (["+49"], "string"),
        (["-0"], "string"),
        (["4006381333931"], "string"),
        (["1e5"], "string"),
        (["١٢"], "string"),
        (["1", ""], "string"),
        (["true", "1"], "string"),
        (["2023-02-29"], "string"),
        (["2024-01-01T24:00:00"], "string"),
        (["https://shop.example/100%"], "string"),
        (["<!--a-->4<!--b--> <!--c-->2"], "string"),
    ],
)
def test_a_simple_type_is_given_only_if_it_damages_no_value(values, expected):
    document = f"<a>{''.join(f'<v>{value}</v>' for value in values)}</a>"
    (text,) = extract_xsd(learned(document)).values()
    assert f'name="v" type="xs:{expected}"' in text
    assert xmlschema.XMLSchema(text).is_valid(document)


def test_free_order_without_repeats_is_xs_all(verdicts):
    inputs = [with_children([list("abc"), list("cba"), list("ba")])]
    others = [with_children([list(word)]) for word in ("acb", "ab", "abca", "bc")]
    assert verdicts(inputs, *others) == [NEITHER, NEITHER, BOTH, BOTH]


def test_a_nilled_element_keeps_its_type_and_its_required_children(verdicts):
    shape = f'<a xmlns:xsi="{XSI}"><n>{{}}</n><n xsi:nil="true"/><p>{{}}</p><p xsi:nil="1"/></a>'
    wrong = shape.format("x", "<q/>"), shape.format(1, "")
    assert verdicts([shape.format(1, "<q/>")], *wrong) == [BOTH, BOTH]


def test_xsi_type_may_name_built_in_and_custom_types(verdicts):
    shape = (
        f'<a xmlns:xsi="{XSI}" xmlns:xs="{XS}" xmlns:t="urn:t"><v xsi:type="xs:int">1</v>'
        '<v xsi:type="xs:string">x</v><p xsi:type="t:{}"><q/></p></a>'
    )
    inputs = [shape.format("Book"), shape.format("Film")]
    assert verdicts(inputs, shape.format("Book").replace("<q/>", "")) == [BOTH]


NAMESPACED = '<feed xmlns="urn:a" xmlns:g="urn:g"><id g:by="x">1</id><g:price>2</g:price></feed>'


def test_each_namespace_gets_a_file_beside_the_first(verdicts):
    assert list(extract_xsd(learned(NAMESPACED), "shop.xsd")) == ["shop.xsd", "shop-g.xsd"]
    assert verdicts([NAMESPACED], NAMESPACED.replace(">2<", ">two<")) == [BOTH]


def test_the_one_file_form_lets_other_namespaces_through(tmp_path):
    schema = tmp_path / "one.xsd"
    schema.write_text(standalone_xsd(learned(NAMESPACED)))
    assert xsd_errors(schema, [NAMESPACED.replace(">2<", ">two<").encode()]) == []
    assert xsd_errors(schema, [NAMESPACED.replace(">1<", ">one<").encode()])


@pytest.mark.parametrize("seed", range(12))
def test_the_one_file_form_accepts_its_inputs(seed, tmp_path):
    documents = Grammar(seed, "root", xsi=True).documents(6, size=25)
    fitting = [d for d in documents if d.startswith(b"<feed") and fits_one_file(learned(d))]
    documents = [b'<feed xmlns="urn:main"/>', *fitting]
    (tmp_path / "one.xsd").write_text(standalone_xsd(learned(*documents)), encoding="utf-8")
    assert xsd_errors(tmp_path / "one.xsd", documents) == []


def test_a_namespace_name_that_is_no_uri_is_kept():
    files = extract_xsd(learned('<a xmlns="my shop" xmlns:g="urn:가게?a&amp;b"><g:b/></a>'))
    assert 'targetNamespace="my shop"' in files["schema.xsd"]
    assert 'xmlns:g="urn:가게?a&amp;b"' in files["schema.xsd"]
