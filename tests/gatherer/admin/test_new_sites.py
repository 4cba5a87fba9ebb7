import pytest

from gatherer.admin.new_sites import complete_address
from gatherer.config.schedules import Schedule


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("shop.example", "https://shop.example"),
        ("\u00a0 www.shop.example/feed.xml\u200b\n", "https://www.shop.example/feed.xml"),
        ("shop.example?key=a1", "https://shop.example?key=a1"),
        (
            "shop.example:8443/f?to=http://a.example",
            "https://shop.example:8443/f?to=http://a.example",
        ),
        ("me:s3cret@shop.example/f", "https://me:s3cret@shop.example/f"),
        ("bücher.example", "https://bücher.example"),
        ("//shop.example/f", "https://shop.example/f"),
        ("<https://shop.example/f>", "https://shop.example/f"),
        ("HTTP://shop.example/F", "http://shop.example/F"),
        ("https//shop.example", "https://shop.example"),
        ("https:/shop.example", "https://shop.example"),
        ("localhost:8000/f", "http://localhost:8000/f"),
        ("me:pw@127.0.0.1:9/f", "http://me:pw@127.0.0.1:9/f"),
        ("localhost.example", "https://localhost.example"),
        ("sftp://me@files.example/out", "sftp://me@files.example/out"),
        ("/srv/feed.xml", "/srv/feed.xml"),
        ("my shop", "my shop"),
    ],
)
def test_address_as_people_type_it(typed, address):
    assert complete_address(typed) == address


def test_schedule_in_words():
    words = [Schedule(text).in_words() for text in ("6h", "1d", "30 4 * * *", "@daily")]
    assert words == [
        "Every 6 hours",
        "Every day",
        "At 04:30 every day (UTC)",
        "At 00:00 every day (UTC)",
    ]
