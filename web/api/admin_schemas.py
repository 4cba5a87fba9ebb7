"""The bodies and answers of the routes that manage sites and runs."""

from typing import Any

from apiflask import Schema
from marshmallow import fields, validate

from dtd.writers.formats import FORMATS
from gatherer.admin.health import SiteHealth
from gatherer.config import setting_values
from gatherer.config.setting_values import SettingsSchema
from mapper.products.product import time_text
from web.api import field
from web.api.news_schemas import ChangeGroupSchema


class SiteChangeSchema(SettingsSchema, Schema):
    """A setting that is left out stays as it is. Null puts it back to its default."""

    source = field.string("An HTTP(S) URL.")
    push = field.boolean("In place of a source: the shop uploads its feed.")


class NewSiteSchema(SiteChangeSchema):
    """A site to register."""

    name = field.string("Unique.", required=True)
    paused = field.boolean("Whether its schedule waits.", load_default=False)


class TrialSchema(SettingsSchema, Schema):
    """An address to preview."""

    source = field.string("An HTTP(S) URL.", required=True)


class PossibleAnswerSchema(Schema):
    """One way to answer a question."""

    value = field.string("What to send as the answer.")
    label = field.string()
    readings = field.strings("What each of the question's samples becomes.")


class QuestionSchema(Schema):
    """Something that the documents leave open. Until it is answered, nothing is guessed."""

    key = field.string()
    text = field.string()
    samples = field.strings("A few of the values in doubt.")
    choices = field.list_of(PossibleAnswerSchema)


class PreviewPageSchema(Schema):
    """One address that a preview fetched or skipped."""

    address = field.string()
    depth = field.integer()
    role = field.nullable("data (a feed), page (HTML) or index.")
    status = field.integer(allow_none=True)
    size = field.integer(allow_none=True)
    skipped = field.nullable("Why a crawl would pass over it.")
    fault = field.nullable()
    products = field.integer(allow_none=True)
    tables = field.integer(allow_none=True)
    partial = field.boolean("Whether only its start was read.")


class PreviewSchema(Schema):
    """What gathering an address would find."""

    summary = field.nullable("What the source is, in plain words.")
    is_crawl = field.boolean()
    platform = field.nullable("The shop platform whose catalogue API a run would read.")
    pages = field.list_of(PreviewPageSchema)
    products = field.integer()
    samples = fields.Function(
        lambda found: [product.as_json() for product in found.samples],
        metadata={"description": "A few products.", "type": "array", "items": {"type": "object"}},
    )
    questions = field.list_of(QuestionSchema)
    stopped_early = field.nullable("Why a run would find more.")
    fault = field.nullable("Why a run would fail.")


class TallySchema(Schema):
    """What a run did to the products."""

    added = field.integer()
    changed = field.integer()
    removed = field.integer()
    unchanged = field.integer()
    hidden = field.integer()
    set_aside = field.integer()


class QuestionsSchema(Schema):
    """A site's open questions, and the answers that were given."""

    items = field.list_of(QuestionSchema)
    answers = field.mapping("By the question's key.", field.string(), field.string())


class AnswersSchema(Schema):
    """`POST /admin/sites/NAME/answers`"""

    answers = field.described(
        fields.Dict,
        "A choice's value, by the question's key. Null takes an answer back.",
        field.string(),
        field.nullable(),
        required=True,
    )


class ReportSchema(Schema):
    """A run's report."""

    warnings = field.strings("Repairs, failed pages, and faults that cost a price or a product.")
    changes = field.list_of(ChangeGroupSchema, "What it changed, or would change if it is held.")
    questions = field.list_of(QuestionSchema)
    notes = field.strings("The rest.")
    schema_changes = field.strings("How the inferred schema changed.")
    drift = field.strings("How the values differ from those of the last published documents.")
    set_aside = field.strings("The first products that were set aside.")
    stale = field.strings("Feeds of a crawl that could not be fetched, and were carried over.")
    incomplete = field.strings("Why a part of the site was not read. Empty if the run is whole.")
    spared_pages = field.integer("Product pages that the listings showed to need no fetch.")
    violations = field.strings("The first violations of the published schema.")
    tables = field.nullable("What it did to the rows of tables.")
    violation_count = field.integer()
    differences = field.strings("How the published schema differs from the inferred one.")
    log = field.described(
        fields.List, "Second and step.", fields.Tuple((field.number(), field.string()))
    )


class RunSchema(Schema):
    """One run of one site."""

    id = field.integer()
    kind = field.string()
    status = field.string()
    started_at = field.time()
    finished_at = field.time(allow_none=True)
    cause = field.nullable("Why it failed, or was held or stopped.")
    tally = field.nested(TallySchema)
    report = field.nested(ReportSchema)


class RunDetailSchema(RunSchema):
    """One run, asked for by its id."""


class RunPagingSchema(Schema):
    """`GET /admin/sites/NAME/runs`"""

    before = field.integer("Only runs with a lower id.")
    limit = field.limit(50, 200, description="How many.")


class ReviewedSchema(Schema):
    """`POST /admin/sites/NAME/held/DECISION`"""

    run = field.integer("Decide only if this run's documents are still the held ones.")


class PagingSchema(Schema):
    """`GET /admin/runs/ID/requests`"""

    after = field.integer("The last id seen.", validate=validate.Range(0, 2**62))
    limit = field.limit(200, 1000, description="How many.")


class RequestSchema(Schema):
    """One request that a run made."""

    id = field.integer()
    address = field.string()
    started_at = field.time()
    seconds = field.number()
    status = field.integer(allow_none=True)
    headers = fields.List(field.strings())
    redirects = field.strings()
    peer = field.nullable()
    sha256 = field.nullable()
    size = field.integer(allow_none=True)
    fault = field.nullable(attribute="error")


class RawDocumentSchema(Schema):
    """A document of a run. It is downloaded by its index in the run's list, from 0."""

    address = field.string()
    role = field.string()
    size = field.integer()


class JobSchema(Schema):
    """Work that is waiting or under way."""

    id = field.integer()
    task = field.string()
    running = field.boolean()
    progress = field.nullable()


class QueuedSchema(Schema):
    """What a request started."""

    job = field.integer("The job's id; null if there is no work.", allow_none=True)


class RemovalSchema(QueuedSchema):
    """A removal that has been started."""

    dependent_views = field.strings("The views that lose a source. They keep their last rows.")


class ManagedSiteSchema(Schema):
    """A site, its settings and its health."""

    name = field.string()
    source = field.string()
    kind = field.string("url, path, upload or push.")
    paused = field.boolean()
    products = field.integer()
    last_success_at = field.nullable()
    next_run_at = field.nullable()
    state = field.nullable("The status of the run that decides how the site is.")
    open_questions = field.integer()
    failures_in_a_row = field.integer()
    job = field.nested(JobSchema, allow_none=True)
    last_run = field.nested(RunSchema, allow_none=True)
    held_run = field.nested(RunSchema, allow_none=True)
    settings = field.mapping("All but the secret ones.")
    secrets = field.strings("The names of the secret settings that have a value.")


class SiteDetailSchema(ManagedSiteSchema):
    """One site, asked for by its name."""

    dependent_views = field.strings("The views that read it, or read a view that does.")


class PushStateSchema(Schema):
    """What became of the feeds that a shop pushed."""

    waiting = field.integer("Feeds that are not done with yet.")
    last_run = field.nested(RunSchema, allow_none=True)


class NewTokenSchema(Schema):
    """A token, shown this once."""

    token = field.string()


class ImportedSchema(Schema):
    """What a site list did."""

    added = field.strings("Names.")
    changed = field.strings("Names.")
    unchanged = field.strings("Names.")
    skipped = field.strings("Uploaded files, which a list does not hold.")
    keyless = field.strings("Sites whose key is missing. They send nothing until they get it.")


class SchemaChoiceSchema(Schema):
    """`GET /admin/sites/NAME/schema`"""

    format = field.choice(tuple(FORMATS), "The language.", load_default="dtd")
    samples = field.boolean("Whether `html`, the data dictionary, shows values.", load_default=True)
    version = field.integer("An earlier version.")


class VersionSchema(Schema):
    """`GET /admin/sites/NAME/mapping`"""

    version = field.integer("An earlier version.")


def site_as_json(health: SiteHealth) -> dict[str, Any]:
    site = health.site
    return {
        "name": site.name,
        "source": str(site.source),
        "kind": site.source.kind,
        "paused": site.paused,
        "products": site.product_count,
        "last_success_at": time_text(site.confirmed_at),
        "next_run_at": time_text(site.next_run_at),
        "state": health.state and health.state.status,
        "open_questions": len(health.questions),
        "failures_in_a_row": health.failures,
        "job": health.job,
        "last_run": health.last,
        "held_run": health.held,
        "settings": setting_values.settings_as_json(site.settings),
        "secrets": list(setting_values.describe_secrets(site.settings)),
    }
