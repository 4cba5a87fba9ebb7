"""Sums up the values of a field. No other part of the dictionary reads a value."""

from dtd.inference.profile import CommonValue, Profile
from dtd.inference.stats import Values
from dtd.writers.dictionary.labels import shorten
from dtd.writers.dictionary.model import ValueSummary

_ALL_SHOWN_UP_TO = 12
_COMMONEST = 5
_EXAMPLES = 3
_VALUE_CHARACTERS = 80
_LONG = 30
_TYPE_NAMES = {"string": "text", "anyURI": "URL", "dateTime": "date-time"}
_TYPES_WITH_LENGTH = ("text", "digits", "URL")


def summarise(values: Values, samples: bool) -> ValueSummary:
    """Without `samples`, the result has the type, counts and lengths alone."""
    if values.count == values.empty:
        return ValueSummary("empty")
    profile = values.profile
    type_name = _type_name(values)
    facts = _facts(profile, type_name) if profile else _facts_of_sample(values)
    if not samples:
        return ValueSummary(type_name, facts)
    commonest = _commonest(values)
    examples = () if commonest else _examples(values)
    if not profile:
        return ValueSummary(type_name, facts, "", commonest, examples)
    extent = _range(profile) if profile.distinct > 1 else ""
    return ValueSummary(type_name, facts, extent, commonest, examples)


def lacks_statistics(values: Values) -> bool:
    return values.profile is None and values.count > values.empty


def _type_name(values: Values) -> str:
    """XSD's type, or else what all the values are in a notation that XSD has no type for."""
    profile = values.profile
    if values.simple_type == "string" and profile:
        forms = profile.formats
        if forms.complete and all(form.isdigit() for form in forms.counts):
            return "digits"
        if profile.dates and profile.dates.count == profile.count:
            return "date text"
        if profile.numbers and profile.numbers.count == profile.count:
            return "quantity" if profile.numbers.unit else "number"
        if forms.complete and list(forms.counts) == ["URL"]:
            return "URL"
    return _TYPE_NAMES.get(values.simple_type, values.simple_type)


def _facts(profile: Profile, type_name: str) -> tuple[str, ...]:
    facts = []
    if profile.count > 1:
        facts.append(_distinct(profile))
    if type_name in _TYPES_WITH_LENGTH and profile.lengths:
        least, most = profile.lengths.least, profile.lengths.greatest
        facts.append(f"length {least:,}" + f" to {most:,}" * (most > least))
    return tuple(facts)


def _distinct(profile: Profile) -> str:
    if profile.distinct_is_exact:
        return "all distinct" if profile.unique else f"{profile.distinct:,} distinct"
    if profile.unique:
        return "no duplicate in a sample"
    return f"about {min(_two_digits(profile.distinct), profile.count):,} distinct"


def _two_digits(estimate: int) -> int:
    return round(estimate, 2 - len(str(estimate)))


def _facts_of_sample(values: Values) -> tuple[str, ...]:
    is_known = values.complete and values.count - values.empty > 1
    return (f"{len(values.sample):,} distinct",) if is_known else ()


def _range(profile: Profile) -> str:
    """The least and greatest number or date. It says so if some values are neither."""
    if profile.dates:
        ends, unit = profile.dates, ""
    elif (numbers := profile.numbers) and numbers.ends:
        ends, unit = numbers.ends, numbers.unit
    else:
        return ""
    span = ends.least if ends.least == ends.greatest else f"{ends.least} to {ends.greatest}"
    scope = f"in {ends.count:,} of {profile.count:,} values" if ends.count < profile.count else ""
    return " ".join(filter(None, (span, unit, scope)))


def _commonest(values: Values) -> tuple[tuple[str, str], ...]:
    """A short list in full, and of a long one the first values that repeat."""
    if values.profile:
        ranked = values.profile.commonest(_ALL_SHOWN_UP_TO + 1)
        is_whole = values.profile.values.complete
    elif values.complete:
        counts = sorted(values.sample.items(), key=lambda item: (-item[1], item[0][1]))
        ranked = [CommonValue(text, count, count, False) for (_, text), count in counts]
        is_whole = True
    else:
        return ()
    repeated = [each for each in ranked if each.occurrences > 1]
    if not is_whole or len(ranked) > _ALL_SHOWN_UP_TO or (not repeated and len(ranked) > 1):
        ranked = repeated[:_COMMONEST]
    if any(len(each.text) > _VALUE_CHARACTERS for each in ranked):
        ranked = ranked[:_EXAMPLES]
    return tuple((_shown(each.text), _count(each)) for each in ranked)


def _count(value: CommonValue) -> str:
    if value.exact:
        return f"×{value.occurrences:,}"
    return f"about ×{_two_digits((value.occurrences + value.at_most) // 2):,}"


def _examples(values: Values) -> tuple[str, ...]:
    examples = values.examples(_EXAMPLES)
    is_long = any(len(text) > _LONG for text in examples)
    return tuple(map(_shown, sorted(examples)[: 1 if is_long else _EXAMPLES]))


def _shown(value: str) -> str:
    return shorten(value, _VALUE_CHARACTERS) if value.strip() else "(white space)"
