"""After the work: let the homes agree, then hold the stores against the ledger."""

import statistics
from collections import Counter, defaultdict
from contextlib import suppress

from tests.benchmarks.soaking.team import LASTING
from tests.world import wait_until

# Each kind of write, and where it must be found: in its own home, the server's, or all.
STORED = {
    "prompt": ("own", "SELECT text FROM memory_prompt"),
    "entry": ("all", "SELECT text FROM memory_entry WHERE text LIKE 'We measured%'"),
    "note": ("server", "SELECT note FROM bus_event WHERE kind = 'note'"),
    "task": ("server", "SELECT title FROM bus_task"),
    "done": ("server", "SELECT title FROM bus_task WHERE status = 'done'"),
}
GROWTH, SLACK_MB, SLACK_FILES, SLACK_PROCESSES = 1.1, 5, 10, 3
SETTLING_S = 90
FAULTS_SHOWN = 20


def settle(team, sessions, ledger, stream):
    """No command is run for it: what is left must travel by itself, as it does for users.

    A home in which no agent works fetches nothing, so each goes on opening sessions.
    """

    def is_settled():
        for session in {session.home: session for session in sessions}.values():
            session.hook("session-start", source="resume")
        return not any(_lost(team, ledger))

    with suppress(AssertionError):
        wait_until(is_settled, SETTLING_S, every=5)
    for session in sessions:
        session.hook("session-end", reason="other")
    with suppress(AssertionError):
        wait_until(lambda: stream.last == _last_seq(team), every=1)


def give(team, ledger, stream, gauge, spared_from):
    faults = [*ledger.faults, *_lost(team, ledger), *_damage(team)]
    faults += [
        f"{task} had holders {held}" for task, held in ledger.holders.items() if len(held) > 1
    ]
    if stream.seen != list(range(stream.start + 1, _last_seq(team) + 1)):
        faults.append(f"The stream gave {len(stream.seen)} events, up to {stream.last}")
    faults += [f"No {kind} was acknowledged" for kind in STORED if not ledger.acknowledged[kind]]
    written = {kind: len(texts) for kind, texts in ledger.acknowledged.items()}
    for subject, counts in (*ledger.counts.items(), ("Acknowledged", written)):
        print(f"{subject}: " + ", ".join(f"{what} {n:,}" for what, n in sorted(counts.items())))
    cuts = statistics.quantiles(ledger.hook_seconds, n=100, method="inclusive")
    print(
        f"Hooks: {len(ledger.hook_seconds):,}; median {cuts[49] * 1000:.0f} ms, "
        f"99th percentile {cuts[98]:.1f} s, slowest {max(ledger.hook_seconds):.1f} s"
    )
    print(f"Claims: {len(ledger.holders):,}")
    print(f"The board's stream: {len(stream.seen):,} events over {stream.connections} connections")
    print(f"Cores in use on the whole machine: {gauge.cores:.2f}")
    faults += _growth([processes for at, processes in gauge.samples if at > spared_from])
    print(f"Faults: {len(faults)}", *(fault[:1_500] for fault in faults[:FAULTS_SHOWN]), sep="\n")
    return not faults


def _last_seq(team):
    return team.host.rows("SELECT max(seq) FROM bus_event")[0][0]


def _lost(team, ledger):
    for kind, (where, query) in STORED.items():
        for home in [team.host] if where == "server" else team.homes:
            found = Counter(text for (text,) in home.rows(query))
            for text, origin in ledger.acknowledged[kind].items():
                if found[text] != 1 and (where != "own" or origin is home):
                    yield f"{home.name} has {origin.name}'s {kind} {text!r} {found[text]} times"


def _damage(team):
    logs = [team.log]
    for home in team.homes:
        found = home.rows("PRAGMA integrity_check") + home.rows("PRAGMA foreign_key_check")
        if found != [("ok",)]:
            yield f"{home.name}'s store is damaged: {found}"
        logs += home.data.rglob("*.log*")
    for log in logs:
        lines = log.read_text(errors="replace").splitlines()
        yield from {
            f"{log.relative_to(team.folder)}: {one}" for one in lines if "Unexpected" in one
        }


def _growth(samples):
    """Of the time in which nothing lasting was killed, the second quarter against the last."""
    quarter = max(len(samples) // 4, 1)
    before, after = map(_medians, (samples[quarter : 2 * quarter], samples[-quarter:]))
    for name in sorted(before.keys() & after.keys()):
        print(f"{name}: {before[name]:.0f}, then {after[name]:.0f}")
        slack = {"MB": SLACK_MB, "files": SLACK_FILES, "processes": SLACK_PROCESSES}
        if after[name] > before[name] * GROWTH + slack[name.split()[-1]]:
            yield f"{name} grew"


def _medians(samples):
    values = defaultdict(list)
    for processes in samples:
        values["All processes"].append(len(processes))
        for one in processes:
            if one.kind in LASTING:
                values[f"The {one.kind} of {one.home}, MB"].append(one.megabytes)
                values[f"The {one.kind} of {one.home}, open files"].append(one.files)
    return {name: statistics.median(each) for name, each in values.items()}
