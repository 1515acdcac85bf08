import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0003_search_on_postgresql"),
    ]

    operations = [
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
    ]
