import pytest

from tests.shops import KITCHEN, feed


@pytest.mark.long
def test_channel_is_tested_named_and_edited(run, shop, hook, received):
    run("alert", "test", hook)
    run("alert", "add", hook, "--name", "Team")
    run("alert", "set", "team", "--name", "Ops", "--event", "held")
    run("alert", "test", "Ops")
    listed = run("alert", "list").stdout
    assert (listed.endswith("/…\theld\tdelivered\tOps\n"), len(received)) == (True, 2)
    assert "held\tA run is held for a decision\tOps\n" in run("alert", "events").stdout
    run("alert", "sites", "price_drop", "--off")
    assert run("alert", "sites", "price_drop", shop).stdout == f"{shop}\toff\n"


def test_gather_delivers_the_alert_of_a_watch(run, shop, server, hook, received):
    assert "two ways" in run("watch", "add", 1, "--target", "1.299", code=1).stderr
    assert "no exchange rate" in run("watch", "add", 1, "--target", "£20", code=1).stderr
    said = run("watch", "add", 1, "--target", "€ 40").stderr
    assert ("already met" in said, "no channel" in said) == (True, True)
    run("alert", "add", hook, "--event", "watch")
    run("watch", "set", 1, "--target", "29,90")
    run("watch", "set", 1, "--group")
    server.pages["/f"] = feed(KITCHEN[0] | {"price": "29.00 EUR"}, *KITCHEN[1:])
    run("gather")
    assert [each["items"][0]["target"] for each in received] == ["29.90"]
    row = f"1\t1\tgroup\t29.00 EUR\t29.90 EUR\ttarget met\t{shop}\tSteel kettle\n"
    assert run("watch", "list").stdout == row
    run("watch", "remove", 1)
    assert run("watch", "list").stdout == ""
