import os
import subprocess
import sys

from memory.core.system import processes


def test_a_lineage_is_the_same_without_proc(monkeypatch):
    words = [sys.executable, "-c", "print(flush=True); input()", "two words"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        expected = [process[:2] for process in processes.lineage(child.pid)]
        monkeypatch.setattr(processes, "namespace", lambda: "-")
        found = list(processes.lineage(child.pid))
        child.communicate(b"\n")
    assert found[0] == (child.pid, os.getpid(), words)
    assert [process[:2] for process in found] == expected
    assert list(processes.lineage(child.pid)) == []
