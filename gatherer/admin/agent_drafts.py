"""An agent while it is being edited: its steps, and the place in them that is being worked on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gatherer.config.agent import MAX_STEPS, Agent, FollowAll, Step, reach_several
from gatherer.config.agent_file import map_texts
from gatherer.errors import InvalidError
from gatherer.store.sites import Site


@dataclass(frozen=True)
class AgentDraft:
    """Each change gives a new draft, and leaves the other steps as they are."""

    site: Site
    """The site as it would be with the agent."""
    place: int = 0
    """The number of steps before the one that is being added or edited."""
    is_editing: bool = False

    @classmethod
    def of(cls, site: Site, agent: Agent | None = None) -> "AgentDraft":
        """A draft of `agent`, or else of the saved one, ready for a step at its end."""
        agent = agent or site.settings.agent or Agent()
        return cls(site)._with(agent.steps, dict(agent.samples)).adding_at(len(agent.steps))

    @property
    def agent(self) -> Agent:
        return self.site.settings.agent or Agent()

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.agent.steps

    @property
    def samples(self) -> dict[str, str]:
        return dict(self.agent.samples)

    @property
    def edited(self) -> Step | None:
        return self.steps[self.place] if self.is_editing else None

    @property
    def lacks_samples(self) -> bool:
        return not all(self.samples.get(name, "").strip() for name in self.site.parameters)

    @property
    def reaches_several(self) -> bool:
        """Whether the steps before this place can lead to more than one page."""
        return reach_several(self.steps[: self.place])

    @property
    def page_varies(self) -> bool:
        """Whether the page at this place is one of many alike."""
        before = self.steps[: self.place]
        has_values = bool(self._with(before, {}).site.parameters)
        return has_values or any(isinstance(step, FollowAll) for step in before)

    def adding_at(self, place: int) -> "AgentDraft":
        _check_place(place, len(self.steps) + 1)
        return replace(self, place=place, is_editing=False)

    def editing(self, place: int) -> "AgentDraft":
        _check_place(place, len(self.steps))
        return replace(self, place=place, is_editing=True)

    def with_samples(self, samples: Mapping[str, str]) -> "AgentDraft":
        return self._with(self.steps, self.samples | dict(samples))

    def with_step(self, step: Step, samples: Mapping[str, str]) -> "AgentDraft":
        """Add or replace the step at this place, and go on to the place after it."""
        steps = list(self.steps)
        steps[self.place : self.place + self.is_editing] = [step]
        if len(steps) > MAX_STEPS:
            raise InvalidError("agent", f"There may be up to {MAX_STEPS} steps.")
        return self._with(steps, self.samples | dict(samples)).adding_at(self.place + 1)

    def without(self, place: int) -> "AgentDraft":
        _check_place(place, len(self.steps))
        steps = self.steps[:place] + self.steps[place + 1 :]
        return self._with(steps, self.samples).adding_at(place)

    def swapped(self, place: int) -> "AgentDraft":
        """Exchange the step at a place with the one after it."""
        _check_place(place, len(self.steps) - 1)
        steps = list(self.steps)
        steps[place], steps[place + 1] = steps[place + 1], steps[place]
        return self._with(steps, self.samples).adding_at(len(steps))

    def _with(self, steps: Sequence[Step], samples: Mapping[str, str]) -> "AgentDraft":
        """Checks the steps, unmasks their keys, and keeps the samples of parameters only."""
        agent = map_texts(
            Agent(tuple(steps), tuple(samples.items())), self.site.source.keys.restore
        )
        parameters = _with_agent(self.site, agent).parameters
        used = tuple((name, value) for name, value in agent.samples if name in parameters)
        return replace(self, site=_with_agent(self.site, replace(agent, samples=used)))


def _with_agent(site: Site, agent: Agent) -> Site:
    return replace(site, settings=replace(site.settings, agent=agent))


def _check_place(place: int, count: int) -> None:
    if not 0 <= place < count:
        raise InvalidError("place", "There is no such step.")
