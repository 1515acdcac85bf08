"""The REST routes that read and write pages. `{id}` is a page's id, slug, alias or title."""

from collections.abc import Callable
from typing import Any, cast

from django.http import HttpRequest
from django.utils import timezone
from ninja import Query, Status
from ninja.pagination import paginate

from memory.access.roles import Capability
from memory.api.base import LONGEST_PAGE, Json, Number, Pagination, saved
from memory.api.permissions import GuardedRouter, needs
from memory.core.errors import AisquareError
from memory.entries import edits
from memory.projects import freshness
from memory.serializers import RemovedOut
from memory.wiki import patches, schemas, selectors, serializers, services
from memory.wiki.api.callers import wiki_of
from memory.wiki.lookup import Wiki
from memory.wiki.models import Page
from memory.wiki.serializers import WrittenPageOut
from memory.wiki.tables import MarkdownTable

router = GuardedRouter(tags=["wiki"], writes=Capability.WRITE)

# Each change to a table: its method, the fields that it needs, and those that it may have.
TABLE_EDITS: dict[str, tuple[Callable[..., str], list[str], list[str]]] = {
    "set": (MarkdownTable.set, ["row", "col", "value"], []),
    "add-row": (MarkdownTable.add_row, ["cells"], []),
    "rm-row": (MarkdownTable.remove_row, ["row"], []),
    "add-col": (MarkdownTable.add_column, ["name"], ["at", "align"]),
    "rm-col": (MarkdownTable.remove_column, ["col"], []),
    "rename-col": (MarkdownTable.rename_column, ["col", "name"], []),
}


@router.get("pages", response=list[serializers.FoundPageOut])
@paginate(Pagination)
def list_pages(request: HttpRequest, filters: Query[schemas.PageFilters]) -> Any:
    """By slug, with their bodies. With `q`, the best 1,000 matches, best first."""
    wiki = wiki_of(request)
    among = wiki.pages(filters.type, filters.tag)
    if filters.q.strip():
        hits = selectors.found(wiki, filters.q, filters.type, LONGEST_PAGE, filters.tag)
        return [serializers.found_page(page, score) for page, score in hits]
    Pagination.prepare(
        request, lambda rows: freshness.look([row.entry for row in rows], wiki.place)
    )
    return among.select_related("entry").defer("statements").order_by("slug", "pk")


@router.post("pages", response={201: serializers.SavedPageOut, 200: serializers.SavedPageOut})
def add_page(request: HttpRequest, body: schemas.NewPage) -> Status:
    """`[[Title]]` in the text becomes a link. A title that is taken gives 409."""
    wiki = wiki_of(request, body)
    draft = services.PageDraft(**body.model_dump(exclude={"session"}, exclude_none=True))
    before = timezone.now()
    page = services.create(wiki.actor, wiki.place, draft, wiki.warnings)
    return saved(_written(wiki, page), created=page.entry.created_at >= before)


@router.get("pages/{id}", response=serializers.ShownPageOut)
def get_page(
    request: HttpRequest, id: str, filters: Query[schemas.PagePartFilters]
) -> serializers.ShownPageOut:
    """By its id, slug, alias or title. `text` is the part that was asked for."""
    wiki = wiki_of(request)
    if filters.peek:
        return selectors.peek(wiki, wiki.find(id))
    return selectors.view(wiki, wiki.find(id), **filters.model_dump(exclude={"peek"}))


@router.patch("pages/{id}", response=WrittenPageOut)
def edit_page(request: HttpRequest, id: str, body: schemas.PageChanges) -> WrittenPageOut:
    wiki = wiki_of(request, body)
    page = wiki.find(id)
    body.require_a_change()
    fields = body.model_dump(exclude={"session", "revision"}, exclude_none=True)
    own = {name: fields.pop(name) for name in fields.keys() & Page.REVISED}
    return _written(
        wiki, services.edit(wiki, page, edits.EntryChanges(**fields, details=own), body.revision)
    )


@router.delete("pages/{id}", response=RemovedOut)
@needs(Capability.DELETE)
def remove_page(request: HttpRequest, id: str, body: schemas.RevisionIn | None = None) -> Json:
    """`POST entries/{id}/restore` brings it back."""
    wiki = wiki_of(request, body)
    return {
        "removed": services.remove(wiki, wiki.find(id), body.revision if body else None).entry.uid
    }


@router.post("pages/{id}/rename", response=WrittenPageOut)
def rename_page(request: HttpRequest, id: str, body: schemas.RenameIn) -> WrittenPageOut:
    """Links follow, with their labels and headings."""
    wiki = wiki_of(request, body)
    return _written(wiki, services.rename(wiki, wiki.find(id), body.title, body.revision))


@router.post("pages/{id}/section", response=WrittenPageOut)
def patch_section(request: HttpRequest, id: str, body: schemas.SectionEdit) -> WrittenPageOut:
    """Replace, or add to, what stands under one heading."""

    def change(old: str) -> str:
        return patches.patch_section(old, body.section, body.text, append=body.append)

    return _rewritten(request, id, body, change)


@router.post("pages/{id}/replace", response=WrittenPageOut)
def replace_text(request: HttpRequest, id: str, body: schemas.Replacement) -> WrittenPageOut:
    def change(old: str) -> str:
        return patches.replace(old, body.find, body.replace, body.occurrence, every=body.all)

    return _rewritten(request, id, body, change)


@router.get("pages/{id}/table", response=serializers.TableOut)
def get_table(
    request: HttpRequest, id: str, caption: str | None = None, table_index: Number | None = None
) -> serializers.TableOut:
    """Of several tables, name one by the heading above it or by its number from 0."""
    entry = wiki_of(request).find(id).entry
    table = MarkdownTable(entry.text, caption, table_index)
    return table.serialized(entry)


@router.post("pages/{id}/table", response=WrittenPageOut)
def edit_table(request: HttpRequest, id: str, body: schemas.TableEdit) -> WrittenPageOut:
    """Change one cell, row or column."""
    method, needed, optional = TABLE_EDITS[body.action]
    if missing := [name for name in needed if getattr(body, name) is None]:
        message = f"The action {body.action} needs {' and '.join(missing)}."
        raise AisquareError("invalid_value", message, missing[0])
    values = [getattr(body, name) for name in (*needed, *optional)]
    return _rewritten(
        request,
        id,
        body,
        lambda old: method(MarkdownTable(old, body.caption, body.table_index), *values),
    )


def _rewritten(
    request: HttpRequest, ref: str, body: schemas.RevisionIn, change: Callable[[str], str]
) -> WrittenPageOut:
    wiki = wiki_of(request, body)
    return _written(wiki, services.rewrite(wiki, wiki.find(ref), change, body.revision))


def _written(wiki: Wiki, page: Page) -> WrittenPageOut:
    data = cast("WrittenPageOut", serializers.page(page))
    return data | {"warnings": wiki.warnings} if wiki.warnings else data
