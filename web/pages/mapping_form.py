"""The mapping editor's form: a part's rules as its values, and reading them back.

A rule's inputs are named `FIELD.INDEX.OPTION`. Its source is chosen in `path`, or typed in
`expression`. `options_for` is the source that its options were shown for.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

from werkzeug.datastructures import MultiDict

from mapper.matching.chosen_sources import rule_for_source
from mapper.products.mapping import FIELDS, MappingError, Part, Rule
from mapper.products.path_names import PathNotation

Form = MultiDict[str, str]
RuleSlot = tuple[str, int]
"""A field, and the index of a rule among its rules. One past the last is for a new rule."""


@dataclass(frozen=True)
class MappingForm:
    """The form of one part. `paths` are those that its sampled records have."""

    part: Part
    notation: PathNotation
    paths: Collection[str]

    def saved_values(self) -> Form:
        write = self.notation.write
        values: Form = MultiDict(
            {"record": write(self.part.record), "variants": write(self.part.variants)}
        )
        for name, index, rule in self._slots():
            if rule:
                texts = self._options(rule) | {"path": write(rule.path)}
                if rule.path not in self.paths:
                    texts["expression"] = texts["path"]
                values.update({f"{name}.{index}.{key}": text for key, text in texts.items()})
        return values

    def sent_values(self, form: Form) -> tuple[Form, list[RuleSlot]]:
        """The form, and its rules whose source has just changed.

        Those lose the options of their last source, such as cents, unless the admin has set them.
        """
        values, changed = form.copy(), []
        for name, index, old in self._slots():
            prefix = f"{name}.{index}."
            before = form.get(f"{prefix}options_for")
            if before is None or before == (chosen := form.get(f"{prefix}path", "")):
                continue
            was, now = (self._options(self._base(name, text, old)) for text in (before, chosen))
            for option, text in was.items():
                if form.get(prefix + option, "").split() == text.split():
                    values[prefix + option] = now[option]
            values[f"{prefix}expression"] = ""
            changed.append((name, index))
        return values, changed

    def edited_part(self, values: Form) -> tuple[Part, dict[RuleSlot, int]]:
        """The part as edited, and where each rule of the form ended up. Raises MappingError."""
        fields: dict[str, tuple[Rule, ...]] = {}
        places = {}
        for name, index, old in self._slots():
            try:
                rule = self._rule(values, name, index, old)
            except MappingError as error:
                raise MappingError(f"{name}: {error}") from error
            if rule:
                places[name, index] = len(fields.get(name, ()))
                fields[name] = (*fields.get(name, ()), rule)
        read = self.notation.read
        record = read(values.get("record.expression", "")) or read(values.get("record", ""))
        reason = self.part.reason if record == self.part.record else None
        variants = read(values.get("variants", "")) or None
        part = replace(self.part, record=record, variants=variants, fields=fields, reason=reason)
        return part, places

    def _slots(self) -> Iterator[tuple[str, int, Rule | None]]:
        for name in FIELDS:
            for index, rule in enumerate((*self.part.rules(name), None)):
                yield name, index, rule

    def _options(self, rule: Rule | None) -> dict[str, str]:
        rule, write = rule or Rule(constant=""), self.notation.write
        return {
            "constant": rule.constant or "",
            "map": _map_text(rule.map),
            "lookup": rule.lookup or "",
            "split": rule.split or "",
            "entries": write(rule.entries),
            "label": write(rule.label),
            "terms": _map_text(rule.terms, write),
            "decimal": rule.decimal or "",
            "minor_units": "on" * rule.minor_units,
        }

    def _base(self, name: str, text: str, old: Rule | None) -> Rule | None:
        """The rule for a source. What the form does not show of `old` belongs to its path."""
        path = self.notation.read(text)
        if old and (old.path or "") == path:
            return old
        return rule_for_source(self.part, name, path, self.paths) if path else None

    def _rule(self, values: Form, name: str, index: int, old: Rule | None) -> Rule | None:
        def given(option: str) -> str:
            return values.get(f"{name}.{index}.{option}", "").strip()

        read, typed = self.notation.read, given("expression")
        is_retyped = typed and read(typed) != (old and old.path)
        source = typed if is_retyped else given("path")
        if constant := given("constant"):
            base = old if old and old.constant == constant else Rule(constant=constant)
        elif source and (found := self._base(name, source, old)):
            base = found
        else:
            return None
        return replace(
            base,
            map=_value_map(given("map")),
            lookup=given("lookup") or None,
            split=values.get(f"{name}.{index}.split") or None,
            entries=read(given("entries")) or None,
            label=read(given("label")) or None,
            terms={term: read(text) for term, text in _value_map(given("terms")).items()},
            decimal=given("decimal") or None,
            minor_units=bool(given("minor_units")),
        )


def _map_text(pairs: dict[str, str], write: Callable[[str], str] = str) -> str:
    """A value map, or an amount's terms, as lines of `from => to`."""
    return "\n".join(f"{old} => {write(new)}".strip() for old, new in pairs.items())


def _value_map(text: str) -> dict[str, str]:
    pairs = {}
    for line in filter(str.strip, text.splitlines()):
        old, arrow, new = line.partition("=>")
        if not arrow:
            raise MappingError(
                f'a line of a value map or of terms reads "from => to", not "{line.strip()}"'
            )
        pairs[old.strip()] = new.strip()
    return pairs
