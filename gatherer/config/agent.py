"""An agent: the steps from a site's address to its pages of interest."""

from dataclasses import dataclass

MAX_STEPS = 30
DEFAULT_PAGE_LIMIT = 100
MAX_PAGE_LIMIT = 100_000


@dataclass(frozen=True)
class Parameter:
    """A placeholder for a value that is given when the agent runs."""

    name: str


@dataclass(frozen=True)
class FollowLink:
    """Go to one link."""

    text: str | Parameter | None = None
    select: str | None = None
    """A CSS selector for the candidate links."""
    href: str | None = None
    """Its path and query, in which `*` stands for anything but a slash."""
    position: int | None = None
    """Which of the selected links, from 1, where the text differs from page to page."""


@dataclass(frozen=True)
class FollowAll:
    """Go to each link of a collection."""

    text: str | None = None
    select: str | None = None
    href: str | None = None


FieldValue = str | tuple[str, ...] | Parameter


@dataclass(frozen=True)
class FillForm:
    """Send a form. Fields that are not named keep what the page gives them."""

    fields: tuple[tuple[str, FieldValue], ...] = ()
    select: str | None = None
    action: str | None = None
    button: str | None = None
    """The label or the name of the button to press. By default, the first."""
    password: str | None = None
    """The field that takes the site's password, which an agent never holds."""
    no_match: str | None = None
    """The text that the response shows when nothing was found."""


@dataclass(frozen=True)
class FollowNext:
    """Add the pages that come after each one, by a link or a button."""

    text: str | None = None
    """A number stands for a row of page numbers."""
    select: str | None = None
    limit: int = DEFAULT_PAGE_LIMIT
    """The most pages in one sequence."""


Step = FollowLink | FollowAll | FillForm | FollowNext


@dataclass(frozen=True)
class Agent:
    """Each step leads from the pages so far to others. The last step's pages are gathered."""

    steps: tuple[Step, ...] = ()
    samples: tuple[tuple[str, str], ...] = ()
    """A value for each parameter, to try the agent with."""


def parameters_in(step: Step) -> list[str]:
    values: list[FieldValue | None] = [step.text] if isinstance(step, FollowLink) else []
    if isinstance(step, FillForm):
        values += dict(step.fields).values()
    return [value.name for value in values if isinstance(value, Parameter)]


def reach_several(steps: tuple[Step, ...]) -> bool:
    """Whether some steps can lead from one page to more than one."""
    return any(isinstance(step, FollowAll | FollowNext) for step in steps)


def describe_step(step: Step) -> str:
    if isinstance(step, FillForm):
        filled = [f"{name} = {_describe_value(value)}" for name, value in step.fields]
        if step.password:
            return f"log in with {' and '.join([*filled, 'the password in the settings'])}"
        return f"fill in the form with {', '.join(filled)}" if filled else "send the form"
    if isinstance(step, FollowAll):
        return f"follow the links like {_describe_value(step.text) or step.href or step.select}"
    if isinstance(step, FollowLink):
        return f"follow the link {_describe_value(step.text) or step.href or step.select}"
    way = "their numbers" if (step.text or "").isdecimal() else _describe_value(step.text)
    return f"go through the next pages{way and ' by '}{way}, up to {step.limit:,}"


def _describe_value(value: FieldValue | None) -> str:
    if isinstance(value, Parameter):
        return f"{{{value.name}}}"
    if isinstance(value, tuple):
        return " and ".join(map(_describe_value, value)) or "nothing"
    return "" if value is None else f"“{value}”"
