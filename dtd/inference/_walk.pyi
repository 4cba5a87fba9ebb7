from typing import Any

from dtd.reading.parser import Element

SOURCE_CRC: int

def walk(
    walker: object, seen: dict[Any, Any], elements: list[Element], parent: str, levels: int, /
) -> list[str | None]: ...
