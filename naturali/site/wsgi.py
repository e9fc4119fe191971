"""For `manage.py runserver` and other WSGI servers. `naturali serve` starts the same parts itself."""

import atexit
import os

import django
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "naturali.site.settings")
django.setup()


def _start_watching() -> None:
    from naturali.server import watching

    watching.start()
    atexit.register(watching.stop)


def _start_embedded_jobs() -> None:
    from naturali.jobs import broker, worker

    if broker.is_embedded():
        worker.start_worker()
        worker.start_scheduler()


_start_watching()
application = get_wsgi_application()
_start_embedded_jobs()
