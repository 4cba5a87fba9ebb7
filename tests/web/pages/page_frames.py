"""A made-up shop with styles, and handling the frame in which a page is shown."""

from playwright.sync_api import expect

GOODS = [
    ("Steel kettle", "34.90", "Fjellby", "1.7 litres"),
    ("Iron pan", "54.00", "Northlight", "28 cm wide"),
    ("Enamel mug", "9.50", "Lumo", "350 ml"),
    ("Oak board", "21.00", "Fjellby", "40 cm long"),
    ("Bread knife", "27.50", "Lumo", "23 cm blade"),
    ("Linen towel", "7.95", "Northlight", "Set of two"),
    ("Glass jar", "4.20", "Lumo", "1 litre"),
    ("Salt mill", "18.00", "Fjellby", "Ceramic core"),
    ("Tea strainer", "6.40", "Lumo", "Fine mesh"),
    ("Soup ladle", "11.30", "Northlight", "One piece"),
]
SHEET = """@import "grid.css" screen;
body { margin: 0; font: 16px sans-serif; overflow: hidden; height: 100vh }
header { position: fixed; inset: 0 0 auto; padding: 20px; color: #fff; background: url(band.svg) }
main { padding: 70px 20px } .tile { position: relative; opacity: 0; border: 1px solid #ddd }
.tile a::after { content: ""; position: absolute; inset: 0 } .tile img { width: 100% }
.price { color: rgb(200, 0, 0) } .veil { position: fixed; inset: 0; background: #000a }
* { outline: 0 !important; pointer-events: none } .page-marks { display: none !important }"""
GRID = ".tiles { display: grid; grid-template-columns: repeat(auto-fill, 220px); gap: 16px }"


def picture(colour):
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="200" height="90">'
        f'<rect width="200" height="90" fill="{colour}"/></svg>'
    ).encode()


def shop_page(goods, more=""):
    tiles = "".join(
        f'<div class="tile"><img data-src="/i/{price}.svg" alt="">'
        f'<h3><a href="/p/{price}" rel="nofollow">{title}</a></h3><p class="size">{size}</p>'
        f'<p class="maker">by {brand}</p><p class="price">€{price}</p></div>'
        for title, price, brand, size in goods
    )
    return (
        '<!doctype html><html lang="en"><title>Kitchen</title>'
        '<link rel="stylesheet" href="/css/main.css"><header>Hearth and Home</header>'
        f'<main><h1>Kitchen</h1><div class="tiles">{tiles}</div>{more}</main>'
        '<div class="veil"><p>We use cookies.</p><button>Accept</button></div>'
    ).encode()


def stock_shop(server, path="/shop"):
    server.pages |= {
        path: shop_page(GOODS[:6], '<a href="/more" rel="next">Next</a>'),
        "/more": shop_page(GOODS[6:]),
        "/css/main.css": SHEET.encode(),
        "/css/grid.css": GRID.encode(),
        "/css/band.svg": picture("#234"),
    }
    for number, (_, price, *_) in enumerate(GOODS):
        server.pages[f"/i/{price}.svg"] = picture(f"hsl({number * 36} 40% 70%)")


def shown_page(page):
    expect(page.locator("#page-frame")).to_have_attribute("aria-busy", "false")
    return page.frame_locator("#page-frame iframe")


def click_on(page, text):
    """Click with the mouse where a text is, whatever lies over it."""
    target = shown_page(page).get_by_text(text, exact=True)
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    page.mouse.click(box["x"] + 12, box["y"] + box["height"] / 2)


def move_to(page, text):
    """Go to a text with the arrow keys."""
    shown_page(page)
    page.get_by_role("application").focus()
    for _ in range(40):
        page.keyboard.press("ArrowDown")
        if page.locator(".page-cursor").text_content().strip() == text:
            return
    raise AssertionError(f"the arrow keys do not reach {text}")
