"""Keeps the text that a session was sent."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memory", "0015_memory_page_indexes")]

    operations = [
        migrations.AddField(
            model_name="injection", name="text", field=models.TextField(blank=True)
        ),
    ]
