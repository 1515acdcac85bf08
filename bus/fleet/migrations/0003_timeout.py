from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("fleet", "0002_teams"),
    ]

    operations = [
        migrations.AddField(
            model_name="fleet",
            name="timeout",
            field=models.PositiveIntegerField(
                default=1800, help_text="The seconds that a check, or a setup, may take."
            ),
        ),
    ]
