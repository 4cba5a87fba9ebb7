"""A gathered page as it looks, for teaching: sanitised, with its style sheets written into it.

The result loads nothing. Each picture's place holds a signed ticket, for which the page around the
frame asks. So only an address that a site's page or style sheet names can be fetched.
"""

import time
from base64 import b64encode
from dataclasses import dataclass

import webencodings
from itsdangerous import BadData, URLSafeSerializer

from gatherer.config.keys.masking import without_credentials
from gatherer.config.validators import is_web_address
from gatherer.errors import InvalidError
from gatherer.fetch.page_assets import Asset, AssetCache, AssetKind
from gatherer.store.database import Database
from gatherer.store.sites import Site
from mapper.html.display.sanitiser import SanitisedPage, sanitise
from mapper.html.display.style_sheets import PageStyles, SheetText, page_styles
from mapper.html.page import Page
from mapper.html.text_tree import TextTree

STYLE_SECONDS = 8
PICTURE_SECONDS = 10
MAX_TICKETS = 1500
"""For one page. Most are for backgrounds that no element uses, and are never asked for."""
MAX_PICTURES_AT_ONCE = 12
_MAX_ADDRESS_LENGTH = 2000


@dataclass(frozen=True)
class DisplayedPage:
    """What goes in the frame."""

    markup: SanitisedPage
    styles: PageStyles


class PageDisplay:
    """Prepares pages and their pictures. One serves a whole process, as it holds the cache."""

    def __init__(self, database: Database, secret_key: str) -> None:
        self._assets, self._secret_key = AssetCache(database), secret_key

    def plain(self, page: Page, tree: TextTree) -> DisplayedPage:
        """The page's text and structure, for which nothing is fetched."""
        return DisplayedPage(sanitise(page, tree, None), PageStyles([], []))

    def styled(self, site: Site, page: Page, tree: TextTree) -> DisplayedPage:
        signer, tickets = self._signer(site), dict[str, str]()

        def ticket_for(address: str) -> str | None:
            is_fit = len(address) <= _MAX_ADDRESS_LENGTH and is_web_address(address)
            if is_fit and address not in tickets and len(tickets) < MAX_TICKETS:
                masked = site.source.keys.mask(without_credentials(address))
                tickets[address] = f"data:,gatherer:{signer.dumps(masked)}"
            return tickets.get(address)

        def fetch(addresses: list[str]) -> dict[str, SheetText]:
            left = deadline - time.monotonic()
            found = self._assets.fetch(site, AssetKind.STYLE_SHEET, addresses, left)
            return {address: _sheet_text(asset) for address, asset in found.items()}

        markup = sanitise(page, tree, ticket_for)
        deadline = time.monotonic() + STYLE_SECONDS
        return DisplayedPage(markup, page_styles(page, fetch, ticket_for))

    def pictures(self, site: Site, tickets: list[str]) -> dict[str, str]:
        """A `data:` URL for each ticket whose picture can be had."""
        if len(tickets) > MAX_PICTURES_AT_ONCE:
            raise InvalidError(
                "ticket", f"Ask for at most {MAX_PICTURES_AT_ONCE} pictures at once."
            )
        try:
            addresses = {ticket: self._signer(site).loads(ticket) for ticket in tickets}
        except BadData as error:
            raise InvalidError("ticket", f"No page of {site.name} has that picture.") from error
        wanted = list(addresses.values())
        found = self._assets.fetch(site, AssetKind.PICTURE, wanted, PICTURE_SECONDS)
        return {
            t: _data_url(found[address]) for t, address in addresses.items() if address in found
        }

    def _signer(self, site: Site) -> URLSafeSerializer:
        return URLSafeSerializer(self._secret_key, salt=f"pictures of site {site.id}")


def _sheet_text(asset: Asset) -> SheetText:
    encoding = webencodings.lookup(asset.charset or "") or webencodings.UTF8
    return SheetText(webencodings.decode(asset.body, encoding)[0], asset.url)


def _data_url(asset: Asset) -> str:
    return f"data:{asset.media_type};base64,{b64encode(asset.body).decode()}"
