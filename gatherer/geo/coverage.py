"""Which sites serve which places, counted for a map."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from mapper.places.gazetteer import Gazetteer
from mapper.places.place import Place

_MAX_UNGROUPED = 12


def sites_by_place(
    gazetteer: Gazetteer, served: Mapping[int, Sequence[Place]], area: Place
) -> dict[Place, set[int]]:
    """The ids of the sites for each served place in an area, the most served first.

    If those places are many, each country or region stands for the ones in it. Sites that serve
    a wider area count for this one as a whole.
    """
    wider = set(gazetteer.ancestors(area))
    exact: dict[Place, set[int]] = defaultdict(set)
    for site_id, places in served.items():
        for place in places:
            if place in wider or gazetteer.contains(area, place):
                exact[area if place in wider else place].add(site_id)
    found = exact if len(exact) <= _MAX_UNGROUPED else _grouped(gazetteer, exact, area)
    return dict(sorted(found.items(), key=lambda item: (-len(item[1]), item[0].name)))


def _grouped(
    gazetteer: Gazetteer, exact: Mapping[Place, set[int]], area: Place
) -> dict[Place, set[int]]:
    groups = defaultdict(list)
    for place in exact:
        path = [place, *gazetteer.ancestors(place)]
        groups[path[max(path.index(area) - 1, 0)]].append(place)
    return {
        part if len(places) > 1 else places[0]: {key for place in places for key in exact[place]}
        for part, places in groups.items()
    }
