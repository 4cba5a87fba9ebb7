"""`gatherer alias`, from suggestions to a spreadsheet and back."""

from tests.shops import KITCHEN, feed, gtin, item


def kettles(brand, category):
    own = {"brand": brand, "category": category}
    return feed(*(item(f"K{n}", f"Kettle K{n}00", gtin=gtin(n), **own) for n in range(3)))


def test_suggestions_are_accepted_together_and_only_their_sites_are_rewritten(run, shops, tmp_path):
    shops.gather(kettles("Fjellby", "Kettles"), name="en")
    shops.gather(kettles("FJELLBY AB", "Wasserkocher"), name="de")
    shops.gather(feed(item("L1", "Lamp", brand="Fjell-by", category="Lamps")), name="lamps")
    listed = [line.split("\t") for line in run("alias", "suggest").stdout.splitlines()]
    assert [row[1:7] for row in listed] == [
        ["brand", "FJELLBY AB", "Fjellby", "-", "3", "spelling"],
        ["brand", "Fjell-by", "Fjellby", "-", "1", "spelling"],
        ["category", "Wasserkocher", "Kettles", "-", "3", "groups"],
    ]
    run("alias", "dismiss", listed[1][0])
    assert "Nothing was done" in run("alias", "accept", listed[0][0], listed[1][0], code=1).stderr
    assert run("alias", "accept", "--all").stdout == "de: 3 changed\n"
    assert run("alias", "suggest").stdout == ""
    assert len(shops.found(brands=("Fjellby",), categories=("Kettles",))) == 6

    file = tmp_path / "names.csv"
    exported = run("alias", "export", "--unmapped").stdout
    assert "brand,,exact,FJELLBY AB,Fjellby,3\n" in exported
    file.write_text(exported)
    assert "2 unchanged. No stored" in run("alias", "import", file, "--replace").stderr
    edited = exported.replace("Lamps,,", "Lamps,Lighting,").replace("AB,Fjellby", "AB,")
    file.write_text(edited + "brand,nowhere,exact,a,b,\n")
    assert "row 6: There is no site" in run("alias", "import", file, code=1).stderr
    file.write_text(edited)
    assert run("alias", "import", file, "--replace", "--dry-run").stdout.splitlines() == [
        "removed\tbrand\tFJELLBY AB\tFjellby",
        "added\tcategory\tLamps\tLighting",
    ]
    assert run("alias", "export", "--unmapped").stdout == exported
    done = run("alias", "import", file, "--replace").stdout
    assert sorted(done.splitlines()) == ["de: 3 changed", "lamps: 1 changed"]
    assert len(shops.found(brands=("FJELLBY AB",))) == 3


def test_pattern_for_one_site_ends_with_that_site(run, shops):
    shops.gather(feed(*KITCHEN))
    shops.gather(feed(*KITCHEN), name="other")
    done = run("alias", "set", "category", "* > ?ans", "Pans", "--pattern", "--site", "other")
    assert done.stdout == "other: 1 changed, 3 unchanged\n"
    assert run("alias", "list").stdout == "category\t* > ?ans\tPans\tpattern, only for other\n"
    assert shops.found(categories=("Pans",)) == ["K2"]
    run("site", "remove", "other")
    assert run("alias", "list").stdout == ""
    assert "add --pattern" in run("alias", "set", "brand", "Lu*", "Lumen").stderr
