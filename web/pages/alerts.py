"""The channels that alerts are sent to."""

from flask import Blueprint, Response, render_template, request

from gatherer.alerts import channels
from gatherer.errors import GathererError, InvalidError
from web.context import database
from web.pages.forms import go_to

blueprint = Blueprint("alerts", __name__, url_prefix="/system/alerts")


@blueprint.get("")
def index() -> str:
    found = channels.all_channels(database())
    return render_template("settings/alerts.html", channels=found, events=list(channels.AlertEvent))


@blueprint.post("")
def add_channel() -> Response:
    if not (events := request.form.getlist("events")):
        raise InvalidError("address", "Choose at least one kind of alert.")
    channels.add_channel(database(), request.form.get("address", ""), events)
    return go_to(".index", "The channel is added.")


@blueprint.post("/<int:channel_id>/test")
def test_channel(channel_id: int) -> Response:
    try:
        channels.send_test(database(), channel_id)
    except GathererError as error:
        return go_to(".index", str(error), "bad")
    return go_to(".index", "The test alert was delivered.")


@blueprint.post("/<int:channel_id>/remove")
def remove_channel(channel_id: int) -> Response:
    channels.remove_channel(database(), channel_id)
    return go_to(".index", "The channel is removed.")
