from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("bus", "0006_tokens"),
    ]

    operations = [
        migrations.AddField(
            model_name="session",
            name="check_started_at",
            field=models.DateTimeField(blank=True, editable=False, null=True),
        ),
    ]
