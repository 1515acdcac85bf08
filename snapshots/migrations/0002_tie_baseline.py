from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("snapshots", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="tie",
            name="baseline",
            field=models.JSONField(blank=True, editable=False, null=True),
        ),
        migrations.AlterField(
            model_name="tie",
            name="watches",
            field=models.CharField(
                choices=[
                    ("change", "any change"),
                    ("rewrite", "a rewrite"),
                    ("name", "that the name is defined"),
                    ("folder", "that the folder is there"),
                ],
                default="change",
                max_length=8,
            ),
        ),
    ]
