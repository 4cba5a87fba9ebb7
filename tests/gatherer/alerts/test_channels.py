import pytest

from gatherer.alerts.addresses import default_name, masked
from gatherer.alerts.channels import add_channel, all_channels, change_channel
from gatherer.alerts.plain_text import inert, quoted_line
from gatherer.errors import InvalidError


@pytest.mark.parametrize(
    ("address", "name", "shown"),
    [
        ("https://me:s3cret@hooks.example/s3cret", "hooks.example", "https://hooks.example/…"),
        (
            "https://s3cret0a1b2c3d.in.hooks.example",
            "in.hooks.example",
            "https://….in.hooks.example/…",
        ),
        ("http://127.0.0.1:81?key=s3cret", "127.0.0.1:81", "http://127.0.0.1:81/…"),
        ("mailtos://me:s3cret@mail.example", "Email", "mailtos://…"),
        ("slack://s3cret/s3cret", "Slack", "slack://…"),
    ],
)
def test_default_name_and_shown_address_hold_no_secret(address, name, shown):
    assert (default_name(address), masked(address)) == (name, shown)


@pytest.mark.parametrize(
    "text", ["<!here>", "<@U1>", "<https://x.example|Shop>", "@Everyone", "![a](//x.example)"]
)
def test_chat_markup_is_broken_invisibly(text):
    assert inert(text) != text == inert(text).replace("\u200b", "")


def test_ordinary_text_stays_as_it_is():
    text = '<b>Mug</b> & "cup" <5 kg, 4K@60 https://shop.example/@all'
    assert (inert(text), quoted_line("a\r\nb\x1b\u202ec")) == (text, "a b c")


def test_names_tell_channels_apart(database, hook):
    first, second = (add_channel(database, hook) for _ in range(2))
    assert second.name == f"{first.name} (2)"
    change_channel(database, first, name=" Team  chat ")
    for name, cause in (("TEAM chat", "already"), ("12", "not a number"), ("x" * 101, "100")):
        with pytest.raises(InvalidError, match=cause):
            change_channel(database, second, name=name)
    assert [each.name for each in all_channels(database)] == ["Team chat", first.name]


@pytest.mark.long
def test_waiting_alert_goes_to_a_corrected_address_at_once(shops, other_server, hook, received):
    channel = add_channel(shops.database, other_server.url("/typo"))
    shops.gather(b"")
    assert change_channel(shops.database, channel, address=str(channel)).error
    assert not change_channel(shops.database, channel, address=hook).error
    shops.settle()
    assert [each["event"] for each in received] == ["failed"]
