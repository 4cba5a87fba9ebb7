from decimal import Decimal

import pytest

from mapper import read_tables


def weights(folder, suffix, *texts):
    for number, text in enumerate(texts):
        (folder / f"{number}.{suffix}").write_text(text)
    table = next(each for each in read_tables(folder) if "weight" in [c.name for c in each.columns])
    at = [column.name for column in table.columns].index("weight")
    return [row[at] for row in table.rows]


def csv(*rows):
    return "name;price;weight\n" + "".join(f"lamp;{price};{weight}\n" for price, weight in rows)


def xml(*rows):
    items = (f"<item><price>{p}</price><weight>{w}</weight></item>" for p, w in rows)
    return f"<list>{''.join(items)}</list>"


POINTS = [("12.50", "1.25"), ("9.90", "0.75")]


@pytest.mark.parametrize(
    ("write", "prices"), [(csv, ["12,50", "9,90"]), (csv, ["12", "9"]), (xml, ["12,50", "9,90"])]
)
def test_one_files_mark_does_not_settle_anothers(tmp_path, write, prices):
    other = write(*zip(prices, ["1,500", "2,250"], strict=True))
    found = weights(tmp_path, write.__name__, write(*POINTS), other)
    assert found == ["1.25", "0.75", "1,500", "2,250"]


@pytest.mark.parametrize(("write", "prices"), [(csv, ["12.50", "9.90"]), (xml, ["12", "9"])])
def test_files_that_agree_share_their_mark(tmp_path, write, prices):
    other = write(*zip(prices, ["1.500", "2.250"], strict=True))
    found = weights(tmp_path, write.__name__, write(*POINTS), other)
    assert found == [Decimal(text) for text in ("1.25", "0.75", "1.5", "2.25")]
