"""The limit on open files. Shells and systemd set 256 or 1,024, which a program may raise for itself."""

import logging
import sys

from django.conf import settings

if sys.platform != "win32":  # which has no such limit on sockets
    import resource

logger = logging.getLogger(__name__)

FILES_OF_A_THREAD = 4  # its client, its provider, and SQLite's database and log
WANTED_AT_LEAST = 10_240  # the most that every macOS grants


def limit() -> int:
    if sys.platform == "win32":
        return WANTED_AT_LEAST
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def raise_limit() -> None:
    if sys.platform == "win32":
        return
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = 2 * FILES_OF_A_THREAD * settings.NATURALI_THREADS  # half is for jobs and idle connections
    wanted = max(needed, WANTED_AT_LEAST)
    granted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < granted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (granted, hard))
    if granted < needed:
        logger.warning(
            "This process may open %d files, and needs %d under full load. "
            "Raise the hard limit (`ulimit -Hn`), or lower NATURALI_THREADS.",
            granted,
            needed,
        )
