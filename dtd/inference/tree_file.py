"""The saved form of a structure tree: JSON with a format version."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dtd.errors import DocumentError
from dtd.inference.chain_links import Chains
from dtd.inference.profile import Profiler
from dtd.inference.profile_file import decode_profile, encode_profile
from dtd.inference.stats import TYPES, ElementStats, Place, Values
from dtd.versioned_json import JsonFormat, parse_json

_COUNTS = ("count", "with_text", "padded", "nilled")


def encode(places: Mapping[Place, ElementStats]) -> bytes:
    elements = [_encode_stats(place, stats) for place, stats in places.items()]
    saved = _format("").header | {"elements": elements}
    return json.dumps(saved, ensure_ascii=False, separators=(",", ":")).encode()


def decode(data: bytes, source: str) -> dict[Place, ElementStats]:
    """Read what `encode` wrote, in this release or an earlier one."""
    damaged = DocumentError(source, "this is not a saved structure tree, or it is damaged.")
    saved = _format(source).content(parse_json(data, "the tree", lambda _: damaged))
    try:
        places = {(e["parent"], e["name"]): _decode_stats(e) for e in saved["elements"]}
        if any((n, c) not in places for (_, n), e in places.items() for c in e.chains.holders):
            raise ValueError("a child has no entry")
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise damaged from error
    return places


def write_atomically(path: Path, data: bytes) -> None:
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with temporary.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        temporary.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error


def _format(source: str) -> JsonFormat:
    def error(cause: str) -> DocumentError:
        return DocumentError(source, f"{cause}.")

    return JsonFormat("gatherer-structure-tree", "saved structure tree", error)


def _encode_stats(place: Place, stats: ElementStats) -> dict[str, Any]:
    chains = stats.chains
    children = sorted(chains.holders)
    index = {name: number for number, name in enumerate(children)} | {"": -1}
    return {
        "parent": place[0],
        "name": place[1],
        **{key: getattr(stats, key) for key in _COUNTS},
        "xsi_types": sorted(stats.xsi_types),
        "children": [[name, chains.holders[name], name in chains.repeated] for name in children],
        "links": sorted([index[a], index[b], count] for (a, b), count in chains.links.items()),
        "sequences": sorted([[index[n] for n in w], count] for w, count in chains.words.items()),
        "all_sequences": chains.complete,
        "text": _encode_values(stats.text),
        "attributes": {n: _encode_values(v) for n, v in sorted(stats.attributes.items())},
    }


def _decode_stats(saved: dict[str, Any]) -> ElementStats:
    name = {number: child[0] for number, child in enumerate(saved["children"])} | {-1: ""}
    chains = Chains(
        links=Counter({(name[a], name[b]): int(count) for a, b, count in saved["links"]}),
        holders=Counter({child: int(count) for child, count, _ in saved["children"]}),
        repeated={child for child, _, repeated in saved["children"] if repeated},
        words=Counter({tuple(name[n] for n in w): int(count) for w, count in saved["sequences"]}),
        complete=bool(saved["all_sequences"]),
    )
    counts: dict[str, Any] = {key: int(saved[key]) for key in _COUNTS}
    return ElementStats(
        **counts,
        xsi_types=set(saved["xsi_types"]),
        chains=chains,
        text=_decode_values(saved["text"]),
        attributes={key: _decode_values(values) for key, values in saved["attributes"].items()},
    )


def _encode_values(values: Values) -> dict[str, Any]:
    return {
        "count": values.count,
        "empty": values.empty,
        "types": values.types,
        "sample": sorted([digest, text, count] for (digest, text), count in values.sample.items()),
        "all_values": values.complete,
        **({"profile": encode_profile(values.profile)} if values.profile else {}),
    }


def _decode_values(saved: dict[str, Any]) -> Values:
    count, empty = int(saved["count"]), int(saved["empty"])
    profile = decode_profile(saved["profile"], count - empty) if "profile" in saved else None
    return Values(
        count=count,
        empty=empty,
        types=tuple(name for name in TYPES if name in saved["types"]),
        sample=Counter({(digest, text): int(count) for digest, text, count in saved["sample"]}),
        complete=bool(saved["all_values"]),
        profiler=Profiler(profile) if profile else None,
    )
