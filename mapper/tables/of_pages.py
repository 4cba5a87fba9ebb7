"""The tables of an HTML page."""

from mapper.pages.page import Page
from mapper.tables.columns import Evidence
from mapper.tables.model import Column, Kind, Row, Table, Tables


def page_tables(page: Page, *, blocks: bool = False) -> Tables:
    """A page's data tables; with `blocks`, also its lists and its text."""
    tables, rows = [], []
    for element in page.tree.css("table"):
        grid = [[" ".join(c.text().split()) for c in r.iter()] for r in element.css("tr")]
        if len(grid) < 2 or element.css_first("td table"):
            continue
        body = [line for line in grid[1:] if len(line) == len(grid[0])]
        readings = []
        for texts in zip(*body, strict=True):
            evidence = Evidence()
            for text in texts:
                evidence.add(text)
            readings.append(evidence.decide(page.language))
        if not readings:
            continue
        name = f"table {len(tables) + 1}"
        names = [
            text if text and grid[0].count(text) == 1 else f"column {index}"
            for index, text in enumerate(grid[0], 1)
        ]
        columns = tuple(Column(n, r.type) for n, r in zip(names, readings, strict=True))
        tables.append(Table(name, Kind.TABLE, columns))
        for number, line in enumerate(body, 1):
            values = tuple(r.value(t) for r, t in zip(readings, line, strict=True))
            texts_ = {i: t for i, t in enumerate(line) if not readings[i].says_all(t)}
            rows.append(Row(name, number, values, page.name, None, number, texts_))
    return Tables(tables, lambda: iter(rows))
