"""Background work: an outbox row in the transaction that causes it, run by Celery after the commit."""
