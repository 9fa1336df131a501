"""The writes to a stored network. An uploaded file is read first, and only then is the network locked."""

from collections.abc import Callable

from hinlabel.errors import InvalidRequestError
from hinlabel.formats import tables
from hinlabel.formats.contents import Links
from hinlabel.formats.upload import Upload
from hinlabel.methods.options import PointOptions
from hinlabel.networks import joining, labels, links, objects, service
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.layout import NetworkData
from hinlabel.networks.schemas import Counts, LinkEndsQuery, LinkFileQuery, ObjectFileQuery, VectorLinks, Write
from hinlabel.networks.service import Target


def put_objects(target: Target, type_name: str, upload: Upload, query: ObjectFileQuery) -> Write:
    rows = tables.read_objects(upload, type_name, vector_columns=query.vector_columns)
    return apply(target, lambda data: objects.put_objects(data, type_name, rows))


def delete_objects(target: Target, type_name: str, upload: Upload) -> Write:
    ids = tables.read_ids(upload, type_name)["id"]
    return apply(target, lambda data: objects.delete_objects(data, type_name, ids))


def put_labels(target: Target, type_name: str, upload: Upload) -> Write:
    rows = tables.read_labels(upload, type_name)
    return apply(target, lambda data: labels.put_labels(data, type_name, rows))


def delete_labels(target: Target, type_name: str, upload: Upload) -> Write:
    ids = tables.read_ids(upload, type_name)["id"]
    return apply(target, lambda data: labels.delete_labels(data, type_name, ids))


def put_links(target: Target, relation: str, upload: Upload, query: LinkFileQuery) -> Write:
    with service.reading(target.database, target.network) as current:
        ends = _end_types(current.catalog, relation, query)
    rows = links.CodedLinks.read(Links(*ends, tables.read_links(upload, *ends)))
    return apply(target, lambda data: links.put_links(data, relation, rows, on_repeat=query.on_repeat))


def delete_links(target: Target, relation: str, upload: Upload, query: LinkEndsQuery) -> Write:
    with service.reading(target.database, target.network) as current:
        current.catalog.relation_entry(relation)
        ends = _end_types(current.catalog, relation, query)
    rows = links.CodedLinks.read(Links(*ends, tables.read_links(upload, *ends, with_weights=False)))
    return apply(target, lambda data: links.delete_links(data, relation, rows))


def link_vectors(target: Target, relation: str, type_name: str, options: PointOptions) -> VectorLinks:
    with target.writing() as draft:
        counts, graph = joining.link_vectors(draft.data, relation, type_name, options)
    return VectorLinks(version=draft.version, graph=graph, **counts.model_dump())


def apply(target: Target, change: Callable[[NetworkData], Counts]) -> Write:
    with target.writing() as draft:
        counts = change(draft.data)
    return Write(version=draft.version, **counts.model_dump())


def _end_types(catalog: Catalog, relation: str, query: LinkEndsQuery) -> tuple[str, str]:
    """The types of the upload's sources and targets, checked against the relation before the file is read."""
    if query.source_type and query.target_type:
        catalog.add_relation(relation, query.source_type, query.target_type)
        return query.source_type, query.target_type
    if relation not in catalog.relations or query.source_type or query.target_type:
        raise InvalidRequestError(
            f"Say which types the relation {relation!r} joins, with both source_type and target_type in the query."
        )
    return catalog.relations[relation].source_type, catalog.relations[relation].target_type
