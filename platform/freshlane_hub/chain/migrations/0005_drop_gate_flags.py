from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("chain", "0004_release_policy"), ("releases", "0004_fill_release_policy")]

    operations = [
        migrations.RemoveField("store", "has_new_corrections"),
        migrations.RemoveField("store", "refused_snapshot"),
        migrations.RemoveField("store", "ungated_revision"),
    ]
