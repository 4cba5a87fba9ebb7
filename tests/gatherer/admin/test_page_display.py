import re

import pytest

from gatherer.admin.page_display import PageDisplay
from gatherer.errors import InvalidError
from mapper.html.text_tree import TextTree
from tests.mapper.extractors.teaching import page_of


def test_only_a_picture_that_the_sites_page_names_can_be_asked_for(database, shops, server):
    server.pages |= {"/a.gif": b"GIF89a", "/s.css": b"p{content:'\xc3\xa9'}"}
    site, display = shops.add(), PageDisplay(database, "secret")
    page = page_of("<link rel=stylesheet href=s.css><img src=a.gif>", server.url("/shop"))
    assert (display.plain(page, TextTree(page)).styles.sheets, server.requests) == ([], [])
    shown = display.styled(site, page, TextTree(page))
    assert shown.styles.sheets == ["p{content:'é'}"]
    [ticket] = re.findall(r"data:,gatherer:([\w.-]+)", shown.markup.body)
    assert display.pictures(site, [ticket]) == {ticket: "data:image/gif;base64,R0lGODlh"}
    for asker, given in ((shops.add("other"), [ticket]), (site, [server.url("/a.gif")])):
        with pytest.raises(InvalidError, match="has that picture"):
            display.pictures(asker, given)
    with pytest.raises(InvalidError, match="at most 12"):
        display.pictures(site, [ticket] * 13)
