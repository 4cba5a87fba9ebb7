import base64
import zlib
from dataclasses import replace

import pytest

from gatherer.catalog.text_search.plan import MAX_BORROWED, Plan
from gatherer.errors import InvalidError

PLAN = Plan("red couch", False, ["couches"], {"couch": ["sofa"]}, [0, 7], [0], near={9: 500})


def test_the_largest_plan_comes_back_whole_and_fits_in_an_address():
    plan = replace(PLAN, borrowed={n**4: 700 + n % 20 for n in range(10, 10 + MAX_BORROWED)})
    assert Plan.decode(plan.encode()) == plan
    assert len(plan.encode()) < 2000


@pytest.mark.parametrize(
    "encoded",
    [
        7,
        "not base64",
        base64.b64encode(zlib.compress(b"[" * 1_000_000)).decode(),
        replace(PLAN, text=["red"]).encode(),
        replace(PLAN, counts=[1]).encode(),
        replace(PLAN, ignored=[0, 1]).encode(),
        replace(PLAN, synonyms={"couch": [3]}).encode(),
        replace(PLAN, near={2**63: 1}).encode(),
    ],
    ids=range(8),
)
def test_a_damaged_plan_is_refused(encoded):
    with pytest.raises(InvalidError, match="not a cursor"):
        Plan.decode(encoded)
