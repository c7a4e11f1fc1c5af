import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    """Renames a model and two fields in the code alone. Their table and columns keep their names."""

    dependencies = [("learning", "0005_snapshot_sales")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("doubt", "learning_doubt"),
                migrations.RenameModel("Doubt", "ReviewItem"),
                migrations.AlterField(
                    "reviewitem",
                    "example",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="review_item",
                        serialize=False,
                        to="learning.example",
                    ),
                ),
                migrations.AlterField(
                    "reviewitem",
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="review_items",
                        to="chain.store",
                    ),
                ),
                migrations.RenameField("example", "doubt_before", "review_reason"),
                migrations.AlterField(
                    "example",
                    "review_reason",
                    models.CharField(
                        blank=True,
                        db_column="doubt_before",
                        help_text="Why it was in the review queue when it was withdrawn.",
                        max_length=16,
                    ),
                ),
                migrations.RemoveIndex("prototype", "prototypes_of_item"),
                migrations.RenameField("prototype", "oddness", "mislabel_score"),
                migrations.AlterField(
                    "prototype",
                    "mislabel_score",
                    models.FloatField(
                        db_column="oddness",
                        default=0,
                        help_text="How much more it looks like another item than like its own.",
                    ),
                ),
                migrations.AddIndex(
                    "prototype",
                    models.Index(fields=["item", "-mislabel_score"], name="prototypes_of_item"),
                ),
            ]
        )
    ]
