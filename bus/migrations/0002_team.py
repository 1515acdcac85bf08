import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import bus.models.relay


class Migration(migrations.Migration):
    dependencies = [
        ("bus", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Mirror",
            fields=[
                (
                    "bus",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="bus.bus",
                    ),
                ),
                ("machine", models.CharField(default=bus.models.relay.new_machine, max_length=16)),
                (
                    "joined_at",
                    models.DateTimeField(
                        blank=True, help_text="Empty until it is a copy.", null=True
                    ),
                ),
                ("last_event", models.CharField(blank=True, max_length=30)),
                (
                    "last_task",
                    models.PositiveBigIntegerField(default=0, help_text="By the server's key."),
                ),
                (
                    "as_of",
                    models.DateTimeField(blank=True, help_text="By the server's clock.", null=True),
                ),
                ("tried_at", models.DateTimeField(blank=True, null=True)),
                ("away_since", models.DateTimeField(blank=True, null=True)),
                ("away_code", models.CharField(blank=True, max_length=64)),
                ("away_message", models.TextField(blank=True)),
                (
                    "hangs",
                    models.BooleanField(default=False, help_text="The last try was slow to fail."),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Performed",
            fields=[
                ("id", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("project_id", models.CharField(max_length=28)),
                ("outcome", models.JSONField(default=dict)),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
            ],
            options={
                "verbose_name": "performed call",
            },
        ),
        migrations.AddField(
            model_name="bus",
            name="is_mirror",
            field=models.BooleanField(default=False, help_text="It copies a team server's bus."),
        ),
        migrations.AddField(
            model_name="event",
            name="teammate",
            field=models.CharField(
                blank=True, help_text="Whose deed, if another's.", max_length=150
            ),
        ),
        migrations.AddField(
            model_name="session",
            name="is_elsewhere",
            field=models.BooleanField(default=False, help_text="It runs on another machine."),
        ),
        migrations.AddField(
            model_name="session",
            name="knows_of_outage",
            field=models.BooleanField(default=False, help_text="Of the team server's."),
        ),
        migrations.AddField(
            model_name="session",
            name="lease_s",
            field=models.FloatField(default=7200.0),
        ),
        migrations.AddField(
            model_name="session",
            name="report_digest",
            field=models.CharField(blank=True, editable=False, max_length=32),
        ),
        migrations.AddField(
            model_name="session",
            name="teammate",
            field=models.CharField(blank=True, help_text="Its user, if another.", max_length=150),
        ),
        migrations.AddField(
            model_name="task",
            name="check_by",
            field=models.JSONField(blank=True, default=list, editable=False),
        ),
        migrations.AddField(
            model_name="task",
            name="other_untrusted",
            field=models.JSONField(blank=True, default=list, editable=False),
        ),
        migrations.AddField(
            model_name="task",
            name="server_updated_at",
            field=models.DateTimeField(blank=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name="task",
            name="written_by",
            field=models.JSONField(blank=True, default=dict, editable=False),
        ),
        migrations.AlterField(
            model_name="bus",
            name="trusted_sources",
            field=models.JSONField(
                blank=True,
                default=list,
                help_text="Remote callers and users whose work needs no approval.",
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="check_source",
            field=models.CharField(
                blank=True,
                help_text="The caller or user whose check awaits approval.",
                max_length=255,
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="untrusted_source",
            field=models.CharField(
                blank=True,
                help_text="The caller or user whose words await approval.",
                max_length=255,
            ),
        ),
        migrations.CreateModel(
            name="Outgoing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("session_id", models.CharField(max_length=255)),
                ("call", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "bus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="bus.bus"
                    ),
                ),
            ],
            options={
                "verbose_name": "outgoing report",
            },
        ),
    ]
