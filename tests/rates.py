"""Files of exchange rates, laid out as the European Central Bank's, and offers to compare."""

from dtd.reading.documents import Document
from gatherer.admin.rates import import_rates
from tests.shops import gtin


def rates_xml(days):
    """`days` maps a day to its rates, as `"USD 1.25 GBP 0.8"`."""
    cubes = ""
    for day, text in days.items():
        pairs = zip(text.split()[::2], text.split()[1::2], strict=True)
        rates = "".join(f"<Cube currency='{code}' rate='{rate}'/>" for code, rate in pairs)
        cubes += f"<Cube time='{day}'>{rates}</Cube>\n"
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<gesmes:Envelope xmlns:gesmes="http://www.gesmes.org/xml/2002-08-01" '
        'xmlns="http://www.ecb.int/vocabulary/2002-08-01/eurofxref">'
        f"<gesmes:subject>Reference rates</gesmes:subject>\n<Cube>{cubes}</Cube></gesmes:Envelope>"
    ).encode()


def add_rates(database, days):
    return import_rates(database, Document.from_bytes("rates.xml", rates_xml(days)))


def offer(id, price, number, *, ships=(), **more):
    """An item of `merchant_feed`, in the group with that `number`."""
    fields = {"id": id, "title": f"Kettle {number}", "price": price, "gtin": gtin(number), **more}
    body = "".join(f"<g:{tag}>{text}</g:{tag}>" for tag, text in fields.items() if text)
    for country, cost in ships:
        place = f"<g:country>{country}</g:country>" if country else ""
        body += f"<g:shipping>{place}<g:price>{cost}</g:price></g:shipping>"
    return f"<item>{body}</item>\n"


def merchant_feed(*offers):
    channel = f"<channel>{''.join(offers)}</channel>"
    return f'<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0">{channel}</rss>'.encode()
