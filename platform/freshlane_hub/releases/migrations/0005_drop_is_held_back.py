from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("releases", "0004_fill_release_policy")]

    operations = [migrations.RemoveField("trainedmodel", "is_held_back")]
