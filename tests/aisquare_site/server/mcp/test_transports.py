"""Real clients against real processes."""

import json
import os
import select
import socket
import subprocess
import sys
from contextlib import asynccontextmanager

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from bus import context
from bus.models import Task
from bus.presence import liveness
from bus.tasks import plans
from bus.values import TaskPlan
from tests.clients.claude import run_claude
from tests.clients.script import tool
from tests.inprocess import InProcess
from tests.world import wait_until

PING = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
HELLO = {"protocolVersion": "2025-06-18", "clientInfo": {"name": "test", "version": "1"}}
CLAIMING = [
    ("initialize", HELLO | {"capabilities": {}}),
    ("tools/call", {"name": "task_next", "arguments": {"claim": True}}),
]


@asynccontextmanager
async def over_http(server, query="", **options):
    async with httpx2.AsyncClient(headers=server.bearer, trust_env=False, timeout=60) as http:
        transport = streamable_http_client(f"{server.url}/mcp{query}", http_client=http)
        async with Client(transport, **options) as client:
            yield client


async def text_of(client, name, **arguments):
    return (await client.call_tool(name, arguments)).content[0].text


def test_clients_of_both_protocols_race_over_http_and_each_task_has_one_winner(store, server):
    world = InProcess(store)
    world.remember("The blog is static", cwd=world.new_repo("blog"))
    won = {}

    async def claim(number):
        mode = ("legacy", "auto")[number % 2]
        async with over_http(server, f"?client=c{number}&role=coder", mode=mode) as client:
            said = await text_of(client, "task_next", claim=True)
            if said.startswith("{"):
                won[f"mcp:c{number}"] = json.loads(said)["id"]

    async def work():
        async with over_http(server) as client:
            for number in range(3):
                await text_of(client, "task_add", title=f"Task {number}")
            assert "static" not in await text_of(client, "recall", query="blog")
        async with over_http(server, "?project=blog") as client:
            assert "static" in await text_of(client, "recall", query="blog")
        async with anyio.create_task_group() as group:
            for number in range(8):
                group.start_soon(claim, number)

    anyio.run(work)
    board = world.json("board")
    assert {task["claimed_by"]: task["id"] for task in board["tasks"]} == won
    assert (len(won), len(board["sessions"])) == (3, 9)
    assert server.log.read_text() == ""


def test_the_official_client_works_over_stdio_on_a_first_run_and_leaves_no_claim(fresh):
    env = fresh.env | {"AISQUARE_SERVE_CLIENT": "desktop", "AISQUARE_SERVE_ROLE": "tester"}
    command = StdioServerParameters(
        command=str(fresh.program), args=["serve", "--stdio"], env=env, cwd=fresh.repo
    )

    async def work():
        async with Client(command) as client:
            assert client.server_info.name == "aisquare-team"
            await text_of(client, "note_add", text="Café 日本 is down")
            await text_of(client, "task_add", title="Wire auth")
            assert "mcp:desktop" in await text_of(client, "task_next", claim=True)
            return await text_of(client, "team_board")

    assert "remote mcp:desktop tester notes: Café 日本 is down" in anyio.run(work)
    board = fresh.json("board", env={"AISQUARE_RESIDENT": "0"})
    assert board["sessions"][0]["ended_at"] and board["tasks"][0]["status"] == "todo"


def test_the_stdio_server_survives_garbage_and_exits_when_its_input_ends(cold):
    with cold.spawn("serve", "--stdio") as process:
        process.stdin.write(b"\xff not json\n" + PING)
        process.stdin.flush()
        while json.loads(process.stdout.readline()).get("id") != 1:
            pass
        process.stdin.close()
        assert process.wait(30) == 0


@pytest.mark.slow
def test_the_stdio_server_and_its_claim_go_when_its_client_is_killed_with_the_pipe_open(store):
    task = plans.add(context.for_command(), TaskPlan("Wire auth")).task
    launch = "import subprocess, sys; subprocess.run(sys.argv[1:])"
    command = [sys.executable, "-c", launch, store.program, "serve", "--stdio"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=store.env, cwd=store.repo, **pipes) as client:
        for number, (method, params) in enumerate(CLAIMING):
            asked = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            os.write(client.stdin.fileno(), json.dumps(asked).encode() + b"\n")
            assert "result" in json.loads(client.stdout.readline())
        assert Task.objects.get().claimed_by == "mcp:remote"
        client.kill()
        # Only the server still holds this pipe, so it ends when the server does.
        assert select.select([client.stdout], [], [], 30)[0]
        assert client.stdout.read() == b""
    wait_until(lambda: liveness.sweep(task.bus) or Task.objects.get().status == "todo")


@pytest.mark.real_client
def test_claude_code_calls_tools_over_stdio_and_http(store):
    world = InProcess(store)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    token = world.json("serve", "--show-token", "--port", port)["token"]
    servers = {
        "local": {"command": str(world.program), "args": ["serve", "--stdio"]},
        "web": {
            "type": "http",
            "url": f"http://127.0.0.1:{port}/mcp?client=laptop",
            "headers": {"Authorization": f"Bearer {token}"},
        },
    }
    conversation = run_claude(
        home=world.home,
        cwd=world.repo,
        prompt="Plan the work",
        script=[
            tool("mcp__local__task_add", {"title": "Wire auth"}),
            tool("mcp__web__task_next", {"claim": True}),
            tool("mcp__local__task_update", {"ref": "zzzz", "action": "done"}),
        ],
        env=world.env | {"AISQUARE_RESIDENT": "0"},
        args=["--mcp-config", json.dumps({"mcpServers": servers}), "--strict-mcp-config"],
        beside=[[str(world.program), "serve", "--port", str(port)]],
        ports=[port],
    )

    added, claimed, refused = conversation.tool_results
    (task,) = world.json("task", "list")
    assert task["id"] in added
    assert task["id"] in claimed
    assert (task["created_by"], task["claimed_by"]) == ("mcp:remote", "mcp:laptop")
    assert "No task has the id 'zzzz'" in refused
    assert "Call briefing when you start" in conversation.heard()


@pytest.mark.slow
@pytest.mark.parametrize("lives_s", [0, 0.3])
def test_the_stdio_server_goes_if_its_client_dies_while_it_starts(cold, lives_s):
    launch = f"import subprocess, sys, time; subprocess.Popen(sys.argv[1:]); time.sleep({lives_s})"
    command = [sys.executable, "-c", launch, cold.program, "serve", "--stdio"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(command, env=cold.env, cwd=cold.repo, **pipes) as client:
        assert select.select([client.stdout], [], [], 60)[0]
        assert client.stdout.read() == b""


@pytest.mark.slow
def test_two_stdio_clients_without_names_are_two_sessions(cold):
    task = cold.json("task", "add", "Wire auth", env={"AISQUARE_RESIDENT": "0"})["id"]
    command = StdioServerParameters(
        command=str(cold.program), args=["serve", "--stdio"], env=cold.env, cwd=cold.repo
    )

    async def work():
        async with Client(command) as first, Client(command) as second:
            assert "Claimed" in await text_of(first, "task_update", ref=task, action="claim")
            for action in ("claim", "done"):
                assert "claim_lost" in await text_of(second, "task_update", ref=task, action=action)
            assert "mcp:remote:2" in await text_of(first, "team_board")

    anyio.run(work)
