"""The product's settings, with the floor's view added."""

from naturali.site.settings import *  # noqa: F403

ROOT_URLCONF = "naturali.bench.urls"
