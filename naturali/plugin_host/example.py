"""The guide's example plugin. It comes with the source folder, and not with a wheel or the Docker image."""

import shlex
import sys
import tomllib
from importlib.metadata import EntryPoint

from django.conf import settings

from naturali.plugin_host.registry import GROUP, add_plugin

FOLDER = settings.ASSETS_DIR / "docs" / "examples" / "acme-support"


def offer_example() -> None:
    """List it in this process as if it were installed, so that the demo has a plugin to enable."""
    if not FOLDER.is_dir():
        return
    package = tomllib.loads((FOLDER / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    sys.path.append(str(FOLDER))
    for name, value in package["entry-points"][GROUP].items():
        add_plugin(EntryPoint(name, value, GROUP), version=package["version"], summary=package["description"])


def install_command() -> str:
    """It names this server's own Python, as a bare `pip` is usually another's. Empty without the source."""
    if not FOLDER.is_dir():
        return ""
    return shlex.join([sys.executable, "-m", "pip", "install", str(FOLDER)])
