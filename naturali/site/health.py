import threading

from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse

starting = threading.Event()


def healthz(request: HttpRequest) -> JsonResponse:
    if starting.is_set():
        return JsonResponse({"status": "starting"}, status=503)
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "the database is not reachable"}, status=503)
    return JsonResponse({"status": "ok"})
