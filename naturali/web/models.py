from django.db import models

from naturali.core import clock


class PasswordAttempt(models.Model):
    """In the database and not in a cache, so that all web processes count together."""

    email_hash = models.CharField(max_length=64, db_index=True)
    created_at = models.DateTimeField(default=clock.now, db_index=True)
