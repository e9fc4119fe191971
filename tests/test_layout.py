"""docs/architecture.md promises a layout. import-linter holds its layers, and these tests hold the rest."""

import ast
import importlib
import inspect
import re
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest
from django import forms
from django.db import models
from django.urls import get_resolver
from rest_framework import serializers

from naturali.jobs.registry import all_jobs
from tests.support.server import ROOT

PACKAGES = ["naturali", "memory", "wiki", "approvals"]
ENTRY_ROOMS = ("views", "forms", "api", "urls")
SHARED_BASES = ("naturali.api.", "naturali.web.", "naturali.core.")


@pytest.fixture(scope="module")
def imports():
    graph = grimp.build_graph(*PACKAGES, exclude_type_checking_imports=True, cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def room_of(module):
    """`views` for both `wiki.views.rules` and `naturali.doors.views`."""
    return module.removeprefix("naturali.").partition(".")[2].partition(".")[0]


def test_site_holds_settings_and_entry_points_alone(imports):
    held = {room_of(module) for module in imports if module.startswith("naturali.site.")}
    assert held == {"environment", "settings", "urls", "wsgi"}


def test_no_module_imports_itself_through_others(imports):
    order = list(TopologicalSorter(imports).static_order())  # a cycle raises, naming its modules
    assert len(order) == len(imports)


def test_only_pages_and_the_api_import_pages_and_the_api(imports):
    """They may reach up through the layers, so logic that imported them would too."""
    entries = {name for name in imports if room_of(name) in ENTRY_ROOMS and not name.startswith(SHARED_BASES)}
    others = imports.keys() - entries
    assert entries
    assert sorted((name, used) for name in others for used in imports[name] & entries) == []


@pytest.mark.parametrize(
    "base, room",
    [(models.Model, "models"), (forms.BaseForm, "forms"), (serializers.BaseSerializer, "serializers")],
)
def test_each_kind_of_class_lives_in_its_room(imports, base, room):
    modules = [name for name in imports if not name.endswith(("__main__", ".wsgi", ".settings"))]
    classes = {
        (cls.__module__, cls.__name__)
        for module in map(importlib.import_module, modules)
        for _, cls in inspect.getmembers(module, inspect.isclass)
        if issubclass(cls, base) and cls.__module__ in imports and not cls.__module__.startswith(SHARED_BASES)
    }
    assert classes
    assert sorted(each for each in classes if room_of(each[0]) != room) == []


def callbacks(patterns):
    for pattern in patterns:
        if hasattr(pattern, "url_patterns"):
            yield from callbacks(pattern.url_patterns)
        else:
            yield getattr(pattern.callback, "cls", pattern.callback)


def test_every_route_leads_to_views_or_api(imports):
    modules = {view.__module__ for view in callbacks(get_resolver().url_patterns)}
    ours = [module for module in modules if module in imports and not module.startswith(SHARED_BASES)]
    assert ours
    assert [module for module in ours if room_of(module) not in ("views", "api")] == []


def test_jobs_are_declared_in_tasks(imports):
    modules = {job.function.__module__ for job in all_jobs().values()} & imports.keys()
    assert {room_of(module) for module in modules} == {"tasks"}


def test_every_job_that_is_asked_for_by_name_exists():
    files = [file for package in PACKAGES for file in Path(ROOT, package).rglob("*.py")]
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    asked = {
        node.args[0].value
        for node in nodes
        if isinstance(node, ast.Call)
        and ast.unparse(node.func).rpartition(".")[2] in ("enqueue", "queue")
        and isinstance(node.args[0], ast.Constant)
    }
    assert asked
    assert asked - all_jobs().keys() == set()


def test_every_path_that_the_docs_name_exists():
    text = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    paths = re.findall(rf"`((?:{'|'.join(PACKAGES)}|templates|static|tests)/[\w/.]*)`", text)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
