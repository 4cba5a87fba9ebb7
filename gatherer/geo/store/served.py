"""The places that each site serves, as searches ask for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import cos, pi, radians, sin

from sqlalchemy import ColumnElement, Connection, Select, select, true

from gatherer.geo.gazetteer import Gazetteer
from gatherer.geo.places import EARTH_RADIUS_KM, Point
from gatherer.geo.store.scopes import SiteScope
from gatherer.store.database import Database
from gatherer.store.geo_tables import served_places, site_scopes
from gatherer.store.sites import Site, all_sites

_c = served_places.c
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Area:
    """What a search wants served: a place, or anything within a distance of a point."""

    around: tuple[str, ...]
    """The keys of the places that hold it. A site that serves one of them serves it."""
    place: str | None = None
    circle: tuple[Point, float] | None = None
    """A point, and kilometres."""

    def sites(self) -> Select[int]:
        """The ids of the sites that serve all or some of it."""
        whole = _c.whole == true()
        test: ColumnElement[bool] = whole & _c.place.in_(self.around)
        if self.place:
            test |= _c.place == self.place
        if self.circle:
            (x, y, z), angle = _on_sphere(self.circle[0]), self.circle[1] / EARTH_RADIUS_KM
            test |= whole & (_c.x * x + _c.y * y + _c.z * z >= cos(min(angle, pi)) - _ROUNDING)
        return select(_c.site_id).where(test)


def sites_serving(database: Database, areas: Sequence[Area]) -> list[Site]:
    """The sites that serve each of some areas, by name."""
    with database.reading() as connection:
        found = [set(connection.scalars(area.sites())) for area in areas]
    return [site for site in all_sites(database) if all(site.id in ids for ids in found)]


def save_site(connection: Connection, site_id: int, **values: object) -> None:
    """Change a site's row, which also keeps other writers from it."""
    own = site_scopes.update().filter_by(site_id=site_id)
    if not connection.execute(own.values(**values)).rowcount:
        connection.execute(site_scopes.insert().values(site_id=site_id, **values))


def index_site(connection: Connection, site_id: int, gazetteer: Gazetteer) -> None:
    """Make searches follow a site's row: the places that an admin chose, or else its scope."""
    row = connection.execute(select(site_scopes).filter_by(site_id=site_id)).one()
    places = SiteScope.of(row, gazetteer).served
    whole = {above: False for place in places for above in gazetteer.ancestors(place)}
    whole |= dict.fromkeys(places, True)
    rows = [
        dict(zip(_c.keys(), (site_id, place.key, flag, *_on_sphere(place.point)), strict=True))
        for place, flag in whole.items()
    ]
    connection.execute(served_places.delete().filter_by(site_id=site_id))
    if rows:
        connection.execute(served_places.insert(), rows)


def _on_sphere(point: Point) -> tuple[float, float, float]:
    north, east = map(radians, point)
    return cos(north) * cos(east), cos(north) * sin(east), sin(north)
