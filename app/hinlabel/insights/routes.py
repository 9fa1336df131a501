"""Routes for the labelling loop."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, Query

from hinlabel.api.context import Context, NetworkName, RunName, TypeName, WriteTarget
from hinlabel.insights import schemas, service
from hinlabel.networks.schemas import Write
from hinlabel.schemas import MAX_PAGE_ITEMS, Page, PageQuery

router = APIRouter(prefix="/{network}", tags=["insights"])

_NEW_OBJECTS = Body(
    max_length=MAX_PAGE_ITEMS, examples=[[{"id": "p9", "links": [{"relation": "paper-author", "target": "a1"}]}]]
)


async def _subject(network: NetworkName, run: RunName, type_name: TypeName, context: Context) -> service.Subject:
    return service.Subject(context.database, network, run, type_name, context.memory_bytes)


Subject = Annotated[service.Subject, Depends(_subject)]


@router.get("/runs/{run}/explanations/{type}")
async def explain_object(
    subject: Subject, query: Annotated[schemas.ExplanationQuery, Query()], context: Context
) -> schemas.Explanation:
    """Take an object's scores apart: by known label, by relation and by neighbour."""
    return await context.heavy(lambda: service.explain(subject, query))


@router.get("/runs/{run}/top/{type}")
def list_top(subject: Subject, query: Annotated[schemas.TopQuery, Query()]) -> Page[schemas.TopItem]:
    """List the objects that typify each class: up to 100 a class."""
    return service.list_top(subject, query)


@router.get("/runs/{run}/suggestions/{type}")
async def list_suggestions(
    subject: Subject, query: Annotated[schemas.SuggestionQuery, Query()], context: Context
) -> Page[schemas.Suggestion]:
    """List a varied batch of the objects that are most worth labelling next: up to 500 a run."""
    return await context.heavy(lambda: service.list_suggestions(subject, query))


@router.get("/runs/{run}/contradictions/{type}")
async def list_contradictions(
    subject: Subject, query: Annotated[PageQuery, Query()], context: Context
) -> Page[schemas.Contradiction]:
    """List the known labels that the rest of the network speaks against, the most doubtful first."""
    return await context.heavy(lambda: service.list_contradictions(subject, query))


@router.get("/runs/{run}/changes/{type}")
async def list_changes(
    subject: Subject, query: Annotated[schemas.ChangesQuery, Query()], context: Context
) -> schemas.Changes:
    """List the objects whose label differs from that in another run, with counts from class to class."""
    return await context.heavy(lambda: service.list_changes(subject, query))


@router.post("/runs/{run}/predictions/{type}")
async def predict_objects(
    subject: Subject, objects: Annotated[list[schemas.NewObject], _NEW_OBJECTS], context: Context
) -> Page[schemas.Prediction]:
    """Classify objects that are not stored, from their links to stored ones. Nothing is written."""
    return await context.heavy(lambda: service.predict(subject, objects))


@router.get("/runs/{run}/summaries/{type}")
def summarize_type(subject: Subject) -> schemas.Summary:
    """Count a type's objects by status, by class and by confidence."""
    return service.summarize(subject)


@router.get("/runs/{run}/neighbours/{type}")
async def list_neighbours(
    subject: Subject, query: Annotated[schemas.NeighboursQuery, Query()], context: Context
) -> schemas.Neighbours:
    """List an object's neighbours with their results, along the links that the run used."""
    return await context.heavy(lambda: service.list_neighbours(subject, query))


@router.post("/demo")
async def fill_with_demo(target: WriteTarget, context: Context) -> Write:
    """Fill an empty network with a generated bibliography, in which a few authors have labels."""
    return await context.heavy(lambda: service.fill_with_demo(target))
