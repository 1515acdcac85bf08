import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.serving import request
from tests.world import CODER, World, inside, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the disguise is made for Linux")

IMPORT_EVERYTHING = """
import importlib, pathlib
from aisquare_site.cli import startup
startup.load_django(everything=True)
from memory.core.system import processes
assert not hasattr(processes.os, "getuid")
root = pathlib.Path(startup.__file__).parents[2]
for package in ("aisquare_site", "bus", "memory", "snapshots"):
    for file in (root / package).rglob("*.py"):
        name = ".".join(file.relative_to(root).with_suffix("").parts)
        importlib.import_module(name.removesuffix(".__init__"))
"""


@pytest.fixture
def elsewhere(home):
    """A Python of its own, so that the workers and servers that we start are disguised too."""
    venv.create(folder := home / "python", symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    shutil.copy(Path(__file__).with_name("without_unix.py"), packages)
    ours = sysconfig.get_path("purelib")
    (packages / "ours.pth").write_text(f"import site, without_unix; site.addsitedir({ours!r})\n")
    program = folder / "bin/aisquare"
    launch = "from aisquare_site.launcher import main; raise SystemExit(main())"
    program.write_text(f"#!{folder}/bin/python -Xwarn_default_encoding\n{launch}\n")
    program.chmod(0o755)
    world = World(home, program)
    world.env["PATH"] = f"{program.parent}:{world.env['PATH']}"
    return world


@pytest.mark.slow
def test_every_module_imports_without_unix(elsewhere):
    python = elsewhere.program.with_name("python")
    done = subprocess.run([python, "-c", IMPORT_EVERYTHING], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_the_main_job_needs_nothing_of_unix(elsewhere):
    world = elsewhere
    (world.repo / "cart.py").write_text("def total(): pass\n")
    try:
        world.run("init", "-y", "--agent", "claude-code")
        world.remember("Preise in Cent, 日本語でも")
        assert "日本語でも" in world.start(role="coder", env={"CLAUDE_PID": "1"})
        task = world.add_task("Wire auth")
        assert "Wire auth" in world.prompt()
        assert world.json("task", "next", "--claim", env=inside(CODER))["id"] == task
        world.run("note", "JWT it is", "--kind", "decision", env={"AISQUARE_WORKER": "1"})
        wait_until(lambda: "JWT it is" in world.texts("list"))
        assert "Preise" in world.json("recall", "Cent")["output"]
        assert world.json("worker", "--drain")["failed"] == 0
        url = world.json("open", "--port", 0)["url"]
        bearer = {"Authorization": f"Bearer {(world.data / 'serve-token').read_text().strip()}"}
        assert "Wire auth" in request("GET", f"{url}/api/v1/tasks", headers=bearer).text
        assert {found["status"] for found in world.json("doctor", "--fix")} == {"ok"}
        assert not list(world.data.glob("run/*.sock"))
        world.run("upgrade")
    finally:
        gone = world.json("uninstall", "--purge", "--yes")
    assert any("the server at" in step["detail"] for step in gone["steps"])
    assert not world.data.exists() and not (world.home / ".claude").exists()
