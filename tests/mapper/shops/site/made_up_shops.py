"""Whole shops with no markup, in different languages and layouts."""

from dataclasses import dataclass, field
from decimal import Decimal

NOUNS = "Lamp Kettle Rug Teapot Stool Basket Clock Mirror Vase Blanket Ladder Bench".split()
PRICES = [Decimal(12 + 7 * at) + Decimal("0.90") for at in range(len(NOUNS))]
GOODS = {f"{noun} Norda": price for noun, price in zip(NOUNS, PRICES, strict=True)}


@dataclass(frozen=True)
class Theme:
    """Templates of a page, a list, a tile and a product's own part, and how money is written."""

    currency: str
    money: str
    frame: str
    grid: str
    tile: str
    detail: str
    link: str = "/products/{slug}"
    listed_link: str = ""
    next: str = "Next"

    def amount(self, price):
        text = f"{price:.2f}"
        return self.money.format(point=text, comma=text.replace(".", ","))


THEMES = {
    "utility classes": Theme(
        "GBP",
        "£{point}",
        '<!doctype html><html lang="en"><title>{title} | Norda</title>'
        '<div class="flex">{menu}</div>'
        '<div class="p-2">Free delivery from £50.00</div><div class="mx-auto">{body}</div>{extra}',
        '<h1>{title}</h1><div class="grid">{tiles}</div>{pager}',
        '<div class="p-4"><a href="{link}"><img src="/i/{slug}.jpg"><h3>{name}</h3></a>'
        '<span class="font-bold">{price}</span></div>',
        '<h1>{name}</h1><img src="/i/{slug}.jpg"><p class="text-xl">{price}</p><p>In stock</p>'
        "<button>Add to basket</button>",
        listed_link="/collections/{category}/products/{slug}?_pos={at}",
    ),
    "old tables": Theme(
        "EUR",
        "{comma} EUR",
        '<html lang="de"><title>Norda Versand</title>'
        "<table><tr><td colspan=2><h1>Norda Versand</h1>"
        "<tr><td>{menu}<br><b>Warenkorb</b><br>0,00 EUR<td>{body}<td>{extra}</table>",
        "<b>{title}</b><table>{tiles}</table>{pager}",
        '<tr><td><a href="{link}"><img src="/i/{slug}.gif"></a><td><a href="{link}">{name}</a>'
        "<td>{price}",
        "<font size=4><b>{name}</b></font><table><tr><td>Versand:<td>4,90 EUR"
        "<tr><td>Preis:<td>{price}</table><input type=submit value='In den Warenkorb'>",
        link="/artikel.php?id={slug}",
        listed_link="/artikel.php?cPath={category}&id={slug}",
        next="Weiter",
    ),
    "hashed classes": Theme(
        "PLN",
        "{comma} zł",
        '<!doctype html><html lang="pl"><title>{title}</title><div class="sc-aXZVg">{menu}</div>'
        '<div class="sc-gEvEer">{body}</div><div class="sc-eqUAAy">{extra}</div>',
        '<h1>{title}</h1><ul class="sc-fqkvVR">{tiles}</ul>{pager}',
        '<li class="sc-dcJsrY"><a href="{link}"><img src="/i/{slug}.webp" alt="">'
        '<div class="sc-iGg">{name}</div><div class="sc-cwH">{price}</div></a></li>',
        '<div class="sc-kAy"><div class="sc-jEA">{name}</div><div class="sc-bmz">{price}</div>'
        '<div class="sc-hml">Zamów telefonicznie</div></div>',
        link="/{slug}.html",
        next="Następna",
    ),
}


@dataclass
class Shop:
    """Two paged categories that overlap, a second sort order, and pages that sell nothing."""

    theme: Theme
    goods: dict = field(default_factory=lambda: dict(GOODS))
    extra: str = ""
    """What every page repeats."""
    has_product_pages: bool = True
    page_size: int = 4

    def page(self, title, body):
        paths = "/", "/home-goods", "/gifts", "/about"
        menu = " ".join(f'<a href="{path}">{path[1:] or "Start"}</a>' for path in paths)
        return self.theme.frame.format(title=title, body=body, menu=menu, extra=self.extra)

    def tiles(self, names, category="all"):
        theme = self.theme
        return "".join(
            theme.tile.format(
                name=name,
                slug=slug(name),
                price=theme.amount(self.goods[name]),
                link=(theme.listed_link or theme.link).format(
                    slug=slug(name), category=category, at=at
                ),
            )
            for at, name in enumerate(names)
        )

    def path(self, name):
        return self.theme.link.format(slug=slug(name))

    def product_page(self, name, price=None):
        price = self.theme.amount(self.goods[name]) if price is None else price
        return self.page(name, self.theme.detail.format(name=name, slug=slug(name), price=price))

    def pages(self, *, with_listed_links=False):
        """The HTML by path. A crawl also finds the product pages at their addresses in lists."""
        names, size, theme = list(self.goods), self.page_size, self.theme
        pages = {
            "/": self.page("Norda", "<h2>Welcome</h2><p>Good things for the home, since 1987.</p>"),
            "/about": self.page("About us", "<h1>About us</h1><p>We are a family firm.</p>"),
        }
        lists = {"home-goods": names[:8], "gifts": names[4:], "gifts?sort=name": sorted(names[4:])}
        for address, members in lists.items():
            category, first = address.partition("?")[0], f"/{address}"
            paths = [
                first,
                *(f"{first}{'&' if '?' in first else '?'}page={n}" for n in range(2, 9)),
            ]
            for at, start in enumerate(range(0, len(members), size)):
                shown = members[start : start + size]
                pager = '<a href="/gifts?sort=name">A-Z</a> '
                if start + size < len(members):
                    pager += f'<a href="{paths[at + 1]}">{theme.next}</a>'
                tiles = self.tiles(shown, category)
                grid = theme.grid.format(title=category, tiles=tiles, pager=pager)
                pages[paths[at]] = self.page(category, grid)
                for place, name in enumerate(shown if self.has_product_pages else ()):
                    pages[self.path(name)] = self.product_page(name)
                    if with_listed_links and theme.listed_link:
                        link = theme.listed_link.format(
                            slug=slug(name), category=category, at=place
                        )
                        pages[link] = self.product_page(name)
        return pages


def slug(name):
    return name.lower().replace(" ", "-")
