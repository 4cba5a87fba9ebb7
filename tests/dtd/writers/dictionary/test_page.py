"""The page of a data dictionary, its diagrams, and the command that writes it."""

from itertools import combinations
from pathlib import Path

import pytest
from click.testing import CliRunner
from selectolax.lexbor import LexborHTMLParser

from dtd import StructureTree, extract_dictionary
from dtd.writers.dictionary.builder import build_dictionary
from dtd.writers.dictionary.diagram import draw
from gatherer.cli import main

SHOP = (
    "<shop><categories>"
    + "".join(f'<category id="K{n}8Q">Aisle{n}</category>' for n in range(5))
    + "</categories>"
    + "".join(
        f'<offer id="{7310 + n}" state="{("fresh", "worn")[n % 2]}"><price>{n + 900}.25 CHF</price>'
        f"<categoryId>K{n % 5}8Q</categoryId><since>1987-03-{10 + n % 9}</since></offer>"
        for n in range(60)
    )
    + "</shop>"
)
VALUES = ("K08Q", "Aisle", "7310", "7369", "fresh", "worn", "900.25", "CHF", "1987")
SHARED = "".join(
    f"<e{a}><e{b}><e{a}>x</e{a}></e{b}></e{a}>" for a in range(15) for b in range(15) if a != b
)
SHAPES = {
    "shop": SHOP,
    "shared": f"<r>{SHARED}</r>",
    "deep": "".join(f"<e{n}>" for n in range(450)) + "".join(f"</e{n}>" for n in range(450)[::-1]),
    "wide": "<r>" + "".join(f'<e{n}><v a="1">2</v></e{n}>' for n in range(60)) + "</r>",
    "alike": f"<r><{'값' * 60}1/><{'값' * 60}2/><r/></r>",
    "bare": "<r/>",
}


def tree_of(document):
    tree = StructureTree()
    tree.learn(document.encode(), profile=True)
    return tree


def run(command):
    return CliRunner().invoke(main, command, catch_exceptions=False)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_name_is_described_every_link_leads_somewhere_and_the_size_is_linear(shape):
    tree = tree_of(SHAPES[shape])
    text = extract_dictionary(tree)
    page = LexborHTMLParser(text)
    ids = [node.id for node in page.css("[id]")]
    assert len(ids) == len(set(ids))
    assert {node.attributes["href"] for node in page.css("a")} <= {f"#{each}" for each in ids}
    assert {node.attributes["data-name"] for node in page.css("[data-name]")} >= set(tree.originals)
    places = sum(len(original.places) for original in tree.originals.values())
    assert len(text) < 20_000 + 3_000 * places


@pytest.mark.parametrize("shape", SHAPES)
def test_diagrams_are_bounded_and_no_box_is_drawn_twice_or_over_another(shape):
    diagrams = draw(build_dictionary(tree_of(SHAPES[shape]), samples=False)).values()
    drawn = [box.entry for diagram in diagrams for box in diagram.boxes]
    assert len(drawn) == len(set(drawn)) > 0
    for diagram in diagrams:
        assert diagram.width <= 1200 and diagram.height <= 1200
        for one, other in combinations(sorted(diagram.boxes, key=lambda box: (box.x, box.y)), 2):
            assert one.x + one.width < other.x or one.y + one.height < other.y


def test_the_diagram_marks_cardinalities_reuse_recursion_and_references():
    def rows(document):
        page = LexborHTMLParser(extract_dictionary(tree_of(document)))
        return {" ".join(link.text().split()) for link in page.css("svg a")}, page

    found, _ = rows("<r><a><n><v/></n><a><v/></a></a><b><n><v/></n><n><v/></n></b></r>")
    assert found >= {"a ↻ recursive 0..1", "n ↗ reused 0..1", "n 1..n"}
    found, page = rows(SHOP)
    assert found >= {"@id key 1", "categoryId → category/@id 1"}
    assert len(page.css(".dd-arrow")) == 1
    assert page.css_first('[id="f-offer/categoryId"] a').attributes["href"].endswith("category/id")


def test_markup_in_values_and_names_stays_text():
    attack = "</script></svg><img src=x>"
    name = "_x003C_img_x0020_src_x003D__x0022_x_x0022__x003E_"
    document = f'<r xmlns="urn:&lt;img&gt;"><{name}><a><![CDATA[{attack}]]></a></{name}></r>'
    page = LexborHTMLParser(extract_dictionary(tree_of(document), title=attack))
    assert not page.css("img, [src]") and len(page.css("script")) == 1
    assert page.css_first("h1").text() == page.css_first(".dd-values bdi").text() == attack
    assert '<img src="x">' in page.css_first("svg.dd-unseen + div").text()


def test_no_samples_leaves_out_every_value_and_the_files_name(tmp_path):
    (file := tmp_path / "private.xml").write_text(SHOP)
    shown = run(["infer", str(file), "--format", "html"]).stdout
    hidden = run(["infer", str(file), "--format", "html", "--no-samples"]).stdout
    assert [value for value in (*VALUES, "private") if value not in shown] == []
    assert [value for value in (*VALUES, "private") if value in hidden] == []
    assert "likely key" in hidden
    refused = run(["infer", str(file), "--no-samples"])
    assert (refused.exit_code, refused.stdout) == (2, "")


def test_a_csv_keeps_its_column_names_also_through_a_saved_tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("list.csv").write_text("SKU,Unit price (€)\nA1,2.50\nA2,10.75\n", encoding="utf-8")
    assert run("infer list.csv --state tree.json").exit_code == 0
    assert run("infer --state tree.json -o page.html").exit_code == 0
    text = LexborHTMLParser(Path("page.html").read_text(encoding="utf-8")).css_first("main").text()
    assert "Unit price (€)" in text and "2.50 to 10.75" in text and "_x0020_" not in text
