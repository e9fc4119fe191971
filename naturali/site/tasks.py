"""Importing a module registers its jobs."""

import naturali.site.overview.jobs  # noqa: F401
