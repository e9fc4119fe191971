import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from naturali.core.errors import ServiceError


def race(*functions):
    """Start them at once, each on a connection of its own. Returns each one's result or `ServiceError`."""
    barrier = threading.Barrier(len(functions))

    def run(function):
        barrier.wait()
        try:
            return function()
        except ServiceError as error:
            return error
        finally:
            connection.close()

    with ThreadPoolExecutor(len(functions)) as pool:
        return list(pool.map(run, functions))
