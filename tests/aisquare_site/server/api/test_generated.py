"""Schemathesis against a real server. AISQUARE_TEST_EXAMPLES=200 makes a long run of it."""

import subprocess

import pytest

from tests import outside
from tests.aisquare_site.server.api.calling import over_http
from tests.world import BIN

pytestmark = pytest.mark.slow

EXAMPLES = int(outside.ENVIRON.get("AISQUARE_TEST_EXAMPLES", 0))
CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
)
# Random ids find nothing, so most requests are given real ones. No poll is left to wait.
CONFIG = """
[parameters]
"query.wait" = 0
"query.project" = "shop"

[[operations]]
include-path-regex = "/entries/"
parameters = {{ "path.id" = "{entry}", "query.project" = "shop" }}

[[operations]]
include-path-regex = "/tasks/"
parameters = {{ "path.id" = "{task}", "query.project" = "shop" }}

[[operations]]
include-path-regex = "/pages/"
exclude-method = "DELETE"
parameters = {{ "path.id" = "{page}", "query.project" = "shop" }}

[[operations]]
include-path-regex = "/sessions/"
parameters = {{ "path.id" = "ci" }}
"""


def test_generated_requests_meet_no_server_error_and_no_undocumented_reply(shared_server, home):
    api = over_http(shared_server)
    api.add("sessions", name="ci")
    entry, task = api.add("entries", text="Seed")["id"], api.add("tasks", title="Seed")["id"]
    page = api.add("pages", title="Seed", text="# A\n\n| a | 0 |\n|-|-|\n| [[B]] | 1 |\n")["id"]
    (home / "schemathesis.toml").write_text(CONFIG.format(entry=entry, task=task, page=page))
    options = {
        "--header": f"Authorization: Bearer {api.token}",
        "--checks": ",".join(CHECKS),
        "--phases": "examples,coverage,fuzzing" if EXAMPLES else "fuzzing",
        "--max-examples": EXAMPLES or 4,
        "--seed": 1,
        "--generation-database": "none",
        "--suppress-health-check": "all",
    }
    url = f"{shared_server.url}/api/v1/openapi.json"
    words = [f"{name}={value}" for name, value in options.items()]
    done = subprocess.run(
        [BIN / "schemathesis", "run", url, *words], capture_output=True, text=True
    )
    print(done.stdout)
    assert done.returncode == 0, done.stderr
    assert api.get("entries", status="all")["count"] > 1
