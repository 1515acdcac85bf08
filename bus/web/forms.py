"""The forms of the web board. A form only parses its input; the bus's services check and write."""

import json
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn

from django import forms

from bus import backends, questions
from bus.boards import board
from bus.context import BusContext
from bus.models import NOTE_KINDS, OPEN, Task, TaskStatus
from bus.tasks import approvals, plans, selectors
from bus.values import TaskPlan
from memory.core import limits, threeway
from memory.core.errors import AisquareError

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
    return forms.CharField(label=label, required=required, widget=widget)


def _role() -> forms.CharField:
    widget = forms.TextInput({"list": "roles", "placeholder": "Any role"})
    return forms.CharField(required=False, max_length=limits.NAME_CHARS, widget=widget)


class ActionForm(forms.Form):
    heading: ClassVar[str]
    button: ClassVar[str]
    explanation = ""

    def __init__(self, ctx: BusContext, task: Task | None, **options: Any) -> None:
        super().__init__(label_suffix="", **options)
        self.ctx, self.task = ctx, task
        self.prepare()

    def prepare(self) -> None:
        """Fill in the choices and the initial values."""

    def perform(self) -> FormResult:
        raise NotImplementedError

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
        others = selectors.of(self.ctx.bus).filter(status__in=OPEN).only("uid", "title")
        tasks = dict.fromkeys([*chosen, *others.order_by("-pk")[:NEEDS_OFFERED]])
        field = self.fields["needs"]
        assert isinstance(field, OpenChoices)
        field.choices = choices = [(task.uid, task.title) for task in tasks if task != self.task]
        if not choices and "needs" not in self.data:
            del self.fields["needs"]

    def clean_priority(self) -> int:
        return self.cleaned_data["priority"] or 0

    def perform(self) -> FormResult:
        added = backends.of(self.ctx.bus).add_task(self.ctx, TaskPlan(**self.cleaned_data))
        if added.created:
            return FormResult(f"Added task {added.task.short_id}.")
        warning = f"Task {added.task.short_id} has this title, and was left as it is."
        return FormResult("Already there.", warning)


class EditTaskForm(AddTaskForm):
    heading, button = "Edit task", "Save"

    # The task as it was when the form was drawn.
    seen = forms.JSONField(required=False, widget=forms.HiddenInput)

    def prepare(self) -> None:
        assert self.task
        needs = list(self.task.needs.all())
        self.offer_needs(needs)
        plain = {name: getattr(self.task, name) for name in ("title", "detail", "role", "priority")}
        self.stored = plain | {"check": self.task.check_command, "needs": [n.uid for n in needs]}
        self.initial = self.stored | {"seen": self.stored}

    def perform(self) -> FormResult:
        assert self.task
        seen = self.cleaned_data.pop("seen")
        given = seen if isinstance(seen, dict) else {}
        base = {n: given[n] if type(given.get(n)) is type(v) else v for n, v in self.stored.items()}
        typed = {name: _with_newlines(value) for name, value in self.cleaned_data.items()}
        merged = threeway.fields(base, typed, self.stored, texts=["detail"])
        if not merged.is_clean:
            self._show_clash(merged)
        changes = {name: v for name, v in merged.ours.items() if v != self.stored[name]}
        backends.of(self.ctx.bus).edit_task(self.ctx, self.task, TaskPlan(**changes))
        return FormResult("Saved." if changes else "Nothing was changed.")

    def _show_clash(self, merged: threeway.Merged[dict[str, Any]]) -> NoReturn:
        self.data = merged.ours | {"seen": json.dumps(self.stored)}
        for name in merged.ours:
            if merged.ours[name] != merged.theirs[name]:
                self.add_error(name, f"Saving this replaces their version: {self.stored[name]}")
        message = "Not saved yet: someone changed the same part meanwhile. Save again to use yours."
        raise AisquareError("conflict", message)


def _with_newlines(value: Any) -> Any:
    """Replace the CRLF that a browser sends for each line break."""
    return value.replace("\r\n", "\n") if isinstance(value, str) else value


class ReassignForm(ActionForm):
    heading, button = "Reassign task", "Reassign"
    explanation = "If a session is working on it, that session is told, and it goes back to To do."

    role = _role()
    note = _prose("Note", "What whoever takes it should know")

    def perform(self) -> FormResult:
        assert self.task
        task = backends.of(self.ctx.bus).reassign(self.ctx, self.task, **self.cleaned_data)
        return FormResult(f"Reassigned to {task.role or 'any role'}.")


class ApproveForm(ActionForm):
    heading, button = "Approve task", "Approve"
    explanation = "It then wakes sessions, and they are told to run its check."

    seen = forms.CharField(widget=forms.HiddenInput)

    def prepare(self) -> None:
        assert self.task
        self.initial["seen"] = approvals.fingerprint(self.task)

    def perform(self) -> FormResult:
        assert self.task
        # A refusal shows the task as it is now, so that is what the next press approves.
        self.data = {"seen": self.initial["seen"]}
        approvals.approve_as_seen(self.ctx, self.task, self.cleaned_data["seen"])
        return FormResult(f"Approved task {self.task.short_id}.")


class TransitionForm(ActionForm):
    verb: ClassVar[str]

    def perform(self) -> FormResult:
        assert self.task
        task = backends.of(self.ctx.bus).move_task(
            self.ctx, self.task, self.verb, self.cleaned_data["note"]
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
