"""A view's plan: its sources, how they are refreshed and joined, and what is kept of the rows."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from gatherer.config.names import caseless_name
from gatherer.config.schedules import Schedule

AUTO = "auto"
"""In place of a saved extractor: the document's main record."""


class RefreshPolicy(StrEnum):
    """When a source is fetched again."""

    POLLING = "polling"
    PUSHING = "pushing"
    TRIGGERING = "triggering"
    DEMAND = "demand"


class MatchMode(StrEnum):
    """How two join values are compared."""

    EXACT = "exact"
    FOLDED = "folded"
    """Ignoring case, accents, punctuation and spacing."""
    SIMILAR = "similar"


class Reads(StrEnum):
    """Where a source's records come from. All but documents are read from the database."""

    DOCUMENTS = "documents"
    PRODUCTS = "products"
    TABLE = "table"
    VIEW = "view"


class Comparison(StrEnum):
    """How a filter tests a value."""

    IS = "is"
    IS_NOT = "is-not"
    CONTAINS = "contains"
    LACKS = "lacks"
    OVER = "over"
    AT_LEAST = "at-least"
    UNDER = "under"
    AT_MOST = "at-most"
    FILLED = "filled"
    EMPTY = "empty"


class ChosenField(NamedTuple):
    """A field that is taken from a source: its name in the view, and in the source."""

    name: str
    original: str


@dataclass(frozen=True)
class Filter:
    """A test that a row must pass, on a field of a source or of that source's union."""

    source: str
    field: str
    test: Comparison = Comparison.IS
    value: str = ""


@dataclass(frozen=True)
class OutputColumn:
    """A column of the finished view, from a field of a source or of that source's union."""

    source: str
    field: str
    name: str


@dataclass(frozen=True)
class PollFrequency:
    """A cron line, under the paper's field names. An empty field means any."""

    minute: str = ""
    hour: str = ""
    day: str = ""
    month: str = ""
    dayofweek: str = ""
    adaptive: bool = False
    """Whether the source is polled by how often it is seen to change, and not by the fields."""

    def schedule(self, zone: str) -> Schedule:
        """Raises InvalidError if the fields make no cron line."""
        parts = self.minute, self.hour, self.day, self.month, self.dayofweek
        return Schedule(" ".join(part.replace(" ", "") or "*" for part in parts), zone)


@dataclass(frozen=True)
class JoinRule:
    """How a dependent source's records are matched with its master's."""

    attributes: tuple[tuple[str, str], ...]
    """Each is a field of the master, and one of the dependent."""
    per_key: bool = False
    """Whether the agent runs once for each distinct key: the paper's `usejoinattributes`."""
    match: MatchMode = MatchMode.EXACT
    threshold: float = 0.85
    """The minimum score, from 0 to 1, of a similar-text match."""
    required: bool = False
    """Whether a record of the master is dropped if it has no match."""


@dataclass(frozen=True)
class ViewSource:
    """A primary source, or with a join a dependent one."""

    name: str
    site: str
    """The paper's agent, or the name of the view that is read."""
    extractor: str = AUTO
    identifiers: tuple[str, ...] = ()
    policy: RefreshPolicy = RefreshPolicy.DEMAND
    frequency: PollFrequency | None = None
    location: str | None = None
    """A local file that is watched, and read in place of the site."""
    master: str | None = None
    join: JoinRule | None = None
    reads: Reads = Reads.DOCUMENTS
    table: str = ""
    fields: tuple[ChosenField, ...] = ()
    """The fields to take; all, if empty. The rest of the plan knows them by their new names."""

    @property
    def is_stored(self) -> bool:
        return self.reads is not Reads.DOCUMENTS

    def reads_view(self, name: str) -> bool:
        return self.reads is Reads.VIEW and same_name(self.site, name)

    def original_name(self, name: str) -> str:
        """What the source itself calls a field."""
        return next((each.original for each in self.fields if same_name(each.name, name)), name)

    @property
    def per_key(self) -> bool:
        return bool(self.join and self.join.per_key)

    @property
    def master_attributes(self) -> list[str]:
        return [master for master, _ in self.join.attributes] if self.join else []

    @property
    def own_attributes(self) -> list[str]:
        return [own for _, own in self.join.attributes] if self.join else []


@dataclass(frozen=True)
class Union:
    """Several primary sources combined, or several dependent sources of one master."""

    name: str
    members: tuple[str, ...]
    master: str | None = None
    loose: bool = False
    """Whether its members may have different fields."""


@dataclass(frozen=True)
class ViewPlan:
    """A view's sources and unions. It may be invalid until `check_plan` has passed it."""

    name: str
    nodes: tuple[ViewSource | Union, ...]
    incremental: bool = True
    zone: str = "UTC"
    filters: tuple[Filter, ...] = ()
    columns: tuple[OutputColumn, ...] = ()
    """The columns to keep, in order; all, if empty."""
    prefix_primaries: bool = True
    """Whether a primary source's field is renamed too, if a dependent has one of its name."""

    @property
    def sources(self) -> list[ViewSource]:
        return [node for node in self.nodes if isinstance(node, ViewSource)]

    def node(self, name: str) -> ViewSource | Union | None:
        return next((node for node in self.nodes if same_name(node.name, name)), None)


def same_name(one: str | None, other: str | None) -> bool:
    return caseless_name(one or "") == caseless_name(other or "")
