"""The database's claim on the file storage, and the files in it that no row refers to."""

from django.db import models


class Claim(models.Model):
    """Says since when this database has been the storage's only user. There is at most one row."""

    token = models.CharField(max_length=32, help_text="The name of its marker in the storage.")
    since = models.DateTimeField(help_text="When it began, by the storage's clock.")


class Orphan(models.Model):
    """A file that was written under the claim, and that no row referred to when it was found."""

    claim = models.ForeignKey(Claim, models.CASCADE, related_name="orphans")
    name = models.CharField(max_length=1024, unique=True)
    found_at = models.DateTimeField(db_index=True, help_text="By the trusted clock.")
