"""The regular gatherer: fetches the DTD or XSD that a site publishes, and validates with it."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from dtd import limits
from dtd.errors import DocumentError
from dtd.inference.structure import StructureTree, learn_document
from dtd.reading.documents import Document
from dtd.validation.published.differences import describe_differences
from dtd.validation.published.parts import Locate, Parts, SchemaRef, locate, schema_ref, size_error
from dtd.validation.validator import Violation, check_part, load_parts, read_schema, violations_of
from gatherer.config.keys.masking import without_credentials
from gatherer.config.validators import is_web_address
from gatherer.fetch.client import Client
from gatherer.fetch.context import FetchContext
from gatherer.fetch.request import FetchRequest
from gatherer.sources.result import Collected
from gatherer.store.documents.cache import DocumentCache
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument
from gatherer.store.sites import Site
from mapper.convert.conversion import to_xml

Members = dict[FetchedDocument, set[str]]
"""The names of unpacked documents, by the fetch that contains them."""
MAX_SHOWN = 200
_MAX_MESSAGE_LENGTH = 600
_VARIABLE_PARTS = re.compile(
    r"""(?P<subject>(?:Element|attribute) '[^']*')|'[^']*'|"[^"]*"|(?<=^ID )\S+|\b\d+\b"""
)
MAX_DIFFERENCES = 200
MAX_WARNINGS = 20


def group_by_schema(
    copies: DocumentCache, site: Site, data: list[FetchedDocument], locate: Locate = locate
) -> dict[SchemaRef | None, Members]:
    """The documents by the schema that they name. An unreadable one is left out."""
    url = site.settings.schema_url
    typed = SchemaRef((without_credentials(url),)) if url else None
    groups: dict[SchemaRef | None, Members] = {}
    for fetch in data:
        with suppress(DocumentError):
            for document in to_xml([copies.document(fetch)]):
                named = typed or schema_ref(document, locate)
                groups.setdefault(named, {}).setdefault(fetch, set()).add(document.name)
    return groups


class PartFetcher:
    """Fetches each part once in a run, and falls back on the last good run's copy."""

    def __init__(self, context: FetchContext, client: Client, data: list[FetchedDocument]) -> None:
        self.fetches: list[FetchedDocument] = []
        self.warnings: list[str] = []
        self._context, self._client = context, client
        self._data = {fetch.address for fetch in data}
        self._downloads = {fetch.address: fetch for fetch in data}
        self._urls: dict[str, str] = {}
        self._earlier = {f.address: f for f in context.previous if f.role is DocumentRole.SCHEMA}
        self._outcomes: dict[str, FetchedDocument | DocumentError] = {}

    def locate(self, base: str, reference: str) -> str:
        """The address under which a part is stored, which a later run can derive offline.

        If `base` was redirected, the part is fetched relative to the redirect's target.
        """
        address = locate(base, reference)
        if address not in self._urls and base in self._downloads:
            visit, _ = self._context.last_download(self._downloads[base])
            self._urls[address] = locate(visit.final_url, reference) if visit else address
        return address

    def load(self, address: str) -> Document:
        """A part's content. Raises DocumentError if there is neither a new copy nor an old."""
        if address not in self._outcomes:
            if len(self._outcomes) >= limits.SCHEMA_PARTS:
                cause = f"the site's schemas have over {limits.SCHEMA_PARTS} parts, the limit."
                raise DocumentError(address, cause)
            self._outcomes[address] = self._outcome(address)
        outcome = self._outcomes[address]
        if isinstance(outcome, DocumentError):
            raise outcome
        return self._context.copies.document(outcome)

    def _outcome(self, address: str) -> FetchedDocument | DocumentError:
        self._context.show(f"Fetching the schema: {without_credentials(address)}")
        try:
            fetch = self._fetch(address)
            check_part(self._context.copies.document(fetch))
        except DocumentError as error:
            warning = f"a schema could not be fetched: {error}"
            if address not in self._earlier or address in self._data:
                self.warnings.append(warning)
                return error
            self.warnings.append(f"{warning} The copy from an earlier run is used.")
            fetch = self._earlier[address]
        self.fetches.append(fetch)
        return fetch

    def _fetch(self, address: str) -> FetchedDocument:
        if address in self._data:
            raise DocumentError(address, "this is one of the site's documents, not a schema.")
        transport, typed = self._client.transport, self._context.site.settings.schema_url or ""
        if is_web_address(address):
            trusted = address == without_credentials(typed)
            url = typed if trusted else _with_login_of(typed, self._urls.get(address, address))
        elif transport.accepts(address):
            trusted, url = False, address
        else:
            cause = "only an http:// or https:// address is fetched. Give the site a schema URL."
            raise DocumentError(address, cause)

        def check_size(size: int) -> None:
            if size > limits.SCHEMA_BYTES:
                raise size_error(address)

        request = FetchRequest(url, trusted=trusted, progress=check_size)
        with self._client.fetch(request) as response:
            self._downloads[address] = fetch = response.store(DocumentRole.SCHEMA)
        return replace(fetch, address=address)


def _with_login_of(typed: str, address: str) -> str:
    """Add the login in the schema's URL to the address of a part on the same server."""
    ours, theirs = urlsplit(without_credentials(typed)), urlsplit(address)
    if (ours.scheme, ours.netloc) != (theirs.scheme, theirs.netloc):
        return address
    return theirs._replace(netloc=urlsplit(typed).netloc).geturl()


class ViolationSample:
    """The first violations of each kind, so that a common one does not hide the others."""

    def __init__(self) -> None:
        self.count = 0
        self._kinds: dict[str, list[tuple[int, int, str]]] = defaultdict(list)

    def add(self, position: int, violation: Violation) -> None:
        self.count += 1
        kind = _VARIABLE_PARTS.sub(lambda found: found["subject"] or "", violation.message)
        kind = kind[:_MAX_MESSAGE_LENGTH]
        if kind not in self._kinds and len(self._kinds) == MAX_SHOWN:
            return
        if len(self._kinds[kind]) < MAX_SHOWN:
            message = violation.message
            if len(message) > _MAX_MESSAGE_LENGTH:
                half = _MAX_MESSAGE_LENGTH // 2
                message = f"{message[:half]}…{message[-half:]}"
            shown = Violation(violation.source, violation.line, message)
            self._kinds[kind].append((position, self.count, str(shown)))

    def shown(self) -> list[str]:
        """The first of each kind, then the second, and so on; in order of document and line."""
        ranked = sorted(pair for kind in self._kinds.values() for pair in enumerate(kind))
        return [text for _, _, text in sorted(found for _, found in ranked[:MAX_SHOWN])]


@dataclass
class SchemaFindings:
    """How a site's documents differ from their published schema."""

    violations: list[str] = field(default_factory=list)
    """A sample, as `address:line: message`."""
    violation_count: int = 0
    differences: list[str] = field(default_factory=list)
    """Between the inferred schema and the published one, most important first."""
    warnings: list[str] = field(default_factory=list)


def fetch_schemas(context: FetchContext, data: list[FetchedDocument]) -> Collected:
    with Client.for_run(context) as client:
        fetcher = PartFetcher(context, client, data)
        groups = group_by_schema(context.copies, context.site, data, fetcher.locate)
        for named in filter(None, groups):
            with suppress(DocumentError):  # `check` meets it again, and reports it.
                load_parts(named, Parts(fetcher.load, fetcher.locate))
    return Collected(fetcher.fetches, _limit_warnings(fetcher.warnings))


def check(
    copies: DocumentCache,
    site: Site,
    fetches: list[FetchedDocument],
    tree: StructureTree,
    progress: Callable[[int], None],
) -> SchemaFindings:
    """Validate the stored documents, and compare `tree`, their structure, with their schema."""
    data = {fetch: at for at, fetch in enumerate(fetches) if fetch.is_data}
    stored = {f.address: f for f in fetches if f.role is DocumentRole.SCHEMA}

    def load(address: str) -> Document:
        if address not in stored:
            raise DocumentError(address, "there is no copy of this schema.")
        return copies.document(stored[address])

    groups = group_by_schema(copies, site, list(data))
    sample, warnings = ViolationSample(), []
    differences: list[tuple[int, str]] = []
    for named, members in groups.items():
        if named is None:
            cause = "no DTD or XSD is named there, and the site has no schema URL."
            warnings.append(_not_validated(members, cause))
            continue
        parts = Parts(load)
        try:
            schema = read_schema(named, parts)
        except DocumentError as error:
            warnings.append(_not_validated(members, str(error)))
            continue
        warnings += [f"{schema.name} is used without its part {part}." for part in parts.missing]
        # Where documents differ in their schemas, each is compared with its own documents only.
        own = tree if len(groups) == 1 else StructureTree()
        for fetch, names in members.items():
            for document in (d for d in to_xml([copies.document(fetch)]) if d.name in names):
                for violation in violations_of(schema, document, progress):
                    sample.add(data[fetch], violation)
                if own is not tree:
                    with suppress(DocumentError):  # It has just been reported as a violation.
                        learn_document(own, document)
        prefix = f"{schema.name}: " if len(groups.keys() - {None}) > 1 else ""
        try:
            differences += enumerate(prefix + text for text in describe_differences(schema, own))
        except DocumentError as error:  # An XSD's declarations are read when first needed.
            warnings.append(f"the documents were not compared with their schema: {error}")
    ranked = dict.fromkeys(text for _, text in sorted(differences, key=lambda pair: pair[0]))
    return SchemaFindings(
        sample.shown(), sample.count, [*ranked][:MAX_DIFFERENCES], _limit_warnings(warnings)
    )


def _not_validated(members: Members, cause: str) -> str:
    first, *others = (name for names in members.values() for name in sorted(names))
    which = f"{first} and {len(others):,} more were" if others else f"{first} was"
    return f"{which} not validated: {cause}"


def _limit_warnings(warnings: list[str]) -> list[str]:
    warnings = list(dict.fromkeys(map(without_credentials, warnings)))
    more = len(warnings) - MAX_WARNINGS
    return warnings[:MAX_WARNINGS] + [f"{more:,} more warnings about schemas."] * (more > 0)
