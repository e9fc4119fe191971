"""Importing a module registers its jobs."""

import naturali.site.erase.files
import naturali.site.overview.jobs
import naturali.site.retention  # noqa: F401
