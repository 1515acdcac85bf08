from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0009_past_work"),
    ]

    operations = [
        migrations.AddField(
            model_name="prompt",
            name="scripted",
            field=models.BooleanField(default=False, help_text="A program sent it, not a person."),
        ),
    ]
