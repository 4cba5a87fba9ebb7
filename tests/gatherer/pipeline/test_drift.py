from gatherer.pipeline import drift
from gatherer.store.runs import RunStatus
from tests.shops import feed, item


def catalogue(day, weight="{}.5", state="new", **more):
    return feed(
        *(
            item(f"K{n}", f"Kettle {n}", f"{20 + n + day}.00", **more)
            | {"weight": weight.format(n % 9 + 1), "condition": (state, "used")[n % 2]}
            for n in range(30)
        )
    )


def test_a_finding_is_reported_once_and_holds_nothing(shops):
    assert shops.gather(catalogue(0)).report.drift == []
    run = shops.gather(catalogue(0, "{}500.0", colour="red"))
    assert run.status is RunStatus.PUBLISHED
    assert run.report.schema_changes == ["`colour` is new in `product`"]
    (line,) = run.report.drift
    assert "/product/weight: numbers about 1,000 times larger" in line
    for day in (0, 1):
        assert shops.gather(catalogue(day, "{}500.0", colour="red")).report.drift == []


def test_what_the_schema_tells_or_an_earlier_run_had_is_left_out(shops):
    shops.gather(catalogue(0))
    run = shops.gather(catalogue(0, "{}.5 kg", "refurbished"))
    assert run.report.schema_changes == ["the values of `weight` went from decimal to string"]
    assert [line.split(": ")[1] for line in run.report.drift] == ["new codes"]
    assert shops.gather(catalogue(1, "{}.5 kg")).report.drift == []


def test_a_code_that_comes_back_hides_no_new_one(shops):
    shops.gather(catalogue(0))
    shops.gather(catalogue(0, state="refurbished"))
    run = shops.gather(catalogue(1).replace(b">new<", b">broken<", 2))
    (line,) = run.report.drift
    assert '"broken"' in line


def test_a_failing_check_fails_no_run(shops, monkeypatch):
    shops.gather(catalogue(0))
    monkeypatch.setattr(drift, "find_drift", lambda *_: 1 / 0)
    run = shops.gather(catalogue(1))
    assert run.status is RunStatus.PUBLISHED
    assert "The documents could not be checked for drift." in run.report.notes
