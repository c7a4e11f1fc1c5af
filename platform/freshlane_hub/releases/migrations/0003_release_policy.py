import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("releases", "0002_continuous_learning"),
    ]

    operations = [
        migrations.CreateModel(
            name="TrainingPhotos",
            fields=[
                (
                    "model",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="releases.trainedmodel",
                    ),
                ),
                ("own", models.JSONField(default=dict)),
                ("chain", models.JSONField(default=dict)),
            ],
        ),
        migrations.AddField(
            model_name="trainedmodel",
            name="action",
            field=models.CharField(
                choices=[
                    ("keep", "keep"),
                    ("release", "release"),
                    ("restore-recipe", "restore-recipe"),
                    ("drop-chain", "drop-chain"),
                    ("review", "review"),
                    ("refuse", "refuse"),
                ],
                default="release",
                help_text="What the release policy decided.",
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="trainedmodel",
            name="has_parts",
            field=models.BooleanField(
                default=False, help_text="False if it was held back, or is too old to go back to."
            ),
        ),
        migrations.AlterField(
            model_name="rollout",
            name="reason",
            field=models.TextField(
                blank=True, help_text="What it waits for, or why it was halted."
            ),
        ),
        migrations.AlterField(
            model_name="trainedmodel",
            name="fingerprint",
            field=models.CharField(help_text="A hash of what it was trained on.", max_length=64),
        ),
    ]
