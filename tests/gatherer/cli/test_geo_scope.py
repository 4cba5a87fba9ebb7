import gzip
import json

PAGE = "<title>Цветы</title><p>Доставка цветов по Казани и в тот же день, без выходных."


def test_json_follows_the_contract_in_any_encoding_and_needs_no_database(run, tmp_path, settings):
    (tmp_path / "a.html").write_text(PAGE, "utf-8")
    (tmp_path / "b.html.gz").write_bytes(gzip.compress(PAGE.encode("cp1251")))
    plain, packed = (
        run("geo", "scope", tmp_path / name, "--format", "json") for name in ("a.html", "b.html.gz")
    )
    assert (packed.stdout, packed.stderr) == (plain.stdout, "")
    (entry,) = json.loads(plain.stdout)["scope"]
    fixed = {"name": "Kazan", "level": "city", "country": "RU", "interest": 1, "uniformity": 1}
    assert fixed.items() <= entry.items()
    assert not settings.data.exists()


def test_text_gives_reasons_and_options_prune_and_add_keywords(run, tmp_path):
    page, keywords = tmp_path / "page.html", tmp_path / "keywords.csv"
    page.write_text("<p>We are in Madrid, by the Verdemar Arena.")
    keywords.write_text("keyword;place\nVerdemar Arena;Faro\n")
    assert run("geo", "scope", page, "--keywords", keywords, "--top", 1).stdout == (
        "Faro, Portugal (city): interest 0.67, uniformity 1.00\n  the keyword “Verdemar Arena”\n"
    )
    page.write_text("<h1>Best Sale Of The Year</h1>")
    assert run("geo", "scope", page).stdout == "No place.\n"
    assert json.loads(run("geo", "scope", page, "--format", "json").stdout) == {"scope": []}


def test_what_is_no_page_is_refused_in_one_line(run, tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.7 Paris")
    assert "not a page" in run("geo", "scope", tmp_path / "a.pdf", code=1).stderr
    assert len(run("geo", "scope", tmp_path / "none.html", code=1).stderr.splitlines()) == 1
    run("geo", "scope", tmp_path / "a.pdf", "--top", 0, code=2)
