"""Value statistics, against the true figures of made-up columns."""

import json
from collections import Counter
from decimal import Decimal
from random import Random

import pytest

from dtd import DocumentError, StructureTree
from dtd.inference import parallel
from dtd.inference.parallel import learn_all
from dtd.inference.revision import revised
from dtd.inference.structure import has_profiles, without_profiles
from dtd.inference.summaries import distinct
from dtd.reading.documents import Document


def xml(values):
    return f"<r>{''.join(f'<v>{value}</v>' for value in values)}</r>".encode()


def tree_of(*columns, profile=True):
    tree = StructureTree()
    for values in columns:
        tree.learn(xml(values), profile=profile)
    return tree


def profile_in(tree):
    return tree.originals["v"].stats.text.profile


def profile_of(*columns):
    return profile_in(StructureTree.loads(tree_of(*columns).dumps()))


def in_batches(values, size):
    return [values[start : start + size] for start in range(0, len(values), size)]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["9", "10", "-3", "0"], ("-3", "10", "", 4)),
        (["1.50", "n/a", "20", ""], ("1.50", "20", "", 2)),
        (["9007199254740993", "9007199254740992"], ("9007199254740992", "9007199254740993", "", 2)),
        (["1.5e3", "2e-2"], ("0.02", "1.5E+3", "", 2)),
        (["12,50", "1.299,00", "1.300", "7"], ("7", "1300", "", 4)),
        (["12.50", "1,299"], ("12.50", "1299", "", 2)),
        (["1.299", "2.500"], ("1.299", "2.500", "", 2)),
        (["12.50 EUR", "3.00 EUR"], ("3.00", "12.50", "EUR", 2)),
        (["1 299,00 €", "5 €"], ("5", "1299.00", "€", 2)),
        (["$1,299.00", "$5"], ("5", "1299.00", "$", 2)),
        (["5 kg", "7 kg", "300 g"], ("5", "7", "kg", 2)),
        (["1,299", "2,500"], None),
        (["1.299 EUR", "2.500 EUR"], None),
        (["SKU 123", "SKU 124"], None),
        (["2024-01-02", "1.2.3", "NaN", "Infinity", "٣", "1_000"], None),
        (["red", "green", "3"], None),
    ],
)
def test_numbers_are_exact_and_never_guessed(values, expected):
    for profile in profile_of(values), profile_of(*in_batches(values, 1)):
        n = profile.numbers
        assert (n and (str(n.least), str(n.greatest), n.unit, n.count)) == expected


def test_magnitudes_show_prices_that_turn_into_cents():
    cents = [Random(seed).randrange(100, 20_000) for seed in range(600)]
    before = profile_of([Decimal(each) / 100 for each in cents]).numbers
    assert profile_of(cents).numbers.magnitude() - before.magnitude() == pytest.approx(2)
    signed = profile_of([-500, -5, -5, 0, 5, 1000]).numbers
    assert (signed.magnitudes, signed.zeros, signed.negatives) == ({2: 3, 10: 1, 12: 1}, 1, 3)


@pytest.mark.parametrize(
    "in_order",
    [
        ["1999-12-31", "2023-02-30", "2024-02-29"],
        ["2024-01-01T12:00:00+05:00", "2024-01-01 08:00", "2024-01-01T09:00:00Z"],
        ["31.12.2023", "01.01.2024"],
        ["Wed, 31 Jan 2024 10:00:00 GMT", "Thu, 1 Feb 2024 10:00:00 +0100"],
    ],
)
def test_dates_are_compared_as_times(in_order):
    dates = profile_of(in_order[::-1]).dates
    assert (dates.least, dates.greatest) == (in_order[0], in_order[-1])


def test_formats_and_lengths():
    values = [
        "2024-01-31",
        "12.50 EUR",
        "AB-12",
        "Tea for two",
        "가방",
        "http://a.example/",
        "x" * 41,
    ]
    profile = profile_of(values)
    expected = {"9999-99-99": 1, "99.99 A": 1, "A-99": 1, "A": 2, "URL": 1, "text": 1}
    assert profile.formats.counts == expected
    assert (profile.lengths.least, profile.lengths.greatest) == (2, 41)


def test_some_hundreds_of_values_are_counted_exactly_even_if_they_begin_alike():
    values = [f"{'x' * 130}{n}" for n in range(3) for _ in range(9 - n)] + list(range(500))
    profile = profile_of(values)
    assert profile.commonest(2) == [("x" * 120, 9, 9, True), ("x" * 120, 8, 8, True)]
    assert (profile.distinct, profile.distinct_is_exact) == (503, True)


@pytest.mark.parametrize("order", ["first", "last", "spread"])
def test_a_frequent_value_is_found_among_thousands_with_true_bounds(order):
    values = ["common"] * 60 + [f"rare {n % 7000}" for n in range(9000)]
    if order == "spread":
        Random(1).shuffle(values)
    profile = profile_of(*in_batches(values[:: -1 if order == "last" else 1], 700))
    assert profile.commonest()[0].text == "common"
    for value, count in Counter(values).items():
        assert profile.values.counts.get(value, 0) <= count <= profile.values.at_most(value)
    assert profile.distinct == pytest.approx(7001, rel=0.1)
    assert not profile.distinct_is_exact


def test_one_duplicate_is_noticed_beyond_the_sample(monkeypatch):
    parts = in_batches([f"P{n}" for n in range(6000)], 2000)
    whole = profile_of(*parts)
    assert (whole.unique, whole.distinct, whole.distinct_is_exact) == (True, 6000, True)
    assert not any(profile_of(*parts, [repeat]).unique for repeat in ("P1", "P2500", "P5999"))
    monkeypatch.setattr(distinct, "MAX_COMPARED", 3000)
    assert not profile_of(*parts).distinct_is_exact


def test_a_saved_tree_that_goes_on_learning_is_no_longer_sure_of_uniqueness():
    tree = StructureTree.loads(tree_of(range(3000)).dumps())
    tree.learn(xml(["new"]), profile=True)
    assert profile_in(tree).unique and not profile_in(tree).distinct_is_exact


def test_the_order_of_documents_does_not_matter():
    rng = Random(2)
    pool = [f"{rng.randrange(10**5) / 100}{rng.choice(['', ' kg'])}" for _ in range(300)]
    parts = [rng.choices([*pool, "2024-01-31", ""], k=size) for size in (1, 5, 700, 90, 2000)]
    resumed = StructureTree.loads(tree_of(*parts[:2:-1]).dumps())
    resumed.merge(tree_of(*parts[2::-1]))
    assert resumed.dumps() == tree_of(*parts).dumps()


def test_inexact_counts_are_the_same_for_any_number_of_jobs(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "_MIN_PROFILE_BATCH", 50_000)
    for seed in range(9):
        (tmp_path / f"{seed}.xml").write_bytes(xml(Random(seed).choices(range(3000), k=400)))
    documents = list(map(Document.from_file, sorted(tmp_path.iterdir())))
    one, two = (learn_all(documents, jobs=jobs, profile=True).tree for jobs in (1, 2))
    assert not profile_in(one).values.complete
    assert one.dumps() == two.dumps()


def test_statistics_change_nothing_else_in_the_tree():
    parts = [Random(3).choices(range(5000), k=size) for size in (3000, 20, 900)]
    assert without_profiles(tree_of(*parts)).dumps() == tree_of(*parts, profile=False).dumps()


@pytest.mark.parametrize("flags", [(True, False), (False, True), (True, False, True)])
def test_a_profile_of_only_some_values_is_dropped(flags):
    tree = StructureTree()
    for flag in flags:
        tree = StructureTree.loads(tree.dumps())
        tree.learn(xml([1, 2]), profile=flag)
    assert profile_in(tree) is None and not has_profiles(tree)


def figures(profile):
    exact = profile.values.complete and profile.values.counts
    return profile.count, profile.lengths, profile.numbers, profile.formats, profile.unique, exact


@pytest.mark.parametrize("size", [40, 2500])
def test_a_revised_profile_is_true_or_is_refused(size):
    rng, accepted = Random(size), 0
    values = rng.sample(range(10**6), size)
    tree = tree_of(values)
    for _ in range(8):
        rng.shuffle(values)
        removed, added = values[:3], [values[0], *rng.sample(range(10**6), 2)]
        values = values[3:] + added
        whole = tree_of(values)
        quick = revised(tree, tree_of(removed), tree_of(added))
        accepted += quick is not None
        tree = StructureTree.loads((quick or whole).dumps())
        assert figures(profile_in(tree)) == figures(profile_in(whole))
    assert accepted >= 4


def test_a_revision_counts_once_a_field_that_only_the_added_records_have():
    whole, removed = tree_of([1, 2]), StructureTree()
    for tree in (whole, removed):
        tree.learn(b"<r><other/></r>", profile=True)
    quick = revised(whole, removed, tree_of([3]))
    assert profile_in(quick).values.counts == {"1": 1, "2": 1, "3": 1}


@pytest.mark.parametrize(("removed", "added"), [("1", "50"), ("99", "50"), ("no", "50")])
def test_a_revision_that_takes_an_end_or_the_only_odd_value_is_refused(removed, added):
    assert revised(tree_of([*range(1, 100), "no"]), tree_of([removed]), tree_of([added])) is None


@pytest.mark.parametrize(
    "damage",
    [
        {"count": 5},
        {"lengths": None},
        {"dates": [1, "soon", "later", 1, 1]},
        {"values": {"items": ["1"], "counts": [-3], "error": 0, "excess": []}},
        {"values": {"items": [], "counts": [], "error": 1, "excess": []}},
        {"numbers": [{"unit": "", "mark": ".", "range": [1, "x", "y", 1, 1], "magnitudes": []}]},
    ],
)
def test_a_damaged_profile_is_refused(damage):
    saved = json.loads(tree_of([1, 2, 3]).dumps())
    saved["elements"][1]["text"]["profile"] |= damage
    with pytest.raises(DocumentError, match="damaged"):
        StructureTree.loads(json.dumps(saved).encode())
