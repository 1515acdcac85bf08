"""The `task` command."""

from argparse import Namespace

from django.db.models import prefetch_related_objects

from bus import backends, serializers
from bus.cli import lines
from bus.cli.lines import TASKS
from bus.code import selectors as code
from bus.code import steps
from bus.context import BusContext
from bus.models import Task, TaskStatus
from bus.tasks import guidance, polling, selectors, trust
from bus.traces import edits
from bus.values import TaskPlan
from memory.cli.arguments import AS, Arg, UsageError, action, flag, repeated, seconds, text_or_stdin
from memory.cli.base import AisquareCommand

FORCE = flag("--force", help="Override the check on its status or holder; the log says so.")
NOTE = Arg("--note", default="", help="What the next person should know.")
REASON = Arg("--reason", dest="note", required=True, metavar="REASON", help="Why.")
STATUS = {"type": str.lower, "choices": TaskStatus.values, "metavar": "STATUS"}
PLAN = (
    Arg("--detail", help="What to do and how to tell that it is done; - reads standard input."),
    Arg("--role", help="The role that should take it."),
    Arg("--priority", type=int, metavar="N", help="Higher goes first (default 0)."),
    repeated("--needs", "ID", "A task that must be done first."),
    Arg("--check", metavar="COMMAND", help="Must be seen to pass before the task can be done."),
)


class Command(AisquareCommand):
    help = "Add, claim and finish the team's tasks."

    @action(
        "Add a task. The same title again gives the same task.",
        'task add "Wire auth" --role coder --detail "JWT, 15 minutes"',
        Arg("title", metavar="TITLE", help="What is to be done, in a line."),
        *PLAN,
        Arg(
            "--key",
            default="",
            help="A name that gives this same task for ever, and serves as its id.",
        ),
        flag("--again", help="Add it even if a task has this title."),
        AS,
    )
    def add(self, args: Namespace) -> None:
        plan, ctx = _plan(args), lines.context_to_write(args.acting_as)
        added = backends.of(ctx.bus).add_task(ctx, plan, key=args.key, again=args.again)
        verb = "Added" if added.created else "Already there"
        data = {"created": added.created, **serializers.task(added.task)}
        self.out.confirm(data, f"{verb}: {lines.task_line(added.task)}")
        if not added.created:
            self.out.hint("It was left as it is. Use `task edit` to change it, or --again.")

    @action(
        "List the tasks, oldest first.",
        "task list --status todo",
        Arg("--status", **STATUS, help=f"One of {', '.join(TaskStatus.values)}."),
        Arg("--role", help="Only tasks for this role."),
        AS,
    )
    def list_(self, args: Namespace) -> None:
        bus = lines.context_to_read(self.out, args.acting_as).bus
        tasks = list(selectors.listing(bus, args.status, args.role).prefetch_related(None))
        # A line names needs only in todo, and fetching all would take most of the time.
        todo = [task for task in tasks if task.status == TaskStatus.TODO]
        prefetch_related_objects(tasks if self.out.json else todo, "needs")
        self.out.show(tasks, map(lines.task_line, tasks))
        if not tasks:
            self.out.hint('No such tasks. Add one with `aisquare task add "…"`.')

    @action("Show a task whole, with its history.", "task show 56nq55by", TASKS.to_read(), AS)
    def show(self, args: Namespace) -> None:
        ctx = lines.context_to_read(self.out, args.acting_as)
        task = selectors.get(ctx.bus, args.ref)
        history = selectors.history(task)
        self.out.show(
            serializers.task_with_history(task, history),
            lines.task_details(task, history, for_person=ctx.actor.is_person),
        )

    @action(
        "Give the next task that is ready: highest priority, then oldest.",
        "task next --role coder --claim",
        Arg("--role", default="", help="Only tasks for this role, or for none."),
        Arg("--status", **STATUS, default="todo", help="Draw from todo (the default) or review."),
        flag("--claim", help="Claim it in the same step."),
        Arg("--wait", type=seconds(86_400), metavar="SECS", help="Wait this long for one."),
        AS,
    )
    def next_(self, args: Namespace) -> None:
        if args.claim and not args.wait:
            ctx = lines.context_to_write(args.acting_as)
        else:
            ctx = lines.context_to_read(self.out, args.acting_as)
        if args.claim:
            task = backends.of(ctx.bus).claim_next(
                ctx, args.role, args.status, trusted_only=bool(args.wait)
            )
        else:
            task = selectors.next_ready(ctx, args.role, args.status, trusted_only=bool(args.wait))
        if task is None and args.wait:
            self.out.caller.require_own_process()
            self.out.hint(f"No task is ready; waiting up to {args.wait:g} s.")
            task = polling.wait_for_task(ctx, args.role, args.status, args.wait, claim=args.claim)
        if task:
            self._hand_over(ctx, task)
        else:
            self.out.show(None, "No task is ready.")

    @action(
        "Claim a task, or the review of one.", "task claim 56nq55by", TASKS.to_read(), FORCE, AS
    )
    def claim(self, args: Namespace) -> None:
        ctx = lines.context_to_write(args.acting_as)
        self._hand_over(
            ctx, backends.of(ctx.bus).claim(ctx, selectors.get(ctx.bus, args.ref), force=args.force)
        )

    @action(
        "Send your task to review. In a worktree of your own, commit the work first.",
        'task review 56nq55by --note "Run pytest tests/auth"',
        *(TASKS, NOTE, FORCE, AS),
    )
    def review(self, args: Namespace) -> None:
        self._apply("review", args)

    @action("Finish a task.", 'task done 56nq55by --note "All pass"', TASKS, NOTE, FORCE, AS)
    def done(self, args: Namespace) -> None:
        self._apply("done", args)

    @action(
        "Send a task back to todo, with feedback for whoever takes it.",
        'task reopen 56nq55by --reason "Login returns 500"',
        *(TASKS, REASON, FORCE, AS),
    )
    def reopen(self, args: Namespace) -> None:
        self._apply("reopen", args)

    @action(
        "Mark a task as stuck.",
        'task block 56nq55by --reason "No API key yet"',
        *(TASKS, REASON, FORCE, AS),
    )
    def block(self, args: Namespace) -> None:
        self._apply("block", args)

    @action(
        "Give a task up. Those that need it are blocked.",
        "task drop 56nq55by 7yr4a37v",
        TASKS,
        NOTE,
        FORCE,
        AS,
    )
    def drop(self, args: Namespace) -> None:
        self._apply("drop", args)

    @action("Give your claim back.", "task release 56nq55by", TASKS, NOTE, FORCE, AS)
    def release(self, args: Namespace) -> None:
        self._apply("release", args)

    @action(
        "Change a task's title, detail, role, priority, needs or check.\n\n"
        '--needs replaces the list; --needs "" and --role "" clear theirs.',
        "task edit 56nq55by --priority 5 --needs 7yr4a37v",
        TASKS,
        Arg("--title", help="The new title."),
        *PLAN,
        AS,
    )
    def edit(self, args: Namespace) -> None:
        if (plan := _plan(args)) == TaskPlan():
            raise UsageError("Say what to change. See `aisquare task edit --help`.")
        ctx = lines.context_to_write(args.acting_as)
        task = backends.of(ctx.bus).edit_task(ctx, selectors.get(ctx.bus, args.ref), plan)
        self.out.confirm(task, f"Saved: {lines.task_line(task)}")

    @action(
        "Trust another's task, so that it wakes sessions and carries its check.",
        "task approve 56nq55by",
        TASKS,
    )
    def approve(self, args: Namespace) -> None:
        ctx = lines.context_for()
        task = trust.approve(ctx, selectors.get(ctx.bus, args.ref))
        self.out.confirm(task, f"Approved: {lines.task_line(task)}")

    def _apply(self, verb: str, args: Namespace) -> None:
        ctx = lines.context_to_write(args.acting_as)
        task = selectors.get(ctx.bus, args.ref)
        task = backends.of(ctx.bus).move_task(ctx, task, verb, args.note, force=args.force)
        said = [lines.task_line(task)]
        if verb in ("review", "done") and (where := code.location(task)):
            said.append(f"Code: {where}")
        if verb == "review":
            said += map(str, steps.after_review(ctx, task))
        self.out.confirm(task, "\n".join(said))

    def _hand_over(self, ctx: BusContext, task: Task) -> None:
        feedback, files = selectors.feedback(task), edits.files_of(task)
        first = steps.after_claim(ctx, task)
        advice = guidance.advice_for(ctx, task)
        skills = guidance.skills_for(ctx, task)
        handed: dict[str, object] = {"feedback": feedback, "files": files, "advice": advice}
        handed["skills"] = [card.brief() for card in skills]
        handed["steps"] = [step.as_json() for step in first]
        data = {**serializers.task(task), **handed} if self.out.json else None
        told = [
            *lines.handover(task, feedback, files),
            *map(str, first),
            *advice.lines(),
            *guidance.skill_lines(skills),
        ]
        self.out.show(data, told)


def _plan(args: Namespace) -> TaskPlan:
    detail = args.detail and text_or_stdin(args.detail)
    return TaskPlan(args.title, detail, args.role, args.priority, args.needs, args.check)
