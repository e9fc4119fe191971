"""All that an installation holds, as its API and its tables tell it."""

from tests.upgrade.releases import query

LISTS = [
    *("members", "api-keys", "secrets", "ai-providers", "webhooks", "plugins", "agents", "tools"),
    *("conversations", "generations", "traces", "memory-stores", "memory-rules"),
    *("spaces", "pages", "rules", "signals", "approvals"),
]
# What is read for each row of a list.
DETAILS = {
    "conversations": ["conversations/{id}/messages"],
    "generations": ["generations/{id}/transcript"],
    "traces": ["traces/{id}"],
    "memory-stores": [
        "memories?memory_store_id={id}",
        "memory-conflicts?memory_store_id={id}",
        "memory-stores/{id}/assertions",
    ],
    "memory-rules": ["memory-rules/{id}/runs"],
    "pages": ["pages/{id}/revisions"],
    "rules": ["rules/{id}/revisions"],
}
# Starting a server writes to these, and so does Django. The last are SQLite's own and its word index's.
UNCOUNTED = ("jobs_", "projects_signinlink", "django_", "auth_", "sqlite_", "memory_passage_")


def read_api(installation):
    """Replies by project and path."""
    with installation.client() as http:
        projects = http.get(f"{installation.url}/v1/projects").json()["data"]
    replies = {}
    for project in projects:
        with installation.client(project["id"]) as http:
            found = {path: _read(http, path) for path in LISTS}
            for name, patterns in DETAILS.items():
                paths = [pattern.format(id=id) for id in found[name] for pattern in patterns]
                found |= {path: _read(http, path) for path in paths}
        replies[project["name"]] = {"project": project, **found}
    return replies


def _read(http, path):
    """A list comes whole, and by id where its rows have one."""
    reply = http.get(path).raise_for_status().json()
    if "total" not in reply:
        return reply
    rows, joint = reply["data"], "&" if "?" in path else "?"
    while len(rows) < reply["total"]:
        rows += http.get(f"{path}{joint}offset={len(rows)}").json()["data"]
    return {row.get("id", index): row for index, row in enumerate(rows)}


def count_rows(installation):
    if installation.env["DATABASE_URL"]:
        tables = query(installation, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    else:
        tables = query(installation, "SELECT name FROM sqlite_master WHERE type = 'table'")
    counted = [name for (name,) in tables if not name.startswith(UNCOUNTED)]
    return {name: query(installation, f'SELECT count(*) FROM "{name}"')[0][0] for name in counted}


def losses(old, new, path=""):
    """Each place where `new` does not say what `old` said. It may say more about an object."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from losses(value, new.get(key, "(missing)"), f"{path}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from losses(before, after, f"{path}/{index}")
    elif old != new:
        yield path, old, new
