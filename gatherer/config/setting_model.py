"""How a site setting is declared: a dataclass field that also describes its flag and form field."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from functools import cache
from types import UnionType
from typing import Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints

from gatherer.config import agent_file
from gatherer.config.agent import Agent
from gatherer.errors import InvalidError

T = TypeVar("T")


class SiteTrait(Enum):
    """What a site must be like for a setting to matter to it."""

    FETCHED = auto()
    """It is neither uploaded nor pushed."""
    SERVER = auto()
    WEB = auto()
    HTTP = auto()
    """It is on the web or in S3."""
    CRAWLED = auto()
    SFTP = auto()
    S3 = auto()
    DOCUMENTS = auto()
    """It is not another Gatherer."""
    PRODUCTS = auto()


@dataclass(frozen=True)
class FormSection:
    """A group of fields in the site form."""

    needs: SiteTrait | None
    about: str = ""


@dataclass(frozen=True)
class Control:
    """A setting's place and wording in the site form."""

    section: str
    label: str
    hint: str = ""
    placeholder: str | None = None
    choices: Mapping[str, str] = field(default_factory=dict)
    """The label of each value of an enum."""
    rows: int = 0
    """The height of a text area. A list with no text area is separated by commas."""
    half_width: bool = False
    order: int = 0
    """Sorts the fields of a section, which otherwise come as they are declared."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    needs: SiteTrait | None = None
    """What it needs, if that is more than its section does."""


@dataclass(frozen=True)
class Setting:
    """One site setting. `declared_in` takes its name, path and type from its dataclass field."""

    default: Any
    help: str
    """For `--help`, the OpenAPI document and the manual."""
    metavar: str | None = None
    form: Control | None = None
    flag: str | Mapping[str, tuple[str, str]] | None = ""
    """By default it follows the name. A mapping gives each value its own flag and help."""
    limits: tuple[str, float, float] | None = None
    """What an error calls the setting, its minimum and its maximum."""
    validate: Callable[[str, Any], Any] | None = None
    """Takes the name and any value that is not empty, and returns the value in normal form."""
    parse: Callable[[str, Any], Any] | None = None
    """Like `validate`, but only for a user's input: a stored value is taken as it is."""
    secret: bool = False
    mask: Callable[[str], str] | None = None
    """Gives the part of a value that may be shown."""
    strip: bool = True
    separator: str = ""
    """What stands between the name and the value of a typed pair."""
    is_pem_file: bool = False
    """Whether the value is the text of a PEM file, which the flag names."""
    remaps: bool = False
    """Whether a change applies to the site's stored documents."""
    reset_by: Literal["source", "server"] | None = None
    """The value is dropped when the site moves to another of these."""
    name: str = ""
    path: tuple[str, ...] = ()
    """The attributes that lead to the value, which are also its keys in the stored JSON."""
    type: Any = str
    """The type of the value, or of its items if `is_list`. Named values have `dict`."""
    is_list: bool = False

    @property
    def flag_names(self) -> list[str]:
        """Its flags. A boolean has one for true, then one for false."""
        if self.flag == "":
            word = self.name.replace("_", "-")
            return [f"--{word}", f"--no-{word}"] if self.type is bool else [f"--{word}"]
        if isinstance(self.flag, str):
            return self.flag.split("/")
        return [name for name, _ in (self.flag or {}).values()]

    @property
    def choices(self) -> list[str]:
        """The values of an enum; empty for any other type."""
        return [each.value for each in self.type] if issubclass(self.type, Enum) else []

    @property
    def default_text(self) -> str:
        """For `--help` and the manual. Empty if the default is nothing."""
        return ", ".join(self.default) if self.is_list else str(self.default or "")

    def value_in(self, settings: object) -> Any:
        for attribute in self.path:
            if settings is None:
                return self.default
            settings = getattr(settings, attribute)
        return settings

    def stored_in(self, stored: Any) -> Any:
        for key in self.path:
            stored = (stored or {}).get(key)
        return self.from_json(stored)

    def to_json(self, value: Any) -> Any:
        """A value as the API and the site list have it."""
        if self.type is dict:
            return dict(value)
        if self.type is Agent:
            return value and agent_file.agent_as_json(value)
        if self.is_list:
            return list(map(str, value))
        return value.value if self.choices else value

    def from_json(self, value: Any) -> Any:
        """The reverse of `to_json`. None gives the default."""
        if value is None:
            return self.default
        if self.type is dict:
            return tuple(dict(value).items())
        if self.type is Agent:
            return agent_file.agent_from_json(value)
        if self.is_list:
            return tuple(map(self.type, value))
        return self.type(value) if self.choices else value

    def parse_pairs(self, lines: Iterable[str]) -> dict[str, str]:
        """Named values from `Name: value` lines, or from `name=value; …` ones."""
        example = "Name: value"
        if self.separator == "=":
            example, lines = "name=value", (part for line in lines for part in line.split(";"))
        pairs = [line.partition(self.separator) for line in lines if line.strip()]
        if not all(separator for _, separator, _ in pairs):
            raise InvalidError(self.name, f'Write each of the {self.name} as "{example}".')
        return {key.strip(): value.strip() for key, _, value in pairs}


def setting(default: T, help: str, *details: Any, **named: Any) -> T:
    """A dataclass field that declares a setting. It takes the arguments of `Setting`."""
    declared = Setting(default, help, *details, **named)
    is_shown = not (declared.secret or declared.is_pem_file)
    return field(default=default, repr=is_shown, metadata={"setting": declared})


def group(default: T, **members: Any) -> T:
    """A field whose dataclass holds settings. `members` declares them if the class does not."""
    return field(default=default, metadata={"members": members})


class Validated:
    """Base of a dataclass of settings, which validates and normalises its values."""

    def __post_init__(self: Any) -> None:
        for each in fields(self):
            declared, value = each.metadata.get("setting"), getattr(self, each.name)
            if declared and declared.limits and value is not None:
                what, low, high = declared.limits
                if not low <= value <= high:
                    raise InvalidError(each.name, f"{what} must be from {low:,} to {high:,}.")
            if declared and declared.validate and value:
                object.__setattr__(self, each.name, declared.validate(each.name, value))


@cache
def _field_types(owner: type) -> dict[str, Any]:
    hints = get_type_hints(owner).items()
    return {name: get_args(t)[0] if isinstance(t, UnionType) else t for name, t in hints}


def declared_in(
    owner: type, path: tuple[str, ...] = (), members: Mapping[str, Any] | None = None
) -> Iterator[Setting]:
    """The settings of a dataclass and of its groups, in order."""
    types = _field_types(owner)
    for name, each in (members or {each.name: each for each in fields(owner)}).items():
        kind, own_path = types[name], (*path, name)
        if "members" in each.metadata:
            yield from declared_in(kind, own_path, each.metadata["members"])
            continue
        if is_list := get_origin(kind) is tuple:
            kind = get_args(kind)[0]
        if get_origin(kind) is tuple:
            kind, is_list = dict, False
        declared = each.metadata["setting"]
        name = declared.name or name
        yield replace(declared, name=name, path=own_path, type=kind, is_list=is_list)


def build(owner: type[T], values: Mapping[tuple[str, ...], Any]) -> T:
    """A dataclass of settings, from the value at each path.

    A group that may be None is None while its first setting is.
    """
    arguments = {}
    for name, kind in _field_types(cast(type, owner)).items():
        inner = {path[1:]: value for path, value in values.items() if path[0] == name}
        if () in inner:
            arguments[name] = inner[()]
        elif getattr(owner, name) is not None or next(iter(inner.values())) is not None:
            arguments[name] = build(kind, inner)
    return owner(**arguments)
