"""A site's pages of interest as the documents of a run."""

from collections.abc import Mapping, Sequence

from gatherer.agents.browsing import recording
from gatherer.agents.running import pages_of
from gatherer.collect.errand import Collected, Errand
from gatherer.errors import GathererError

_MOST_WARNINGS = 50


def collect_through(errand: Errand, keys: Sequence[Mapping[str, str]] = ({},)) -> Collected:
    """Run the agent with each set of values. The pages on the way are not among the documents."""
    wanted: dict[str, None] = {}
    with recording(errand) as browser:
        for values in keys:
            for loaded in pages_of(browser, errand.site, values):
                wanted[loaded.address] = None
                errand.show(f"Following the agent: page {len(wanted):,}")
        stored = {fetch.address: fetch for fetch in browser.fetches}
    warnings = browser.warnings[:_MOST_WARNINGS]
    if not wanted:
        raise GathererError(f"the agent reached no page. {' '.join(warnings[:1])}".strip())
    if more := len(browser.warnings) - len(warnings):
        warnings.append(f"and {more:,} more pages like these")
    return Collected([stored[address] for address in wanted], warnings)
