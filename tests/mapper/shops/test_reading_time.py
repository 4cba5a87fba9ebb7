from datetime import UTC, datetime

from mapper.shops.reading_time import ReadingTime


def day(number):
    return datetime(2030, 1, number, tzinfo=UTC)


def test_the_period_lies_between_the_nearest_dates_compared_from_either_side():
    now = ReadingTime.of(day(10))
    found = [day(2) <= now, now < day(5), day(20) > now, now >= day(15), now <= now]
    assert found == [True, False, True, False, True]
    assert now.period == (day(5), day(15))
    assert [n for n in range(1, 30) if now.period.includes(day(n))] == list(range(6, 15))
    assert ReadingTime.of(day(10)).period.includes(day(1))
