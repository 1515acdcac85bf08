"""`learn ingest` over 1 GB of transcripts, in under 200 MB of memory.

`python -m tests.benchmarks.transcripts 100` reads 100 MB instead. The sessions are generated: a
quarter each are many small ones, one huge Claude Code file, one huge Gemini file, and a ChatGPT
export. Tool output is most of an agent's file, as it is in life; the export is all talk.
"""

import json
import os
import random
import shutil
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from tests.memory.transcripts import writing
from tests.world import World

MB = 1 << 20
TARGET_MB = 200
NEEDLE = "The okapi enclosure needs a zeppelin"


class Talk:
    def __init__(self):
        self.random = random.Random(9)
        syllables = [a + b for a in "bdfgklmnprstv" for b in "aeiou"]
        self.words = ["".join(self.random.choices(syllables, k=3)) for _ in range(20_000)]
        self.output = "\n".join(self.text(12) for _ in range(5_000))

    def text(self, words):
        return " ".join(self.words[int(self.random.random() ** 3 * 20_000)] for _ in range(words))

    def story(self, exchanges):
        for _ in range(exchanges):
            yield "user", self.text(40)
            for _ in range(3):
                start, failed = self.random.randrange(300_000), self.random.random() < 0.15
                yield "run", f"make {self.text(2)}", int(failed), self.output[start : start + 6_000]
            yield "edit", f"src/{self.text(1)}.py", self.output[:3_000]
            yield "agent", self.text(150)


def write_small(world, talk, size):
    writers = (writing.claude_code, writing.codex, writing.copilot, writing.gemini)
    for number in count():
        story = [*talk.story(20), *writing.STORY]
        file = writers[number % 4](world.home, str(world.repo), f"small{number}", story)
        if (size := size - file.stat().st_size) < 0:
            return


def write_huge(world, talk, size, writer):
    """One session, with a line in it that is a fifth of the file."""
    whole = writer(world.home, str(world.repo), "huge", [("user", "Start")])
    with tempfile.TemporaryDirectory() as spare, whole.open("a") as file:
        file.write('{"type": "blob", "data": "')
        for _ in range(size // 5 // MB):
            file.write("x" * MB)
        file.write('"}\n')
        for number in count():
            is_last = file.tell() >= size
            story = [("user", NEEDLE)] if is_last else list(talk.story(20))
            part = writer(Path(spare), str(world.repo), "huge", story).read_text()
            file.write(part.replace('{"id": "', f'{{"id": "{number}.'))
            if is_last:
                return


def write_export(world, talk, size):
    with (path := world.home / "conversations.json").open("w") as file:
        for number in count():
            story = [(("user", "agent")[n % 2], talk.text((40, 400)[n % 2])) for n in range(30)]
            file.write(
                ("," if number else "[") + json.dumps(writing.conversation(str(number), story))
            )
            if file.tell() >= size:
                break
        file.write("]")
    return path


def measure(world, label, *words):
    """Gives the peak memory in MB."""
    started = time.monotonic()
    process = world.spawn("--json", *words, stderr=None)
    answer = json.loads(process.stdout.read())
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, answer
    peak = usage.ru_maxrss / (MB if sys.platform == "darwin" else 1024)
    print(
        f"{label:<22}{answer['sessions']:>7,} sessions{answer['turns']:>10,} turns"
        f"{time.monotonic() - started:>7.1f} s ({usage.ru_utime + usage.ru_stime:.1f} of CPU)"
        f"{peak:>6.0f} MB"
    )
    return peak


def main(megabytes=1024):
    home = tempfile.mkdtemp()
    try:
        world, talk, share = World(Path(home).resolve()), Talk(), megabytes * MB // 4
        world.env["AISQUARE_RESIDENT"] = "0"
        write_small(world, talk, share)
        for writer in (writing.claude_code, writing.gemini):
            write_huge(world, talk, share, writer)
        export = write_export(world, talk, share)
        world.run("init", "--no-onboard")
        peak = max(
            measure(world, "agents' sessions", "learn", "ingest"),
            measure(world, "ChatGPT export", "learn", "ingest", export),
            measure(world, "sessions, unchanged", "learn", "ingest"),
        )
        found = world.json("recall", "--transcripts", NEEDLE)["results"]
        print(f"{megabytes:,} MB read, {world.database.stat().st_size / MB:,.0f} MB stored")
        print(
            f"peak memory {peak:.0f} MB (target {TARGET_MB}); last turns found: {len(found)} of 2"
        )
        return peak < TARGET_MB and len(found) == 2
    finally:
        shutil.rmtree(home)


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else 1)
