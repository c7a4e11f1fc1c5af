from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("learning", "0003_fill_from_events")]

    operations = [
        migrations.AddField(
            model_name="intervention",
            name="delisted",
            field=models.JSONField(
                default=list, help_text="The ids of the items that went with it."
            ),
        ),
        migrations.AlterField(
            model_name="prototype",
            name="item",
            field=models.ForeignKey(
                db_index=False,
                on_delete=models.CASCADE,
                related_name="prototypes",
                to="catalog.item",
            ),
        ),
    ]
