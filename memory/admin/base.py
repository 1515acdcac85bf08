"""The base classes of our admin pages.

They write only through services, and keep stored text out of Django's log of admin actions.
"""

from collections.abc import Iterable
from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.admin import helpers
from django.contrib.admin.models import ADDITION, CHANGE, LogEntry
from django.contrib.admin.options import get_content_type_for_model
from django.contrib.admin.templatetags.admin_urls import add_preserved_filters
from django.contrib.admin.utils import quote, unquote
from django.core.exceptions import BadRequest, ValidationError
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.text import capfirst

from memory.access import viewers
from memory.access.actors import Actor
from memory.admin import cells
from memory.core.errors import AisquareError
from memory.models import User
from memory.projects import masking, scope
from memory.store import failures
from memory.store.failures import REFUSALS
from memory.store.transactions import writing
from memory.web import surroundings, versions
from memory.web.forms import VersionedForm
from memory.web.middleware import is_by_script

SEARCH_CHARS = 300


def actor_of(request: HttpRequest) -> Actor:
    assert isinstance(request.user, User)
    return request.user.actor("admin")


def audit(request: HttpRequest, row: Model, message: Any, flag: int = CHANGE) -> LogEntry:
    """Log an admin action with the row's id.

    Django would copy the row's text into its log, where a purge does not reach.
    """
    return LogEntry.objects.create(
        user_id=actor_of(request).user_id,
        content_type=get_content_type_for_model(row),
        object_id=str(row.pk),
        object_repr=cells.name_of(row)[:200],
        action_flag=flag,
        change_message=message,
    )


class ReadOnly:
    """A ModelAdmin mixin that denies adding, changing and deleting."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class RecordAdmin(ReadOnly, admin.ModelAdmin):
    """A table to read. A subclass may add actions, each of which calls a service."""

    # The capabilities that it takes on a team server to view this table, and to act on it. With
    # none, only the host may: most tables hold the folders, jobs and sessions of their machine.
    view_needs: str | None = None
    act_needs: str | None = None
    ordering = ["-pk"]
    list_per_page = 50
    # Each of these would read the whole table again on every page.
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    # Fetching a page's relations afterwards is cheaper than joining before the sort.
    list_select_related = ()
    prefetched: tuple[str, ...] = ()
    # Columns that tell of the server's machine, which its other users neither see nor search.
    for_host: tuple[str, ...] = ()
    change_form_template = "admin/memory/row.html"

    class Media:
        css = {"all": ["memory/admin.css"]}

    def has_act_permission(self, request: HttpRequest) -> bool:
        """Return whether the user may run actions, which declare `permissions=["act"]`."""
        return admin.ModelAdmin.has_change_permission(self, request)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Refuse lookups on hidden columns, which `?column__startswith=` could spell out."""
        is_hidden = lookup.split("__")[0] in (*(self.exclude or ()), *self._hidden())
        return not is_hidden and super().lookup_allowed(lookup, value, request)  # type: ignore[arg-type]

    def get_list_display(self, request: HttpRequest) -> Any:
        return self._shown(super().get_list_display(request))

    def get_search_fields(self, request: HttpRequest) -> Any:
        return self._shown(super().get_search_fields(request))

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        sets = super().get_fieldsets(request, obj)
        return [(name, {**parts, "fields": self._shown(parts["fields"])}) for name, parts in sets]

    def _hidden(self) -> tuple[str, ...]:
        return self.for_host if viewers.is_guest() else ()

    def _shown(self, names: Iterable[Any]) -> list[Any]:
        return [name for name in names if name not in self._hidden()]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).prefetch_related(*self.prefetched)

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        try:
            return super().get_object(request, object_id, from_field)
        except OverflowError:
            # Django checks the range of an id, unless it is also a relation.
            return None

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet, search_term: str
    ) -> tuple[QuerySet, bool]:
        if len(search_term) > SEARCH_CHARS:
            messages.warning(request, f"Only the first {SEARCH_CHARS} characters were looked for.")
        return super().get_search_results(request, queryset, search_term[:SEARCH_CHARS])

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        title = capfirst(self.opts.verbose_name_plural)
        return super().changelist_view(request, {"title": title, **(extra_context or {})})

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """Keep Django from offering "Show all" beside a list that is not narrowed."""
        listed = super().get_changelist_instance(request)
        if not (listed.query or listed.get_filters_params()):
            listed.full_result_count = listed.result_count
        return listed

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            for pk in request.POST.getlist(helpers.ACTION_CHECKBOX_NAME):
                self.opts.pk.run_validators(self.opts.pk.to_python(pk))
        except ValidationError:
            raise BadRequest("The selection holds something that is not an id.") from None
        try:
            return super().response_action(request, *args, **kwargs)
        except REFUSALS as problem:
            return self.refuse(request, problem)

    def refuse(self, request: HttpRequest, problem: Exception) -> HttpResponse | None:
        """Show a refusal as a message.

        A failure of the store gets a page of its own, since messages are kept in the store. So
        does a form with typed text, which stays on the screen and shows that page's words.
        """
        if isinstance(problem, AisquareError) and not is_by_script(request):
            messages.error(request, problem.message)
            return None
        said = masking.without_folders(failures.explain(problem).message)
        response = self.page(request, "admin/memory/stopped.html", "Stopped", said=said)
        response.status_code = 400 if isinstance(problem, AisquareError) else 503
        return response

    def get_urls(self) -> list[URLPattern]:
        name = f"{self.opts.app_label}_{self.opts.model_name}_act"
        view = self.admin_site.admin_view(self.act_view)
        return [path("<path:object_id>/act/", view, name=name), *super().get_urls()]

    def buttons(self, row: Any) -> Iterable[str]:
        """Return the names of the actions to offer on this row's own page."""
        return ()

    def act_view(self, request: HttpRequest, object_id: str) -> HttpResponseBase:
        """Run one of the list's actions on one row."""
        row = self.row_or_404(request, object_id)
        action = self.get_actions(request).get(request.POST.get("action", ""))
        try:
            response = action and action[0](self, request, self.model.objects.filter(pk=row.pk))
        except REFUSALS as problem:
            response = self.refuse(request, problem)
        return response or self.redirect_to(request, cells.url_of(row))

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if row := context["original"]:
            offered = self.get_actions(request)
            names = [name for name in self.buttons(row) if name in offered]
            context["buttons"] = [(name, offered[name][2]) for name in names]
            context["act_url"] = self.url("act", quote(row.pk))
        return super().render_change_form(request, context, *args, **kwargs)

    def row_or_404(self, request: HttpRequest, object_id: str) -> Any:
        row = self.get_object(request, unquote(object_id))
        if row is None or not self.has_view_permission(request, row):
            raise Http404(f"There is no such {self.opts.verbose_name}.")
        return row

    def url(self, view: str, *args: object) -> str:
        return reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_{view}", args=args)

    def redirect_to(self, request: HttpRequest, url: str) -> HttpResponse:
        context: dict[str, Any] = {
            "preserved_filters": self.get_preserved_filters(request),
            "opts": self.opts,
        }
        return HttpResponseRedirect(add_preserved_filters(context, url))

    def page(self, request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
        """Render a template as a page of the admin."""
        request.current_app = self.admin_site.name
        context |= {"title": title, "opts": self.opts, "media": self.media}
        return TemplateResponse(request, template, self.admin_site.each_context(request) | context)


class ServiceForm(VersionedForm, forms.ModelForm):
    """Collects what was typed. The service judges it, so the instance is left as it was read."""

    refusal = ""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.records = [] if self.instance._state.adding else [self.instance]

    def _post_clean(self) -> None:
        if self.refusal:
            self.add_error(None, self.refusal)


class ServiceAdmin(RecordAdmin):
    """A table with a form, which `submit` hands to a service."""

    def submit(self, request: HttpRequest, form: Any, row: Any) -> Model:
        """Add a row if `row` is None, or else change it. Return the row as it was stored."""
        raise NotImplementedError

    def has_add_permission(self, request: HttpRequest) -> bool:
        return admin.ModelAdmin.has_add_permission(self, request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_act_permission(request)

    def changeform_view(
        self,
        request: HttpRequest,
        object_id: str | None = None,
        form_url: str = "",
        extra_context: Any = None,
    ) -> HttpResponse:
        if request.method != "POST":
            return super().changeform_view(request, object_id, form_url, extra_context)
        row = self.row_or_404(request, object_id) if object_id else None
        try:
            with writing():
                if row:
                    # Lock it before the form reads it, and compares it with the posted version.
                    versions.reread(row)
                return super().changeform_view(request, object_id, form_url, extra_context)
        except REFUSALS as problem:
            # All is rolled back. Show the form again, outside a transaction: the store may be busy.
            vars(request)["refusal"] = failures.explain(problem).message
            return self._changeform_view(request, object_id, form_url, extra_context)  # type: ignore[attr-defined,no-any-return]

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, *args, **kwargs)
        form.refusal = vars(request).get("refusal", "")
        return form

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        if current := surroundings.project_id(request):
            return {"project": current}
        try:
            return {"project": scope.place_for(actor_of(request)).project.pk}
        except AisquareError:
            return {}

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Model:
        if change and not form.has_changed():
            vars(request)["is_unchanged"] = True
            return cast("Model", form.instance)
        row = self.submit(request, form, form.instance if change else None)
        typed = [value for value in form.cleaned_data.values() if isinstance(value, str | list)]
        warn_of_redaction(request, str(typed), row)
        return row

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        """Do nothing: the service has saved the row."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """Do nothing: the service has saved the related rows too."""

    def log_addition(self, request: HttpRequest, obj: Model, message: Any) -> LogEntry:
        return audit(request, obj, "Added.", ADDITION)

    def construct_change_message(self, request: HttpRequest, form: Any, *args: Any) -> Any:
        shown = [name for name in form.changed_data if not form[name].is_hidden]
        return f"Changed {', '.join(shown) or 'nothing'}."

    def log_change(self, request: HttpRequest, obj: Model, message: Any) -> LogEntry:
        return audit(request, obj, message)

    def response_add(self, request: HttpRequest, obj: Model, *args: Any) -> HttpResponse:
        return self.response_change(request, obj)

    def response_change(self, request: HttpRequest, obj: Model) -> HttpResponse:
        """Confirm a save by the row's id.

        Django's message quotes the row's text, which would then be kept in the session.
        """
        saved = cells.link(obj, cells.name_of(obj))
        said = (
            "Nothing was changed in {} {}." if "is_unchanged" in vars(request) else "Saved {} {}."
        )
        messages.success(request, format_html(said, self.opts.verbose_name, saved))
        if "_continue" in request.POST:
            return self.redirect_to(request, cells.url_of(obj))
        return self.redirect_to(
            request, self.url("add" if "_addanother" in request.POST else "changelist")
        )


def warn_of_redaction(request: HttpRequest, typed: str, row: Model) -> None:
    """Tell the person if a secret was removed from what they typed."""
    stored = str([getattr(row, field.attname) for field in row._meta.fields])
    if "[redacted:" in stored and "[redacted:" not in typed:
        messages.warning(request, "A secret was removed from the text before it was stored.")
