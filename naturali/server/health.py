import threading

from django.db import DatabaseError, connection

from naturali.server import disk

starting = threading.Event()


def find_trouble() -> str:
    """Why this process cannot serve, or nothing if it can."""
    if starting.is_set():
        return "starting"
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return "the database is not reachable"
    if not disk.has_space():
        return "the disk is full"
    return ""
