"""The match step: an admin's mapping stays as it is, and a suggested one follows the documents."""

from itertools import islice

from sqlalchemy import select

from dtd.inference.structure import StructureTree
from gatherer.catalog.loading.batches import rules_only
from gatherer.pipeline import mapping_updates
from gatherer.pipeline.context import StepContext
from gatherer.pipeline.documents import RunDocuments, XmlDocuments
from gatherer.pipeline.learn import LearnedSchema
from gatherer.store import mappings, runs
from gatherer.store.documents.fetches import DocumentRole, product_documents, run_fetches
from gatherer.store.mappings import MappingOrigin, MappingVersion
from gatherer.store.run_reports import RunReport
from gatherer.store.tables import core
from mapper.convert.conversion import to_xml
from mapper.convert.products import learn_feed
from mapper.matching.matcher import suggest_mapping
from mapper.products.feed import Feed
from mapper.products.mapping import Mapping, MappingError

_OFFERS_COMPARED = 200


def mapping_warnings(run: StepContext, documents: RunDocuments) -> RunReport:
    """Warn if an admin's mapping is dropped, as it was made for another shop."""
    if run.saved and run.saved.origin is MappingOrigin.EDITED and _is_for_old_shop(run, documents):
        warning = (
            f"the new source has other products, so the edited mapping (version "
            f"{run.saved.version}) is not used; it can be restored under Product fields"
        )
        return RunReport(warnings=[warning])
    return RunReport()


def match(run: StepContext, documents: RunDocuments, learned: LearnedSchema) -> Mapping:
    """The mapping that the run uses. A new one is saved when the run is published."""
    saved = None if _is_for_old_shop(run, documents) else run.saved
    if not documents.xml.fetches:
        return saved.mapping if saved else Mapping()
    if saved is None or documents.switches_kind:
        return documents.xml.suggestion
    return _updated(run, documents, saved, reshaped=bool(learned.report.schema_changes))


def _is_for_old_shop(run: StepContext, documents: RunDocuments) -> bool:
    """Whether the saved mapping is from before the site became another shop."""
    saved, move = run.saved, run.move
    return bool(documents.another_shop and saved and move and saved.version <= move.mapping_version)


def _updated(
    run: StepContext, documents: RunDocuments, saved: MappingVersion, *, reshaped: bool
) -> Mapping:
    """The saved mapping. If it was suggested, it is brought up to date with the documents."""
    mapping, xml, last = saved.mapping, documents.xml, run.last_good
    is_untouched = run.correcting and mappings.was_never_edited(run.database, run.site.id)
    if saved.origin is MappingOrigin.EDITED and not is_untouched:
        return mapping
    # No product depends on the old guess; or another extractor may have given other fields.
    from_pages = xml.fetches[0].role is DocumentRole.RECORDS
    if not run.site.product_count or (from_pages and not run.has_same_config):
        return xml.suggestion if xml.suggestion.parts else mapping
    if from_pages and not run.extractor and rules_only(mapping) == _mapping_of_pages():
        return mapping  # Pages' records have one form, whatever they hold.
    if run.is_outdated:
        return mapping_updates.upgrade_mapping(mapping, _suggestion(run, xml, mapping))
    if documents.same_as_published and last and last.mapping_version == saved.version:
        return mapping
    if run.site.settings.changes_only and not reshaped:  # A few records are too little to judge by.
        return mapping
    suggested, gone = _suggestion(run, xml, mapping), _names_gone(run, xml)
    updated = mapping_updates.update_price_rules(mapping, suggested, gone, may_replace=not reshaped)
    updated = mapping_updates.extend_mapping(updated, suggested) if reshaped else updated
    return mapping if rules_only(updated) == rules_only(mapping) else updated


def _mapping_of_pages() -> Mapping:
    from mapper.matching.profiles import pages_part

    return rules_only(Mapping((pages_part(),)))


def _names_gone(run: StepContext, xml: XmlDocuments) -> set[str]:
    return (
        mapping_updates.names_gone(run.last_schema.tree, xml.tree()) if run.last_schema else set()
    )


def _suggestion(run: StepContext, xml: XmlDocuments, old: Mapping) -> Mapping:
    """Suggest a mapping. Lists of changes are judged together with the site's fullest documents."""
    may_be_list = any(
        mapping_updates.sources_are_gone(part.fields.get(name, ()), _names_gone(run, xml))
        for part in old.parts
        if "changes_only" in part.fields
        for name in ("title", "price")
    )
    if not (run.site.settings.changes_only or may_be_list):
        return xml.suggestion
    own = {fetch.blob_id for fetch in xml.fetches}
    fullest = product_documents(
        run_fetches(run.database, runs.largest_run(run.database, run.site.id))
    )
    earlier = [run.copies.document(fetch) for fetch in fullest if fetch.blob_id not in own]
    tree = StructureTree()
    tree.merge(xml.tree())
    tree.merge(learn_feed(earlier)[0])
    return suggest_mapping(tree, to_xml([*earlier, *xml.packed()]))


def is_another_shop(run: StepContext, documents: RunDocuments) -> bool:
    """Whether the site has a new source, with few of the products that it had before."""
    saved, xml = run.saved, documents.xml
    if not run.move or (run.site.settings.changes_only and run.site.product_count):
        return False
    if not (saved and xml.fetches):
        return True
    return not (_finds_known(run, xml, saved.mapping) or _finds_known(run, xml, xml.suggestion))


def _finds_known(run: StepContext, xml: XmlDocuments, mapping: Mapping) -> bool:
    """Whether half of the first products, or half of the site's, have a known id and title."""
    feed = Feed(xml.open, mapping)
    offers = (offer for item in feed.records() for offer in feed.offers(item))
    try:
        found = {(o.product.id, o.product.title) for o in islice(offers, _OFFERS_COMPARED)}
    except MappingError:
        return False
    c, titles = core.versions.c, [title for _, title in found if title]
    query = select(c.shop_id, c.title).where(c.site_id == run.site.id, c.title.in_(titles))
    known = found & set(map(tuple, run.database.rows(query.distinct())))
    return bool(known) and len(known) * 2 >= min(len(found), run.site.product_count or len(found))
