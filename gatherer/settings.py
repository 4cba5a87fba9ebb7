"""Settings, which are environment variables."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    """Where an installation keeps its data."""

    data: Path
    database_url: str | None = None
    broker_url: str | None = None

    @classmethod
    def from_environment(cls) -> "Settings":
        """`GATHERER_DATA`, `GATHERER_DATABASE_URL` and `GATHERER_BROKER_URL`."""
        shared = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
        data = Path(os.environ.get("GATHERER_DATA") or shared / "gatherer").expanduser()
        urls = (os.environ.get(f"GATHERER_{name}_URL") or None for name in ("DATABASE", "BROKER"))
        return cls(data.absolute(), *urls)
