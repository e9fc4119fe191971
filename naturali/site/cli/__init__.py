"""The `naturali` command. Only commands that run on the server load Django."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

_APPS_WITH_COMMANDS = ("naturali.site", "memory")


def main() -> None:
    name = sys.argv[1].replace("-", "_") if len(sys.argv) > 1 else ""
    if name in server_commands():
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "naturali.site.settings")
        from django.core.management import execute_from_command_line

        execute_from_command_line(["naturali", name, *sys.argv[2:]])


def server_commands() -> list[str]:
    folders = (Path(str(spec.origin)).parent for spec in map(find_spec, _APPS_WITH_COMMANDS) if spec)
    return sorted(path.stem for folder in folders for path in folder.glob("management/commands/[a-z]*.py"))
