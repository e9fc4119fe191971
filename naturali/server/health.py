import threading

from django.db import DatabaseError, connection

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
    return ""
