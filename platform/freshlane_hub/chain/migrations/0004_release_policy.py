import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chain", "0003_continuous_learning"),
    ]

    operations = [
        migrations.CreateModel(
            name="PendingChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("photos", "photos"),
                            ("corrections", "corrections"),
                            ("assortment", "assortment"),
                            ("snapshot", "snapshot"),
                            ("recipe", "recipe"),
                            ("recipe-restored", "recipe-restored"),
                            ("settings", "settings"),
                            ("pin-lifted", "pin-lifted"),
                            ("ageing", "ageing"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "revision",
                    models.PositiveBigIntegerField(
                        help_text="The store's, at the latest such change."
                    ),
                ),
                (
                    "former_recipe",
                    models.CharField(
                        blank=True,
                        help_text="For a change of recipe, the one to go back to.",
                        max_length=300,
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pending_changes",
                        to="chain.store",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("store", "kind"), name="one_change_per_kind")
                ],
            },
        ),
    ]
