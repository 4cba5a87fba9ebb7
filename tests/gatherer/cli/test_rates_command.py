from datetime import UTC, datetime

from tests.rates import rates_xml


def test_rates_are_imported_fetched_and_listed(run, server, tmp_path):
    today = datetime.now(UTC).date()
    (file := tmp_path / "rates.xml").write_bytes(rates_xml({"2020-03-02": "USD 1.1100 CHF 1.07"}))
    imported = run("rates", "import", file)
    assert "2 currencies for 2020-03-02" in imported.stdout
    assert "days old" in imported.stderr
    assert "No address is set" in run("rates", "fetch", code=1).stderr
    assert run("rates", "source", server.url("/daily")).stdout.endswith("/daily, every 6 hours\n")
    assert "404" in run("rates", "fetch", code=1).stderr
    server.pages["/daily"] = rates_xml({today: "USD 1.25"})
    run("rates", "fetch")
    assert run("rates", "list").stdout == f"USD\t1.25\t{today}\n"
    earlier = run("rates", "list", "--as-of", "2020-03-03").stdout
    assert earlier == "CHF\t1.07\t2020-03-02\nUSD\t1.1100\t2020-03-02\n"
    assert run("rates", "source", "--remove").stdout == "No address is set.\n"
