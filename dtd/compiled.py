"""Loads the optional C modules, which `hatch_build.py` compiles."""

import zlib
from importlib import import_module
from pathlib import Path
from types import ModuleType


def load_compiled(name: str) -> ModuleType | None:
    """A module, if it has been built from the source beside it and suits the installed lxml."""
    try:
        module = import_module(name)
        source = Path(str(module.__file__)).with_name(f"{name.rpartition('.')[2]}.c")
        return module if zlib.crc32(source.read_bytes()) == module.SOURCE_CRC else None
    except (ImportError, OSError):
        return None
