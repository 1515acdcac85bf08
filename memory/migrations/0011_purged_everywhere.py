from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0010_scripted_prompts"),
    ]

    operations = [
        migrations.AddField(
            model_name="withheld",
            name="opening",
            field=models.PositiveIntegerField(
                default=0, help_text="A checksum of its first letters."
            ),
        ),
        migrations.AddField(
            model_name="withheld",
            name="purged_at",
            field=models.DateTimeField(
                blank=True,
                help_text="With no session: it stays out of all turns until then.",
                null=True,
            ),
        ),
    ]
