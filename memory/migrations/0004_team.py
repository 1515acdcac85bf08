import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0003_search_on_postgresql"),
    ]

    operations = [
        migrations.CreateModel(
            name="AuditRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("user_name", models.CharField(blank=True, max_length=150, verbose_name="user")),
                ("surface", models.CharField(max_length=16)),
                ("session_id", models.CharField(blank=True, max_length=255)),
                ("address", models.CharField(blank=True, max_length=64)),
                ("deed", models.CharField(max_length=100)),
                ("project_id", models.CharField(blank=True, max_length=28)),
                ("ref", models.CharField(blank=True, max_length=255)),
                ("allowed", models.BooleanField()),
                ("times", models.PositiveIntegerField(default=1)),
            ],
        ),
        migrations.CreateModel(
            name="Edition",
            fields=[
                ("name", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("scope", models.CharField(max_length=32)),
                ("position", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="FailedLogins",
            fields=[
                (
                    "source",
                    models.CharField(
                        help_text="A digest.", max_length=64, primary_key=True, serialize=False
                    ),
                ),
                ("count", models.PositiveIntegerField(default=0)),
                ("resets_at", models.DateTimeField(db_index=True)),
            ],
            options={
                "verbose_name_plural": "failed logins",
            },
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("key_name", models.CharField(blank=True, max_length=100)),
                (
                    "opens_private",
                    models.BooleanField(help_text="Its user, or the server's machine, made it."),
                ),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Listing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("scope", models.CharField(max_length=32)),
                ("uid", models.CharField(max_length=30)),
                ("position", models.BigIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("live", "Live"),
                            ("withdrawn", "Withdrawn"),
                            ("purged", "Purged"),
                        ],
                        default="live",
                        max_length=12,
                    ),
                ),
                ("stamp", models.CharField(max_length=48)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("fingerprint", models.CharField(blank=True, max_length=32)),
                (
                    "marks",
                    models.TextField(
                        blank=True, help_text="Of the latest versions that it has seen."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Part",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveSmallIntegerField()),
                ("uid", models.CharField(max_length=30)),
                ("data", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Replica",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("profile", models.CharField(max_length=64)),
                ("scope", models.CharField(max_length=32)),
                ("user", models.CharField(max_length=150)),
                ("url", models.TextField()),
                ("cursor", models.BigIntegerField(default=0)),
                (
                    "edition",
                    models.CharField(
                        blank=True, help_text="The latest one heard of.", max_length=32
                    ),
                ),
                ("capabilities", models.JSONField(blank=True, default=list)),
                (
                    "unscrubbed",
                    models.BooleanField(default=False, help_text="Free pages hold erased text."),
                ),
                ("synced_at", models.DateTimeField(blank=True, null=True)),
                (
                    "problem",
                    models.JSONField(
                        blank=True, default=dict, help_text="Why the last try failed."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ServerLink",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="memory.project",
                    ),
                ),
                ("profile", models.CharField(max_length=64)),
                ("server_project", models.CharField(max_length=28, verbose_name="the server's id")),
                ("url", models.TextField()),
                ("user", models.CharField(max_length=150)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Synced",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", models.CharField(max_length=30)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("held", "Held"),
                            ("missing", "On the server, and not saved here"),
                            ("purged", "Purged"),
                        ],
                        default="held",
                        max_length=8,
                    ),
                ),
                (
                    "stamp",
                    models.CharField(blank=True, help_text="The entry's, then.", max_length=48),
                ),
                (
                    "base",
                    models.CharField(blank=True, help_text="The server's stamp.", max_length=48),
                ),
                ("revision", models.PositiveIntegerField(default=0, help_text="The server's.")),
                ("digest", models.CharField(blank=True, max_length=32)),
                ("fingerprint", models.CharField(blank=True, max_length=32)),
                (
                    "unanswered",
                    models.TextField(
                        blank=True, help_text="Marks of versions that may have arrived."
                    ),
                ),
                ("wanted", models.BooleanField(default=False, help_text="It is to be fetched.")),
                (
                    "again",
                    models.BooleanField(default=False, help_text="The server may have lost it."),
                ),
                (
                    "refused",
                    models.CharField(blank=True, help_text="Which version was.", max_length=48),
                ),
                ("reason", models.TextField(blank=True)),
            ],
            options={
                "verbose_name": "synced entry",
                "verbose_name_plural": "synced entries",
            },
        ),
        migrations.RemoveConstraint(
            model_name="apikey",
            name="key_name",
        ),
        migrations.AddField(
            model_name="apikey",
            name="former_digest",
            field=models.CharField(
                blank=True, db_index=True, default="", editable=False, max_length=64
            ),
        ),
        migrations.AddField(
            model_name="apikey",
            name="last_used_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="apikey",
            name="opens_private",
            field=models.BooleanField(
                default=True,
                help_text="Whether it reaches its user's pool. Not if an admin made it as a further key.",
            ),
        ),
        migrations.AddField(
            model_name="apikey",
            name="personal",
            field=models.BooleanField(
                default=False,
                help_text="It speaks for its user in sync and `access`, and opens the board.",
            ),
        ),
        migrations.AddField(
            model_name="apikey",
            name="revoked_at",
            field=models.DateTimeField(blank=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name="entry",
            name="clashed",
            field=models.BooleanField(
                default=False,
                editable=False,
                help_text="Changed on two machines at once, and unreviewed.",
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="stamp",
            field=models.CharField(default="0-0-0-0", editable=False, max_length=48),
        ),
        migrations.AddField(
            model_name="entry",
            name="teammate",
            field=models.CharField(
                blank=True,
                default="",
                editable=False,
                help_text="If not this home's user.",
                max_length=150,
            ),
        ),
        migrations.AddField(
            model_name="loginlink",
            name="key",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="memory.apikey",
            ),
        ),
        migrations.AddField(
            model_name="rule",
            name="accepted",
            field=models.BooleanField(
                default=False, editable=False, help_text="This home's user stands behind its globs."
            ),
        ),
        migrations.AddField(
            model_name="rule",
            name="advised_by",
            field=models.CharField(
                blank=True,
                default="",
                editable=False,
                help_text="The member who gave it its globs, if they may not set policies.",
                max_length=150,
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="exceptions",
            field=models.JSONField(
                blank=True,
                default=dict,
                help_text="Capabilities given or taken, whatever the role has.",
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="has_had_a_key",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="user",
            name="role",
            field=models.CharField(
                blank=True,
                choices=[
                    ("owner", "Owner"),
                    ("admin", "Admin"),
                    ("writer", "Writer"),
                    ("reader", "Reader"),
                ],
                default="",
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="times_cut",
            field=models.PositiveIntegerField(
                default=0,
                editable=False,
                help_text="Goes up when they lose access, which ends long polls.",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["scope", "local", "kind", "stamp"], name="entry_stamped"),
        ),
        migrations.AddConstraint(
            model_name="apikey",
            constraint=models.UniqueConstraint(
                condition=models.Q(("revoked_at", None)),
                fields=("user", "name"),
                name="live_key_name",
            ),
        ),
        migrations.AddIndex(
            model_name="auditrecord",
            index=models.Index(fields=["allowed", "id"], name="audit_by_verdict"),
        ),
        migrations.AddIndex(
            model_name="edition",
            index=models.Index(fields=["scope", "position"], name="edition_in_order"),
        ),
        migrations.AddField(
            model_name="invitation",
            name="issuer",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="invitation",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="invitations",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="listing",
            name="entry",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="memory.entry",
            ),
        ),
        migrations.AddField(
            model_name="membership",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="memberships",
                to="memory.project",
            ),
        ),
        migrations.AddField(
            model_name="membership",
            name="user",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="memberships",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="part",
            name="key",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="memory.apikey",
            ),
        ),
        migrations.AddConstraint(
            model_name="replica",
            constraint=models.UniqueConstraint(
                fields=("profile", "scope", "user"), name="replica_once"
            ),
        ),
        migrations.AddField(
            model_name="synced",
            name="entry",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="memory.entry",
            ),
        ),
        migrations.AddField(
            model_name="synced",
            name="replica",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="rows",
                to="memory.replica",
            ),
        ),
        migrations.AddIndex(
            model_name="listing",
            index=models.Index(fields=["scope", "position"], name="listing_in_order"),
        ),
        migrations.AddIndex(
            model_name="listing",
            index=models.Index(
                condition=models.Q(("state", "purged")),
                fields=["fingerprint"],
                name="listing_purged",
            ),
        ),
        migrations.AddConstraint(
            model_name="listing",
            constraint=models.UniqueConstraint(fields=("scope", "uid"), name="listed_once"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("user", "project"), name="member_once"),
        ),
        migrations.AddConstraint(
            model_name="part",
            constraint=models.UniqueConstraint(fields=("key", "number"), name="part_once"),
        ),
        migrations.AddIndex(
            model_name="synced",
            index=models.Index(fields=["entry", "replica"], name="synced_entry"),
        ),
        migrations.AddConstraint(
            model_name="synced",
            constraint=models.UniqueConstraint(fields=("replica", "uid"), name="synced_once"),
        ),
    ]
