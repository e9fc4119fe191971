"""The product's settings, with the floor's view and the count of statements added."""

from naturali.site.settings import *  # noqa: F403
from naturali.site.settings import MIDDLEWARE

ROOT_URLCONF = "naturali.bench.urls"
MIDDLEWARE.insert(0, "naturali.bench.counting.count_statements")
