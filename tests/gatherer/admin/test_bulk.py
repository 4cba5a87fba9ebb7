"""Finding many sites, and acting on them."""

import pytest

from gatherer.admin.bulk import BulkAction, apply_to_sites
from gatherer.admin.site_search import SiteFilter
from gatherer.admin.sites import edit_site
from gatherer.errors import InvalidError
from gatherer.run.queue import open_jobs
from gatherer.store import site_sources, sites
from tests.troubled_sites import add_sites


def test_each_action_says_what_it_did_and_skipped(shops):
    def act(action, names, value=None):
        return str(apply_to_sites(shops.database, BulkAction(action), names, value))

    first, *_ = add_sites(shops, "abcde")
    edit_site(shops.database, first, first.source, {"user": "me", "password": "s3cret"})
    sites.add_site(shops.database, "p", site_sources.PUSHED)
    assert act("pause", "bb") == "Paused b."
    assert act("gather", "abcpx") == (
        "Gathering 2 sites. Skipped x: no such site. Skipped b: paused. "
        "Skipped p: the shop sends the feed."
    )
    assert act("gather", "a") == "Nothing was changed. Skipped a: already being gathered."
    assert act("cancel", "acd") == "Stopped the runs of 2 sites. Skipped d: not running."
    assert open_jobs(shops.database) == []
    assert act("resume", "abcdep") == "Resumed b. Skipped a, c, d and 2 more: not paused."
    assert act("schedule", "ap", "6H").startswith("Set the schedule of a. Skipped p: a site that")
    assert act("tag", "ab", " Garden ") == "Tagged 2 sites."
    assert act("untag", "bc", "garden") == "Took the tag off b. Skipped c: no such tag."
    for action, value in (
        ("schedule", "often"),
        ("schedule", None),
        ("tag", "a;b"),
        ("pause", "x"),
    ):
        with pytest.raises(InvalidError) as refusal:
            act(action, "ab", value)
        assert refusal.value.field == "value"
    own = shops.site("a").settings
    assert (own.schedule.text, own.tags, own.http.password) == ("6h", ("garden",), "s3cret")
    assert act("remove", "de") == "Removing 2 sites."
    assert act("pause", "d") == "Nothing was changed. Skipped d: being removed."


def test_search_reads_names_addresses_and_tags_but_no_key(shops):
    add_sites(shops, ["Café"], "/%D0%BA%D0%B0%D1%82.xml?key=abcdef123456", tags=("garden",))
    add_sites(shops, ["garden-tools"])
    sites.set_paused(shops.database, shops.site("Café"), True)
    for wanted, names in (
        (SiteFilter("GARDEN"), ["Café", "garden-tools"]),
        (SiteFilter("cafe gard"), ["Café"]),
        (SiteFilter("кат.xml"), ["Café"]),
        (SiteFilter("abcdef123456"), []),
        (SiteFilter("%20"), []),
        (SiteFilter(tag="Garden"), ["Café"]),
        (SiteFilter("tools", state="paused"), []),
        (SiteFilter(state="new"), ["Café", "garden-tools"]),
        (SiteFilter(cause="refused"), []),
    ):
        assert wanted.names_in(shops.database) == names, wanted
