"""The forms of the web board. A form only parses its input; the bus's services check and write."""

from dataclasses import dataclass
from typing import Any, ClassVar

from django import forms

from bus import backends, questions
from bus.boards import board
from bus.context import BusContext
from bus.models import NOTE_KINDS, OPEN, Task, TaskStatus
from bus.tasks import approvals, plans, selectors, trust
from bus.values import TaskPlan
from memory.core import limits
from memory.core.errors import AisquareError
from memory.web.forms import ProseField, VersionedForm

USUAL_ROLES = ("planner", "coder", "runner")
NEEDS_OFFERED = 200


@dataclass(frozen=True)
class FormResult:
    message: str
    warning: str = ""


class OpenChoice(forms.ChoiceField):
    """A choice field that accepts any value.

    The choices change while a form is open, so the service checks.
    """

    def valid_value(self, value: str) -> bool:
        return True


class OpenChoices(OpenChoice, forms.MultipleChoiceField):
    pass


def _prose(label: str, hint: str = "", *, required: bool = False, rows: int = 4) -> forms.CharField:
    widget = forms.Textarea({"rows": rows, "placeholder": hint, "dir": "auto"})
    return ProseField(label=label, required=required, widget=widget)


def _role() -> forms.CharField:
    widget = forms.TextInput({"list": "roles", "placeholder": "Any role"})
    return forms.CharField(required=False, max_length=limits.NAME_CHARS, widget=widget)


class ActionForm(VersionedForm, forms.Form):
    heading: ClassVar[str]
    button: ClassVar[str]
    explanation = ""
    # Whether it changes its task, so that the person must have seen the task as it is.
    changes_task = True

    def __init__(self, ctx: BusContext, task: Task | None, **options: Any) -> None:
        super().__init__(label_suffix="", **options)
        self.ctx, self.task = ctx, task
        self.records = [task] if task and self.changes_task else []
        self.prepare()

    def prepare(self) -> None:
        """Fill in the choices and the initial values."""

    def perform(self) -> FormResult:
        raise NotImplementedError

    def open_task(self) -> Task:
        """Return the task. Refuse one that was closed while the form was open."""
        assert self.task
        if self.task.closed_at:
            message = f"Task {self.task.short_id} is {self.task.status} already. Reopen it first."
            raise AisquareError("conflict", message, self.task.uid)
        return self.task

    def roles(self) -> list[str]:
        live = board.live_sessions(self.ctx.bus).exclude(role="").values_list("role", flat=True)
        return list(dict.fromkeys([*live, *USUAL_ROLES]))


class AddTaskForm(ActionForm):
    heading, button = "New task", "Add task"

    title = forms.CharField(max_length=limits.TITLE_CHARS, widget=forms.TextInput({"dir": "auto"}))
    detail = _prose("Detail", "What to do, and how to tell that it is done")
    check = _prose("Check", "A command that must pass before it is done", rows=1)
    role = _role()
    priority = forms.IntegerField(
        required=False,
        min_value=plans.PRIORITIES[0],
        max_value=plans.PRIORITIES[-1],
        widget=forms.NumberInput({"placeholder": "0; higher goes first"}),
    )
    needs = OpenChoices(
        label="Needs done first", required=False, widget=forms.CheckboxSelectMultiple
    )

    def prepare(self) -> None:
        self.offer_needs([])

    def offer_needs(self, chosen: list[Task]) -> None:
        known = selectors.of(self.ctx.bus).only("uid", "title").order_by("-pk")
        # A ticked task stays on offer after a refusal, even if it was closed meanwhile.
        ticked = known.filter(uid__in=(self["needs"].data or [])[:NEEDS_OFFERED])
        tasks = dict.fromkeys([*chosen, *ticked, *known.filter(status__in=OPEN)[:NEEDS_OFFERED]])
        field = self.fields["needs"]
        assert isinstance(field, OpenChoices)
        field.choices = choices = [(task.uid, task.title) for task in tasks if task != self.task]
        if not choices and "needs" not in self.data:
            del self.fields["needs"]

    def clean_priority(self) -> int:
        return self.cleaned_data["priority"] or 0

    def perform(self) -> FormResult:
        added = backends.of(self.ctx.bus).add_task(self.ctx, TaskPlan(**self.cleaned_data))
        if not added.created:
            task = added.task
            message = f"Not added: task {task.short_id} ({task.status}) has this title. Change it."
            raise AisquareError("conflict", message, task.uid)
        return FormResult(f"Added task {added.task.short_id}.")


class EditTaskForm(AddTaskForm):
    heading, button = "Edit task", "Save"

    def prepare(self) -> None:
        assert self.task
        needs = list(self.task.needs.all())
        self.offer_needs(needs)
        plain = {name: getattr(self.task, name) for name in ("title", "detail", "role", "priority")}
        self.initial = plain | {"check": self.task.check_command, "needs": [n.uid for n in needs]}

    def perform(self) -> FormResult:
        assert self.task
        changes = {name: self.cleaned_data[name] for name in self.changed_data}
        if not changes:
            return FormResult("Nothing was changed.")
        backends.of(self.ctx.bus).edit_task(self.ctx, self.task, TaskPlan(**changes))
        return FormResult("Saved.")


class ReassignForm(ActionForm):
    heading, button = "Reassign task", "Reassign"
    explanation = "If a session is working on it, that session is told, and it goes back to To do."

    role = _role()
    note = _prose("Note", "What whoever takes it should know")

    def prepare(self) -> None:
        assert self.task
        self.initial["role"] = self.task.role

    def perform(self) -> FormResult:
        task = backends.of(self.ctx.bus).reassign(self.ctx, self.open_task(), **self.cleaned_data)
        return FormResult(f"Reassigned to {task.role or 'any role'}.")


class ApproveForm(ActionForm):
    heading, button = "Approve task", "Approve"
    explanation = "It then wakes sessions, and they are told to run its check."

    def perform(self) -> FormResult:
        assert self.task
        if not approvals.awaited_source(self.task):
            return FormResult(f"Task {self.task.short_id} no longer awaits approval.")
        trust.approve(self.ctx, self.task)
        return FormResult(f"Approved task {self.task.short_id}.")


class TransitionForm(ActionForm):
    verb: ClassVar[str]

    def perform(self) -> FormResult:
        assert self.task
        task = self.task if self.verb == "reopen" else self.open_task()
        task = backends.of(self.ctx.bus).move_task(
            self.ctx, task, self.verb, self.cleaned_data["note"]
        )
        said = "back in To do" if task.status == TaskStatus.TODO else task.status
        return FormResult(f"Task {task.short_id} is {said}.")


class ReopenForm(TransitionForm):
    verb, heading, button = "reopen", "Reopen task", "Reopen"
    explanation = "It goes back to To do, and whoever takes it reads your reason."
    note = _prose("Reason", "What is still wrong or missing", required=True)


class FinishForm(TransitionForm):
    verb, heading, button = "done", "Mark task as done", "Mark done"
    note = _prose("Note")

    def prepare(self) -> None:
        if self.task and self.task.trusted_check:
            self.explanation = "This skips its check, and the feed will say that it was forced."


class BlockForm(TransitionForm):
    verb, heading, button = "block", "Block task", "Block"
    explanation = "It is offered to nobody until it is reopened."
    note = _prose("Reason", "What it waits for", required=True)


class DropForm(TransitionForm):
    verb, heading, button = "drop", "Drop task", "Drop"
    explanation = "Tasks that need it are blocked. Reopening it undoes that."
    note = _prose("Note")


class SendNoteForm(ActionForm):
    heading, button = "Send a note", "Send"
    changes_task = False

    text = _prose("Note", "A session that it is sent to hears it at once", required=True)
    to = OpenChoice(required=False)
    kind = forms.ChoiceField(choices=[(kind, kind.capitalize()) for kind in NOTE_KINDS])

    def prepare(self) -> None:
        sessions = {
            session.pk: " · ".join(filter(None, [session.role, session.short_id, session.branch]))
            for session in board.live_sessions(self.ctx.bus)[: board.SESSIONS_SHOWN]
        }
        # A reply must not go to everyone because its recipient has left.
        if (to := self["to"].value()) and to not in self.roles():
            question = questions.named(self.ctx.bus, to)
            sessions.setdefault(to, f"Reply to {question.speaker}" if question else to)
        field = self.fields["to"]
        assert isinstance(field, OpenChoice)
        field.choices = [
            ("", "Whoever holds the task" if self.task and self.task.claimed_by else "Everyone"),
            ("Role", [(role, role) for role in self.roles()]),
            ("Session", list(sessions.items())),
        ]

    def perform(self) -> FormResult:
        sent = backends.of(self.ctx.bus).send_note(self.ctx, task=self.task, **self.cleaned_data)
        return FormResult(f"{sent.verb}.", sent.warning)


class TurnOnForm(ActionForm):
    heading, button = "Turn the team bus on", "Turn on"
    explanation = "Sessions in this project appear here, and are told of tasks and notes."

    def perform(self) -> FormResult:
        backends.of(self.ctx.bus).turn(self.ctx, on=True)
        return FormResult("The team bus is on.")


ON_THE_BUS: dict[str, type[ActionForm]] = {
    "add": AddTaskForm,
    "note": SendNoteForm,
    "on": TurnOnForm,
}
ON_A_TASK: dict[str, type[ActionForm]] = {
    "edit": EditTaskForm,
    "approve": ApproveForm,
    "reassign": ReassignForm,
    "note": SendNoteForm,
    "reopen": ReopenForm,
    "done": FinishForm,
    "block": BlockForm,
    "drop": DropForm,
}
