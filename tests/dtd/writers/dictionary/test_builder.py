"""The figures of a data dictionary."""

import pytest

from dtd import StructureTree
from dtd.writers.dictionary.builder import build_dictionary
from dtd.writers.dictionary.labels import percent
from dtd.writers.dictionary.model import Fill

XSI = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'


def dictionary(*documents, profile=True):
    tree = StructureTree()
    for document in documents:
        tree.learn(document.encode(), profile=profile)
    return build_dictionary(tree, samples=True)


def fields(*documents, **options):
    return {
        row.link.anchor: row
        for entry in dictionary(*documents, **options).entries
        for field in entry.fields
        for row in (field, *field.attributes)
    }


def summary(values, **options):
    cells = "".join(f"<v>{value}</v>" for value in values)
    return fields(f"<r>{cells}</r>", **options)["f-r/v"].values


def test_absent_empty_and_nil_are_told_apart():
    rows = "<p><a>1</a></p>" * 3 + '<p><a/></p><p><a> </a></p><p><a xsi:nil="true"/></p><p/>'
    fill = fields(f"<r {XSI}>{rows}</r>")["f-p/a"].fill
    assert (fill.parents, fill.filled, fill.absent, fill.empty, fill.nil) == (7, 3, 1, 2, 1)


@pytest.mark.parametrize(
    ("fill", "filled", "cardinality"),
    [
        (Fill(2, 2, 2), 2, "1"),
        (Fill(2, 1, 1, empty=1), 0, "0..1"),
        (Fill(2, 2, 5), 2, "1..n"),
        (Fill(3, 2, 5, empty=1), None, "0..n"),
    ],
)
def test_fill_says_only_what_the_counts_settle(fill, filled, cardinality):
    assert (fill.filled, fill.cardinality) == (filled, cardinality)


def test_a_share_is_never_rounded_to_all_or_none():
    shares = [percent(part, 1000) for part in (0, 1, 500, 999, 1000)]
    assert shares == ["0%", "<1%", "50%", ">99%", "100%"]


def test_one_name_has_its_own_figures_under_each_parent():
    rows = fields(
        '<r><brand id="a"><name>Kanto</name></brand>'
        '<item><name>7</name><brand id="1"><name>Fjellby</name></brand></item>'
        "<item><brand><code/></brand></item><old><brand>Lumen</brand></old></r>"
    )
    assert (rows["f-item/name"].values.type, rows["f-brand/name"].values.type) == (
        "integer",
        "text",
    )
    assert (rows["f-item/name"].fill, rows["f-brand/name"].fill) == (Fill(2, 1, 1), Fill(3, 2, 2))
    assert (rows["a-r/brand/id"].fill, rows["a-item/brand/id"].fill) == (
        Fill(1, 1, 1),
        Fill(2, 1, 1),
    )
    by_parent = {link.label: fill for link, fill in rows["f-brand/name"].fill_by_parent}
    assert by_parent == {"r": Fill(1, 1, 1), "item": Fill(2, 1, 1)}
    assert rows["f-old/brand"].entry is None
    assert rows["f-old/brand"].values.commonest[0][0] == "Lumen"


def test_a_shared_element_is_not_headed_by_the_path_of_one_parent():
    address = "<address><geo><lat>1</lat></geo></address>"
    found = dictionary(f"<order><billing>{address}</billing><shipping>{address}</shipping></order>")
    paths = {entry.link.label: [step.label for step in entry.path] for entry in found.entries}
    assert (paths["billing"], paths["address"], paths["geo"]) == (["order"], [], ["address"])


def test_the_summary_says_that_a_key_holds_only_in_a_document():
    invoice = '<invoice id="{}"><line id="1"/><line id="2"/></invoice>'
    keys = dictionary(*map(invoice.format, "ab")).keys
    assert [key.label for key in keys] == ["invoice/@id", "line/@id (in a document)"]


def test_prefixes_of_one_namespace_are_one_field_and_namespaces_stay_apart():
    one, other = '<r xmlns:g="urn:g"><g:a>1</g:a></r>', '<r xmlns:h="urn:g"><h:a>2</h:a></r>'
    rows = fields(one, one, other, '<r xmlns:g="urn:other"><g:a>x</g:a></r>')
    found = sorted((row.link.label, row.fill.present, row.values.type) for row in rows.values())
    assert found == [("g:a", 1, "text"), ("g:a", 3, "integer")]


def test_mixed_text_says_which_values_it_covers():
    text = fields("<r><p>a <b>b</b></p><p>c</p><p><b>d</b></p></r>")["t-r/p"]
    assert (text.fill, text.values.type) == (Fill(3, 2, 2), "mixed")
    assert "of the 1 with no child element" in text.values.facts


@pytest.mark.parametrize(
    ("values", "type_name", "extent"),
    [
        ([9, 10, -2], "integer", "-2 to 10"),
        (["00417", "00020"], "digits", "00020 to 00417"),
        (["12,50", "9,90"], "number", "9.90 to 12.50"),
        (["12.50 EUR", "9.90 EUR"], "quantity", "9.90 to 12.50 EUR"),
        (["2025-01-02", "2024-12-31"], "date", "2024-12-31 to 2025-01-02"),
        (["02.01.2025", "31.12.2024"], "date text", "31.12.2024 to 02.01.2025"),
        ([1, 5, "n/a"], "text", "1 to 5 in 2 of 3 values"),
        (["2 kg", "2 kg", "500 g"], "text", "2 kg in 2 of 3 values"),
        (["192.168.100.200", "192.168.100.201"], "text", ""),
        (["1.168.100.200", "2.500.000"], "number", "2500000 to 1168100200"),
        (["a", "b"], "text", ""),
        (["", ""], "empty", ""),
    ],
)
def test_type_and_range(values, type_name, extent):
    found = summary(values)
    assert (found.type, found.range) == (type_name, extent)


def test_exact_counts_are_plain_and_estimates_say_about():
    few = summary("aabaac")
    assert few.commonest == (("a", "×4"), ("b", "×1"), ("c", "×1"))
    assert few.facts == ("3 distinct", "length 1")
    many = summary([*(f"word {number}" for number in range(20_000)), *["often"] * 900])
    about, estimate, _ = many.facts[0].split()
    assert about == "about" and int(estimate.replace(",", "")) == pytest.approx(20_000, rel=0.1)
    assert [text for text, _ in many.commonest] == ["often"]


def test_a_tree_without_statistics_shows_only_what_it_knows():
    assert summary("aab", profile=False).commonest == (("a", "×2"), ("b", "×1"))
    many = summary([*range(50), 7], profile=False)
    assert (many.type, many.range, many.facts, many.commonest) == ("integer", "", (), ())
    assert many.examples
    assert not dictionary("<a>1</a>", profile=False).has_statistics
    assert dictionary("<a><b>1</b><c/></a>").has_statistics


ITEM = "<item><a>1</a><b>2</b><c>3</c><d>4</d></item>"


@pytest.mark.parametrize(
    ("documents", "record"),
    [
        ([f"<rss><channel><title>x</title>{ITEM * 3}</channel></rss>"], ("item", 3)),
        ([f"<shop><tag>a</tag><tag>b</tag><items>{ITEM * 2}</items></shop>"], ("item", 2)),
        (["<shop>" + f'<aisle n="1">{ITEM * 5}</aisle>' * 2 + "</shop>"], ("item", 10)),
        ([ITEM, ITEM], ("item", 2)),
        (['<r><row a="1"/><row a="2"/></r>'], ("row", 2)),
        ([f"<shop><items>{ITEM}</items></shop>"], ("item", 1)),
        ([f"<shops><shop><e/><f/><g/>{ITEM * 2}</shop></shops>"], ("item", 2)),
        (
            ['<tree><node id="1"><node id="2"/><node id="3"><node/></node></node></tree>'],
            ("node", 4),
        ),
        (["<p>a <b>b</b> <b>c</b></p>"], None),
        ([ITEM], None),
        ([], None),
    ],
)
def test_likely_record(documents, record):
    found = dictionary(*documents).record
    assert (found and (found[0].label, found[1])) == record
