"""What aisquare-cli 0.2.0 had, which holds even where our docs do not show it."""

FLAGS = "-h --help --show-completion --install-completion"

ERRORS = """ambiguous_id ambiguous_project brain_unavailable claim_lost file_not_found invalid_file
invalid_needs invalid_state invalid_value missing_session not_a_project not_found not_installed
not_promotable team_disabled unknown_agent unknown_key"""

ENTRY = "id pool project_id text tags source created_at updated_at deleted_at"
PROJECT = "id root linked_repos"
TASK = """id project_id key title detail status role needs claimed_by claim_expires_at created_by
created_at updated_at"""
SESSION = """id project_id role label focus started_at last_seen_at ended_at cursor state
transcript_path"""
EVENT = "kind scope payload seq id project_id session_id text task_id to_role source ts"
CONFIG = "profile api_url default_pool capture enabled redaction level"


def _each(command, verbs, keys):
    return {f"{command} {verb}": keys for verb in verbs.split()}


# Nested keys are listed beside those that hold them.
KEYS = {
    "remember": ENTRY,
    **_each("context", "add show edit promote list search", ENTRY),
    "context remove": "removed",
    "context import": "imported",
    "context export": "exported",
    "context preview": "block",
    "inject": "block",
    "why": "injected_at project_id user_count project_count entry_ids",
    **_each("project", "info switch link list", PROJECT),
    "project onboard": "seeded snapshot",
    "init": f"home already_initialized project onboarded notes {PROJECT}",
    "status": f"""home initialized user_entries project_entries active_project project_count
        agents_detected agents_connected {PROJECT}""",
    "doctor": "name status detail fix",
    "config list": CONFIG,
    "config redaction": "redaction level",
    "log": "id project_id text source created_at",
    **_each("agents", "list scan status", "name detected config_paths connected"),
    "agents connect": "name hooks_installed imported",
    "agents disconnect": "disconnected",
    "task add": f"{TASK} created",
    **_each("task", "list show next claim review reopen done block drop release", TASK),
    **_each("team", "focus role", SESSION),
    "note": EVENT,
    "team log": EVENT,
    "board": f"project sessions tasks events {PROJECT} {SESSION} {TASK} {EVENT}",
    "team status": f"project sessions tasks events {PROJECT} {SESSION} {TASK} {EVENT}",
    "team on": "activated root",
    "team distill": "distilled",
    "recall": "query output",
    "serve": "url token",
}
