"""Feeds in many layouts, and random edits of them, for comparing short cuts with the whole way."""

import csv
import gzip
import io
import json
import zipfile
from itertools import groupby

_WORDS = "oak linen steel kettle lamp čajník stůl mug copper rug wool pan".split()
_AWKWARD = [
    "Salt & pepper",
    "Wide&nbsp;rim",
    "Bell\x07 shape",
    "<![CDATA[<b>Bold</b> </item> <item> </offer> & more]]>",
    "<![CDATA[</product><product>]]>",
    "Plain <!-- </item></product> <offer> --> text",
    "Two\nlines",
    "Yes! Why? <?note </item> ?>",
]


def _product(rng, number):
    return {
        "id": f"A-{number}",
        "title": f"{' '.join(rng.sample(_WORDS, 3)).capitalize()} {number}",
        "price": f"{rng.randrange(10, 90)}.{rng.randrange(100):02d}",
        "link": f"https://shop.example/p/{number}",
        "description": rng.choice([*_AWKWARD, *[" ".join(_WORDS)] * 12]),
        "category": str(rng.randrange(1, 3)),
    }


def _edit(rng, products, number):
    """Make one edit of a random kind."""
    at = rng.randrange(len(products))
    product, kind = products[at], rng.randrange(14)
    if kind == 0:
        del products[at]
    elif kind == 1:
        products.insert(at, _product(rng, number))
    elif kind == 2:
        products.insert(rng.randrange(len(products)), products.pop(at))
    elif kind == 3:
        products.insert(rng.randrange(len(products)), dict(product))
    elif kind == 4:
        product["sale_price"] = "5.00"
    elif kind == 5:
        product["sale_price"] = "6.00"
        product["sale_price_effective_date"] = "2031-01-01T00:00Z/2031-02-01T00:00Z"
    elif kind == 6:
        for each in products:
            each.pop("sale_price", None)
    elif kind == 7:
        product["description"] = rng.choice(_AWKWARD)
    elif kind == 8:
        product["price"] = rng.choice(["", "on request", "1,234"])
    elif kind == 9:
        product["cost"] = product.pop("price", "7.00")
    else:
        product["price"] = f"{rng.randrange(10, 90)}.50"


def versions_of(layout, rng, steps, size=60):
    """A feed and its next versions. One in ten is cut off, or has its price field renamed."""
    products = [_product(rng, number) for number in range(size)]
    for step in range(steps):
        shown, fault = products, rng.randrange(20) if step else None
        if fault == 0:
            shown = [{k.replace("price", "amount"): v for k, v in p.items()} for p in products]
        document = LAYOUTS[layout](shown, step)
        yield document[: rng.randrange(len(document))] if fault == 1 else document
        for edit in range(rng.randrange(1, 5)):
            _edit(rng, products, size + 10 * step + edit)


def _fields(product, prefix="", between=""):
    own = {"title", "link", "description"}
    tags = ((name if name in own else prefix + name, text) for name, text in product.items())
    return between.join(f"<{tag}>{text}</{tag}>" for tag, text in tags)


def _merchant(products, step, declaration=' xmlns:g="http://base.google.com/ns/1.0"'):
    items = "".join(f"\n<item>\n {_fields(p, 'g:', chr(10))}\n</item>" for p in products)
    header = f"<title>Shop</title><lastBuildDate>2030-01-{step + 1:02d}</lastBuildDate>"
    return f"<rss{declaration}><channel>{header}{items}\n</channel></rss>\n".encode()


def _with_lookup_tables(products, step):
    offers = "".join(
        f'<offer id="{p["id"]}" available="true"><name>{p["title"]}</name>'
        f"<currencyId>EUR</currencyId><categoryId>{p['category']}</categoryId>"
        f"{_fields({k: v for k, v in p.items() if k not in ('id', 'title', 'category')})}"
        '<param name="Colour">red</param></offer>\r\n'
        for p in products
    )
    names = f'<category id="1">Kuchyně</category><category id="2">Hall {step // 3}</category>'
    return (
        '<?xml version="1.0" encoding="windows-1250"?><!DOCTYPE yml_catalog SYSTEM "shops.dtd">'
        f'<yml_catalog date="2030-01-01 10:{step:02d}"><shop><categories>{names}</categories>'
        f"<offers>{offers}</offers></shop></yml_catalog>"
    ).encode("cp1250")


def _in_groups(products, step):
    """The currency and the category stand outside the records."""
    halves = groupby(enumerate(products), lambda pair: pair[0] // 25)
    groups = (
        f'<category name="Room {number + step // 4}">'
        + "".join(f"\n<product>{_fields(p | {'category': ''})}</product >" for _, p in own)
        + "</category>"
        for number, own in halves
    )
    currency = "USD" if step > 7 else "EUR"
    return f"<shop><currency>{currency}</currency>{''.join(groups)}</shop>".encode()


def _with_nested_records(products, step):
    records = (
        f"<!-- {p['id']} --><product>{_fields(p)}<related><product>B</product></related></product>"
        for p in products
    )
    return "<products>{}</products>".format("\n".join(records)).encode("utf-16")


def _two_kinds(products, step):
    kinds = (("book", products[:30]), ("toy", products[30:]))
    records = (f"<{kind}>{_fields(p)}</{kind}>\n" for kind, own in kinds for p in own)
    return f'<shop xmlns="urn:shop:{step // 5}"><list>{"".join(records)}</list></shop>'.encode()


def _as_attributes(products, step):
    plain = (p | {"description": "a > b"} for p in products)
    records = (" ".join(f'{name}="{text}"' for name, text in p.items()) for p in plain)
    return "<products>{}\n</products>".format("".join(f"\n<item {r}/>" for r in records)).encode()


def _with_entities(products, step):
    doctype = f'<!DOCTYPE products [<!ENTITY brand "Lumo {step // 2}">]>'
    records = (f"<product>{_fields(p)}<brand>&brand;</brand></product>\n" for p in products)
    return f"{doctype}<products>{''.join(records)}</products>".encode()


def _as_csv(products, step):
    names = list(dict.fromkeys(name for product in products for name in product))
    writer = csv.DictWriter(text := io.StringIO(), names)
    writer.writeheader()
    writer.writerows(products)
    return text.getvalue().encode()


def _zipped(products, step):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("first.xml", _merchant(products[:30], step))
        archive.writestr("second.xml", _merchant(products[30:], step))
    return file.getvalue()


LAYOUTS = {
    "merchant": _merchant,
    "undeclared prefix": lambda products, step: _merchant(products, step, ""),
    "lookup tables": _with_lookup_tables,
    "groups": _in_groups,
    "nested": _with_nested_records,
    "two kinds": _two_kinds,
    "attributes": _as_attributes,
    "entities": _with_entities,
    "gzip": lambda products, step: gzip.compress(_merchant(products, step), mtime=0),
    "zip": _zipped,
    "csv": _as_csv,
    "json": lambda products, step: json.dumps({"at": step, "items": products}, indent=1).encode(),
}
