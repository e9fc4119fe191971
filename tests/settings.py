"""The real settings, in a throwaway data folder. `DATABASE_URL` runs the same suite on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith(("NATURALI_", "OTEL_"))]:
    del os.environ[name]
os.environ["NATURALI_DATA_DIR"] = tempfile.mkdtemp(prefix="naturali-test-")
atexit.register(shutil.rmtree, os.environ["NATURALI_DATA_DIR"], ignore_errors=True)
os.environ["NATURALI_ALLOWED_NETWORKS"] = "127.0.0.1"  # the scripted model and the tools
# Playwright's synchronous API runs an event loop in the test's thread, which Django mistakes for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"

from naturali.site.settings import *  # noqa: E402, F403
from naturali.site.settings import DATABASES, NATURALI_DATA_DIR  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite"):
    # A file, not memory, so that threads really race.
    DATABASES["default"]["TEST"] = {"NAME": str(NATURALI_DATA_DIR / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # otherwise every test client scans the static files
