"""Settings, which are environment variables."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    """Where an installation keeps its data."""

    data: Path
    database_url: str | None = None

    @classmethod
    def from_environment(cls) -> "Settings":
        """`GATHERER_DATA` and `GATHERER_DATABASE_URL`, with their defaults."""
        shared = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
        data = Path(os.environ.get("GATHERER_DATA") or shared / "gatherer").expanduser()
        return cls(data.absolute(), os.environ.get("GATHERER_DATABASE_URL") or None)
