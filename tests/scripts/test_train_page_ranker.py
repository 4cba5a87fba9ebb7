"""Learning the rankers' weights from pages that label themselves."""

import gzip
import shutil
import tomllib
from decimal import Decimal

import pytest

from mapper.shops.ranking import Ranker
from mapper.values.data_files import load_data
from scripts import train_page_ranker
from scripts.page_ranker.examples import price_example, product_page_example
from scripts.page_ranker.learning import cross_validate, outcome, train
from scripts.page_ranker.pages import training_pages
from tests.mapper.shops.shop import detail

UNTRAINED = dict.fromkeys(load_data("mapper.shops", "rankers/price"), 0.0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Five shops whose price is the bold amount, an article, and a page with no label."""
    folder = tmp_path_factory.mktemp("pages")
    rows = ["file\ttype\turl", "news.html.gz\tarticle\thttps://news.example/rates"]
    for n in range(5):
        shown = f'<p>Engraving €3.00</p><p>Size M</p><p class="price"><b>€2{n}.00</b></p>'
        (folder / f"{n}.html").write_text(detail("Oak Lamp", f"2{n}.00") + shown, encoding="utf-8")
        rows.append(f"{n}.html\tproduct\thttps://shop{n}.example/lamp")
    article = b"<title>Bus fares rise</title><h1>Bus fares rise</h1><p>By a fifth.</p>"
    (folder / "news.html.gz").write_bytes(gzip.compress(article))
    (folder / "bare.html").write_text("<h1>Oak Lamp</h1><p>$5.00</p>")
    (folder / "index.tsv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="module")
def pages(folder):
    return list(training_pages(folder))


def test_markup_labels_a_page_and_is_then_hidden(pages):
    real, scrambled = pages[:2]
    assert (real.domain, real.stated[0].price) == ("shop0.example", Decimal(20))
    assert not real.page.tree.css("script")
    assert real.page.tree.css(".price")
    assert not scrambled.page.tree.css(".price")
    assert price_example(scrambled).right == {20}


def test_an_article_teaches_none_and_a_page_with_no_label_is_left_out(pages):
    assert [page.page.name for page in pages[10:]] == ["news"]
    assert product_page_example(pages[10]).right == set()


def test_learned_weights_find_the_price_on_other_domains(pages):
    examples = [(page, price_example(page)) for page in pages[:10]]
    assert "right" not in {outcome(Ranker(UNTRAINED), example) for _, example in examples}
    assert set(cross_validate(examples, UNTRAINED)) == {"right"}
    weights = train(examples, UNTRAINED).weights
    assert weights["emphasised"] > 0 > weights["qualified"]
    assert weights["hidden"] == 0


def test_writing_changes_only_the_weights(folder, tmp_path, monkeypatch, capsys):
    file = tmp_path / "price.toml"
    shutil.copy(train_page_ranker.WEIGHTS / file.name, file)
    before = file.read_text(encoding="utf-8")
    monkeypatch.setattr(train_page_ranker, "WEIGHTS", tmp_path)
    train_page_ranker.main([str(folder), "--model", "price", "--write"])
    assert "cross-validated weights, real pages: 5 right, 0 wrong" in capsys.readouterr().out
    after = file.read_text(encoding="utf-8")
    old, new = map(tomllib.loads, (before, after))
    assert new != old
    assert [each["start"] for each in new.values()] == [each["start"] for each in old.values()]
    assert after.count("#") == before.count("#")


def test_a_folder_with_no_labelled_page_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        train_page_ranker.main([str(tmp_path)])
    assert "no page with product markup" in capsys.readouterr().err
