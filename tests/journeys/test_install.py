"""What users install, away from the checkout."""

import json
import re
import subprocess
import sys
import sysconfig
import tomllib
from itertools import chain, product
from pathlib import Path

import pytest
from packaging import tags
from packaging.markers import Marker
from packaging.utils import parse_wheel_filename

from tests import outside, postgres
from tests.journeys.checkouts import copy_of_checkout
from tests.world import CODER, World, inside

pytestmark = pytest.mark.install

GLIBC = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(5, 29))]
MUSL = ["musllinux_1_1", "musllinux_1_2"]
# Each has its `sys.platform`, its machine, and the wheels that it takes.
SYSTEMS = {
    "Intel Mac": ("darwin", "x86_64", [*tags.mac_platforms((12, 0), "x86_64")]),
    "ARM Mac": ("darwin", "arm64", [*tags.mac_platforms((12, 0), "arm64")]),
    "Windows": ("win32", "AMD64", ["win_amd64"]),
    "Windows on ARM": ("win32", "ARM64", ["win_arm64"]),
    **{
        f"{name} on {machine}": ("linux", machine, [f"{kind}_{machine}" for kind in kinds])
        for name, kinds in (("glibc", GLIBC), ("musl", MUSL))
        for machine in ("x86_64", "aarch64")
    },
}


def check(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return copy_of_checkout(World(tmp_path_factory.mktemp("build")))


@pytest.fixture(scope="module")
def wheel(source):
    check(sys.executable, "-m", "build", "--wheel", "--no-isolation", source)
    return next(source.glob("dist/aisquare_django-*.whl"))


def shell(world, line):
    env = world.env | outside.installer_settings() | {"UV_PYTHON_DOWNLOADS": "never"}
    return check("sh", "-c", line, env=env, cwd=world.repo)


def follow(world, message):
    """Run the command that a message offers."""
    shell(world, re.search(r"Add it with `(.+)`", message)[1])


def do_the_main_job(world, scripts):
    world.program = scripts / "aisquare"
    world.run("init", "--agent", "claude-code")
    world.remember("Prices are in cents")
    world.add_task("Wire auth")
    hooks = json.loads((world.home / ".claude/settings.json").read_text())["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    env = {"HOME": str(world.home), "PATH": "/usr/bin:/bin", "AISQUARE_ROLE": "coder"}
    payload = json.dumps({"session_id": CODER, "cwd": str(world.repo)})
    direct, fallback = command.split(" || ")
    assert " -I -S " in direct and fallback.endswith(" hook session-start")
    told = check("sh", "-c", direct, input=payload, env=env)
    assert all(words in told for words in ("Prices are in cents", "Wire auth", "role coder"))
    world.program = scripts / "asq"
    assert world.json("task", "next", "--claim", env=inside(CODER))["claimed_by"] == CODER
    assert "claim_lost" in world.run("skills", "get", "bus", "--full").stdout
    assert world.json("skill", "show", "flaky-tests")["starter"]
    findings = {found["name"]: found for found in world.json("doctor")}
    assert str(world.program.resolve().parents[1]) in findings["install"]["detail"]
    assert "no issues" in world.run("manage", "check").stdout


def test_a_wheel_under_an_awkward_path(fresh, wheel):
    venv = fresh.home / "Test User's (é)"
    check(sys.executable, "-m", "venv", "--without-pip", venv)
    python = venv / "bin/python"
    packages = check(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
    Path(packages.strip(), "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]
    check(*pip, "--no-index", "--no-deps", "--ignore-installed", wheel)
    do_the_main_job(fresh, venv / "bin")


@pytest.mark.parametrize(("installer", "kind"), [("pipx", "git"), ("uv tool", "wheel")])
def test_a_plain_install_does_the_job_and_says_how_to_add_an_extra(
    fresh, source, wheel, installer, kind
):
    target = wheel if kind == "wheel" else f"git+{source.as_uri()}"
    shell(fresh, f"{installer} install --python '{sys.executable}' '{target}'")
    do_the_main_job(fresh, fresh.home / ".local/bin")
    package = fresh.json("upgrade", "--dry-run")["package"]
    assert (package["installer"], package["kind"]) == (installer, kind)
    assert "[brain" in fresh.json("brain", "enable", code=1)["message"]

    nowhere = {postgres.URL: f"postgresql:///shop?host={fresh.home}"}
    assert "`postgres` extra" in fresh.start(env=nowhere)
    assert (
        fresh.prompt(env=nowhere) == ""
        and "extra" in fresh.run("doctor", env=nowhere, code=1).stdout
    )
    follow(fresh, fresh.json("remember", "Lost?", env=nowhere, code=1)["message"])
    assert fresh.error("remember", "Lost?", env=nowhere) == "store_unavailable"
    assert "[postgres" in fresh.json("upgrade", "--dry-run")["package"]["update"][-1]
    assert fresh.texts("list") == ["Prices are in cents"]


def test_an_install_with_the_stand_ins_and_without_a_grammar(fresh, wheel):
    """As on platforms where PyYAML or a grammar has no wheel."""
    venv = fresh.home / "venv"
    pip = f"uv pip {{}} --python '{venv}/bin/python'".format
    shell(fresh, f"uv venv --python '{sys.executable}' '{venv}'")
    shell(fresh, f"{pip('install')} '{wheel}[symbols]' ruyaml")
    fresh.program = venv / "bin/aisquare"
    (fresh.repo / "Cart.java").write_text("class Cart {\n  int total() { return 1; }\n}\n")
    (fresh.repo / "pay.py").write_text("def charge(): pass\n")
    fresh.run("wiki", "new", "Totals", "--sources", "Cart.java:total", "--body", "In cents")
    fresh.run("project", "onboard")

    shell(fresh, f"{pip('uninstall')} tree-sitter-java pyyaml")
    for result, is_stale in ((2, True), (1, False)):
        code = f"class Cart {{\n  int n;\n  int total() {{ return {result}; }}\n}}\n"
        (fresh.repo / "Cart.java").write_text(code)
        assert ("Totals" in fresh.run("context", "review", "--stale").stdout) is is_stale
    assert "pay.py" in fresh.run("snapshot", "find", "charge").stdout
    assert "grammar" in fresh.json("snapshot", "show", "Cart.java:total", code=1)["message"]
    fresh.run("wiki", "export", "pages")
    assert "type: concept" in next(fresh.repo.glob("pages/**/[Tt]otals.md")).read_text()

    [finding] = [found for found in fresh.json("doctor") if found["name"] == "grammars"]
    assert "for java:" in finding["detail"]
    follow(fresh, finding["fix"])
    assert "Cart.java" in fresh.run("snapshot", "find", "total").stdout


@pytest.mark.parametrize(
    "systems", [{"Intel Mac"}, SYSTEMS.keys() - {"Intel Mac"}], ids=["intel", "rest"]
)
def test_the_newest_releases_have_wheels_everywhere(fresh, systems):
    """With no lock, as users resolve it. One resolution serves many systems and Pythons."""
    lines = (outside.CHECKOUT / "requirements.txt").read_text().splitlines()
    # uv would apply the Intel Mac's bound to every system.
    wanted = "\n".join(line for line in lines if "Intel Mac" in systems or "darwin" not in line)
    env = fresh.env | outside.installer_settings()
    del env["UV_CONSTRAINT"]
    resolve = ["uv", "pip", "compile", "-", "--universal", "--python-version=3.11"]
    resolved = tomllib.loads(check(*resolve, "--format=pylock.toml", input=wanted, env=env))
    assert len(resolved["packages"]) > 50
    for package in resolved["packages"]:
        files = [wheel.get("name") or wheel["url"].split("/")[-1] for wheel in package["wheels"]]
        built = {tag for file in files for tag in parse_wheel_filename(file)[3]}
        for system, minor in product(systems, range(11, 16)):
            platform, machine, accepted = SYSTEMS[system]
            there = {"sys_platform": platform, "platform_machine": machine}
            there |= {"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.0"}
            if "marker" not in package or Marker(package["marker"]).evaluate(there):
                usable = chain(
                    tags.cpython_tags((3, minor), [f"cp3{minor}"], accepted),
                    tags.compatible_tags((3, minor), f"cp3{minor}", accepted),
                )
                assert not built.isdisjoint(usable), f"{package['name']}: {system}, 3.{minor}"
