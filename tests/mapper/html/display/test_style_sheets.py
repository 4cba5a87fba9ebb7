from mapper.html.display.style_sheets import MAX_SHEETS, SheetText, page_styles
from tests.mapper.extractors.teaching import page_of

SHOP = "http://shop.example"


def styles_of(html, **sheets):
    asked = []

    def fetch(addresses):
        asked.extend(names := [address.rpartition("/")[2] for address in addresses])
        pairs = zip(addresses, names, strict=True)
        return {url: SheetText(sheets[name], url) for url, name in pairs if name in sheets}

    return page_styles(page_of(html, f"{SHOP}/c/"), fetch, str), asked


def test_sheets_come_in_the_order_of_the_cascade_with_their_conditions():
    styles, asked = styles_of(
        "<link rel=stylesheet href=/css/a media=screen><style>own{}</style>"
        "<link rel=stylesheet href=paper media=print><link rel='alternate stylesheet' href=other>"
        "<link rel=stylesheet href=late media=print onload=x><link rel=stylesheet href=gone>",
        a="@import 'in/b' (width > 1px);a{}",
        b="@import '../a';b{c:url(x.png)}",
        late="late{}",
    )
    inner = f'@media screen{{@media (width > 1px){{ b{{c:url("{SHOP}/css/in/x.png")}}'
    assert styles.sheets == [inner, "@media screen{ a{}", "own{}", "late{}"]
    assert (styles.missing, asked) == ([f"{SHOP}/c/gone"], ["a", "late", "gone", "b"])


def test_neither_a_sheet_nor_its_media_query_can_end_the_style_element():
    link = "<link rel=stylesheet href=a media='</style>{b:url(//out)}'>"
    [css] = styles_of(link, a="</STYLE><img>")[0].sheets
    assert "</" not in css and "//out" not in css


def test_number_of_sheets_is_limited():
    styles, asked = styles_of("".join(f"<link rel=stylesheet href={n}>" for n in range(200)))
    assert (len(asked), len(styles.missing)) == (MAX_SHEETS, 200)
