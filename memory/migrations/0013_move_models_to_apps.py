"""Hands models over to the apps that now own them. Their tables and rows stay as they are."""

from typing import Any

from django.db import migrations

# Each model comes before the models that it refers to.
NEW_APPS = {
    "FailedLogins": "accounts",
    "Invitation": "accounts",
    "LoginLink": "accounts",
    "Membership": "accounts",
    "Vector": "embeddings",
    "Rule": "rules",
    "Conflict": "rules",
    "Marker": "playbook",
    "Score": "playbook",
    "Evidence": "playbook",
    "EndedSession": "transcripts",
    "Withheld": "transcripts",
    "Lesson": "transcripts",
    "Scan": "transcripts",
    "Posting": "transcripts",
    "Episode": "transcripts",
    "Turn": "transcripts",
    "Transcript": "transcripts",
    "SkillUse": "skills",
    "SkillFile": "skills",
    "Skill": "skills",
    "Link": "wiki",
    "PageName": "wiki",
    "Page": "wiki",
    "Part": "sync",
    "ApiKey": "accounts",
    "Edition": "sync",
    "Listing": "sync",
    "Synced": "sync",
    "Replica": "sync",
    "ServerLink": "sync",
    "Connector": "transfer",
    "Provenance": "transfer",
}


def relabel_content_types(apps: Any, schema_editor: Any) -> None:
    """Move each content type to its new app, so that permissions and admin history follow."""
    content_types = apps.get_model("contenttypes", "ContentType").objects.filter(app_label="memory")
    for model, app_label in NEW_APPS.items():
        content_types.filter(model=model.lower()).update(app_label=app_label)


def restore_content_types(apps: Any, schema_editor: Any) -> None:
    content_types = apps.get_model("contenttypes", "ContentType").objects
    for model, app_label in NEW_APPS.items():
        content_types.filter(app_label=app_label, model=model.lower()).update(app_label="memory")


class Migration(migrations.Migration):
    dependencies = [
        ("contenttypes", "0002_remove_content_type_name"),
        ("memory", "0012_changed_project_at"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.DeleteModel(model) for model in NEW_APPS]
        ),
        migrations.RunPython(relabel_content_types, restore_content_types),
    ]
