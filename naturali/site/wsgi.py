"""For `manage.py runserver` and other WSGI servers. `naturali serve` starts the same parts itself."""

import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "naturali.site.settings")
application = get_wsgi_application()


def _start_embedded_jobs() -> None:
    from naturali.jobs import broker, worker

    if broker.is_embedded():
        worker.Worker().start()
        worker.start_scheduler()


_start_embedded_jobs()
