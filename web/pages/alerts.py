"""The channels that alerts are sent to, and the sites that send them."""

from flask import Blueprint, Response, render_template, request, url_for

from dtd.wording import plural
from gatherer.admin.alerts import split_sites, switch_sites
from gatherer.admin.watches import count_watches, remember_ui_address
from gatherer.alerts import channels, delivery
from gatherer.alerts.events import EVENT_LABELS, AlertEvent
from gatherer.config.site_settings import ChangeAlert
from gatherer.errors import GathererError
from gatherer.store.sites import all_sites
from web.context import database
from web.pages.forms import go_back, go_to

blueprint = Blueprint("alerts", __name__, url_prefix="/system/alerts")

_SITES = f"/sites/<any({', '.join(ChangeAlert)}):event>"


@blueprint.context_processor
def _labels() -> dict[str, object]:
    return {"event_labels": EVENT_LABELS}


@blueprint.get("")
def index() -> str:
    listed = all_sites(database())
    return render_template(
        "settings/alerts.html",
        channels=channels.all_channels(database()),
        sites={event: split_sites(listed, event) for event in ChangeAlert},
        watch_count=count_watches(database()),
    )


@blueprint.get("/new")
def new_channel() -> str:
    return render_template("alerts/channel.html", channel=None)


@blueprint.post("")
def add_channel() -> Response:
    form = request.form
    address, name = form.get("address", ""), form.get("name", "")
    channel = channels.add_channel(database(), address, form.getlist("events"), name)
    remember_ui_address(database(), request.url_root)
    return go_to(".index", f"{channel.name} is added, and gets alerts from now on.")


@blueprint.get("/<int:channel_id>")
def edit_channel(channel_id: int) -> str:
    channel = channels.channel_with_id(database(), channel_id)
    return render_template("alerts/channel.html", channel=channel)


@blueprint.post("/<int:channel_id>")
def change_channel(channel_id: int) -> Response:
    form, channel = request.form, channels.channel_with_id(database(), channel_id)
    name, address, events = form.get("name"), form.get("address"), form.getlist("events")
    channel = channels.change_channel(
        database(), channel, name=name, address=address, events=events
    )
    return go_to(".index", f"{channel.name} is saved.")


@blueprint.post("/test")
def test_form() -> str:
    """Test what a channel's form holds, and save nothing."""
    address = request.form.get("address", "")
    try:
        if channel_id := request.form.get("channel", type=int):
            address = channels.channel_with_id(database(), channel_id).address_after(address)
        delivery.try_address(database(), address)
    except GathererError as error:
        return render_template("alerts/test_result.html", failure=error)
    return render_template("alerts/test_result.html", failure=None)


@blueprint.post("/<int:channel_id>/test")
def test_channel(channel_id: int) -> Response:
    channel = channels.channel_with_id(database(), channel_id)
    try:
        delivery.send_test(database(), channel.id)
    except GathererError as error:
        return go_back(url_for(".index"), str(error), "bad")
    return go_back(url_for(".index"), f"The test message was delivered to {channel.name}.")


@blueprint.post("/<int:channel_id>/remove")
def remove_channel(channel_id: int) -> Response:
    channel = channels.channel_with_id(database(), channel_id)
    channels.remove_channel(database(), channel.id)
    return go_to(".index", f"{channel.name} is removed.")


@blueprint.get(_SITES)
def choose_sites(event: str) -> str:
    listed = all_sites(database())
    on, _ = split_sites(listed, ChangeAlert(event))
    return render_template("alerts/sites.html", event=event, sites=listed, on=on)


@blueprint.post(_SITES)
def save_sites(event: str) -> Response:
    """A site that was added since the form was drawn keeps its setting."""
    form, kind = request.form, ChangeAlert(event)
    if "all" in form:
        is_on = {site.id: form["all"] == "on" for site in all_sites(database())}
    else:
        ticked = set(form.getlist("site", type=int))
        is_on = {site_id: site_id in ticked for site_id in form.getlist("shown", type=int)}
    switch_sites(database(), kind, is_on)
    on, off = split_sites(all_sites(database()), kind)
    count = f"{len(on):,} of {plural(len(on) + len(off), 'site')}"
    return go_to(".index", f"“{EVENT_LABELS[AlertEvent(kind)]}” is on for {count}.")
