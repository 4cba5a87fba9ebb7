"""Files of exchange rates, laid out as the European Central Bank's."""

from dtd.reading.documents import Document
from gatherer.admin.rates import import_rates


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
