"""The admin pages that add, edit and move tasks."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from bus import backends, context
from bus.admin.filters import ByApproval, ByBus
from bus.boards import labels
from bus.code import selectors as code
from bus.models import CLOSED, Event, Task, TaskStatus
from bus.models.sessions import short_session
from bus.tasks import approvals, transitions, trust, updates
from bus.traces import edits
from bus.values import TaskPlan
from memory.access.roles import Capability
from memory.admin import bulk, cells, filters
from memory.admin.base import RecordAdmin, ServiceAdmin, ServiceForm, actor_of
from memory.admin.forms import ProjectField, line_box, text_box
from memory.core import intake
from memory.core.errors import AisquareError
from memory.projects import places
from memory.web.forms import ListField, ProseField

EVENTS_SHOWN = 20
# By the name of the transition: its label in the menu, and what is said after it.
MOVES = {
    "review": ("Send to review", "Sent to review"),
    "done": ("Mark done", "Done"),
    "release": ("Release the claim", "Released"),
    "reopen": ("Reopen…", "Reopened"),
    "block": ("Block…", "Blocked"),
    "drop": ("Drop", "Dropped"),
}


class TaskForm(ServiceForm):
    title = forms.CharField(widget=line_box())
    detail = ProseField(required=False, widget=text_box(8))
    check_command = ProseField(
        label="Check",
        required=False,
        widget=text_box(2),
        help_text="A command that a session must be seen to pass before the task is done.",
    )
    role = forms.CharField(required=False, help_text="Who should take it, such as coder.")
    priority = forms.IntegerField(initial=0, help_text="Higher goes first.")
    needs = ListField(" ", widget=line_box(), help_text="Ids of tasks that must be done first.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["needs"] = [need.short_id for need in self.initial.get("needs", ())]

    def plan(self, names: Iterable[str]) -> TaskPlan:
        values = {name.removesuffix("_command"): self.cleaned_data[name] for name in names}
        return TaskPlan(**values)


class NewTaskForm(TaskForm):
    project = ProjectField()


class ReasonForm(forms.Form):
    reason = ProseField(widget=text_box(4), help_text="The team is told this.")

    def clean_reason(self) -> str:
        try:
            return intake.prose(self.cleaned_data["reason"], "reason", required=True)
        except AisquareError as problem:
            raise forms.ValidationError(problem.message) from None


def _can_move(task: Task, name: str) -> bool:
    if task.status in CLOSED:
        return name == "reopen"
    if name == "release":
        return bool(task.claimed_by)
    return task.status != transitions.VERBS[name].target


def _move_action(name: str) -> Any:
    label, past = MOVES[name]

    @admin.action(description=label, permissions=["act"])
    def action(
        model_admin: RecordAdmin, request: HttpRequest, queryset: QuerySet
    ) -> HttpResponse | None:
        asks = transitions.VERBS[name].needs_reason
        tasks = bulk.selection(queryset, bulk.MAX_CONFIRMED if asks else bulk.MAX_ROWS)
        form = ReasonForm(bulk.answer(request))
        if asks and not form.is_valid():
            return bulk.ask(model_admin, request, tasks, name.capitalize(), form)
        note = form.cleaned_data["reason"] if asks else ""

        def move(task: Task) -> bool:
            if possible := _can_move(updates.fresh(task), name):
                ctx = context.at_bus(actor_of(request), task.bus)
                backends.of(ctx.bus).move_task(ctx, task, name, note)
            return possible

        bulk.each(request, tasks, past, move)
        return None

    action.__name__ = name
    return action


@admin.action(description="Claim for myself", permissions=["act"])
def claim(model_admin: RecordAdmin, request: HttpRequest, queryset: QuerySet) -> None:
    def take(task: Task) -> bool:
        backends.of(task.bus).claim(context.at_bus(actor_of(request), task.bus), task)
        return True

    bulk.each(request, bulk.selection(queryset), "Claimed", take)


@admin.action(description="Approve…", permissions=["act"])
def approve(
    model_admin: RecordAdmin, request: HttpRequest, queryset: QuerySet
) -> HttpResponse | None:
    tasks = bulk.selection(queryset, bulk.MAX_CONFIRMED)
    if not bulk.answer(request):
        return bulk.ask(model_admin, request, tasks, "Approve", template="admin/bus/approve.html")

    def approve_one(task: Task) -> bool:
        if awaited := bool(approvals.awaited_source(task)):
            trust.approve(context.at_bus(actor_of(request), task.bus), task)
        return awaited

    bulk.each(request, tasks, "Approved", approve_one)
    return None


@admin.register(Task)
class TaskAdmin(ServiceAdmin):
    view_needs = Capability.READ
    act_needs = Capability.TASKS
    prefetched = ("bus__project", "needs")
    list_display = [
        cells.short_id,
        "words",
        "state",
        "role",
        "priority",
        "holder",
        "project",
        cells.age("updated_at", "updated"),
    ]
    list_filter = [ByBus, "status", ByApproval, filters.common("role"), "updated_at"]
    search_fields = ["title", "detail", "uid", "key", "claimed_by"]
    actions = [approve, claim, *map(_move_action, MOVES)]
    about = [
        "uid",
        "bus",
        "state",
        "holder",
        "blocked_reason",
        "check_result",
        "where",
        "files",
        "depends_on",
        "lately",
    ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.about if obj else []

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        typed = list(TaskForm.base_fields)
        if obj is None:
            return [(None, {"fields": ["project", *typed]})]
        return [(None, {"fields": typed}), ("About", {"fields": self.about})]

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        return super().get_form(
            request, obj, *args, form=TaskForm if obj else NewTaskForm, **kwargs
        )

    def submit(self, request: HttpRequest, form: TaskForm, row: Task | None) -> Task:
        actor = actor_of(request)
        if row:
            ctx = context.at_bus(actor, row.bus)
            return backends.of(ctx.bus).edit_task(ctx, row, form.plan(form.changed_data))
        ctx = context.at(actor, places.place_of(form.cleaned_data["project"]))
        result = backends.of(ctx.bus).add_task(ctx, form.plan(TaskForm.base_fields))
        if not result.created:
            said = f"Not added: task {result.task.short_id} with that title is there already."
            raise AisquareError("conflict", said, result.task.uid)
        return result.task

    def buttons(self, row: Task) -> Iterable[str]:
        if row.status in CLOSED:
            return ["reopen"]
        moves = [name for name in MOVES if _can_move(row, name)]
        moves = moves if row.live_holder() else ["claim", *moves]
        return ["approve", *moves] if approvals.awaited_source(row) else moves

    @admin.display(description="title", ordering="title")
    def words(self, task: Task) -> str:
        return cells.excerpt(task.title)

    @admin.display(description="status", ordering="status")
    def state(self, task: Task) -> str:
        awaited = ["unapproved"] if approvals.awaited_source(task) else []
        return cells.badges([TaskStatus(task.status).value, *awaited])

    def holder(self, task: Task) -> str:
        lapsed = " (lease ran out)" if task.claimed_by and not task.live_holder() else ""
        return short_session(task.claimed_by) + lapsed

    @admin.display(ordering="bus_id")
    def project(self, task: Task) -> str:
        return task.bus.project.name

    def check_result(self, task: Task) -> str:
        return str(labels.of_checks([task]).get(task.pk, "-"))

    @admin.display(description="code")
    def where(self, task: Task) -> str:
        return code.location(task) or "-"

    def files(self, task: Task) -> str:
        return cells.lines(edits.files_of(task))

    def depends_on(self, task: Task) -> str:
        return cells.lines(
            format_html("{} {}", self.state(need), cells.link(need)) for need in task.needs.all()
        )

    def lately(self, task: Task) -> str:
        said = [
            format_html(
                "{} {} {}",
                cells.moment(event.created_at),
                cells.link(event, f"{event.speaker} {event.verb}"),
                cells.excerpt(event.note, 500),
            )
            for event in task.events.order_by("-pk")[:EVENTS_SHOWN]
        ]
        return cells.lines([*said, cells.list_link(Event, "All its events", task=task.pk)])
