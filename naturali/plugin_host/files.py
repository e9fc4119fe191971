"""A scope's memory as Markdown files. Plugins and the agent's page read the same ones."""

from django.utils.text import slugify

from memory.models import Memory
from naturali.core.errors import NotFound
from naturali.plugin_host.holdings import Holdings
from naturali.plugin_host.values import MemoryFile
from wiki.engine.rule_words import word_for_agent
from wiki.models import Page, ProceduralRule

RULES, FACTS = "rules.md", "facts.md"
MAX_FACTS = 5000
SLUG_LENGTH = 80


def list_files(holdings: Holdings) -> list[str]:
    return [RULES, FACTS, *sorted(_note_ids(holdings))]


def read_file(holdings: Holdings, name: str) -> MemoryFile:
    if name == RULES:
        return MemoryFile(name, _write_rules(holdings))
    if name == FACTS:
        return MemoryFile(name, _write_facts(holdings))
    note = holdings.notes.filter(pk=_note_ids(holdings).get(name, "")).first()
    if note is None:
        raise NotFound(f"There is no memory file “{name[:100]}” here.")
    return MemoryFile(name, note.body)


def _note_ids(holdings: Holdings) -> dict[str, str]:
    """By file name. Of two notes with one title, the older keeps the plain name."""
    ids: dict[str, str] = {}
    for id, title in holdings.notes.order_by("created_at", "pk").values_list("pk", "title"):
        slug = slugify(title[:SLUG_LENGTH], allow_unicode=True) or "note"
        name, number = f"{slug}.md", 1
        while name in ids or name in (RULES, FACTS):
            number += 1
            name = f"{slug}-{number}.md"
        ids[name] = id
    return ids


def _write_rules(holdings: Holdings) -> str:
    rules = holdings.rules.filter(status=Page.Status.ACTIVE)
    return _document("Rules", [_item(word_for_agent(rule.spec), rule, rule.kind) for rule in rules])


def _write_facts(holdings: Holdings) -> str:
    facts = holdings.facts.order_by("-asserted_at", "pk")[:MAX_FACTS]
    lines = [_item(fact.content, fact, f"{fact.asserted_at:%Y-%m-%d}") for fact in facts]
    if len(lines) == MAX_FACTS and (total := holdings.facts.count()) > MAX_FACTS:
        lines += ["", f"These are the newest {MAX_FACTS:,} of {total:,} facts. Search finds the others."]
    return _document("Facts", lines)


def _item(text: str, row: Memory | ProceduralRule, label: str) -> str:
    """On one line, so that no text can pose as another item."""
    about = [label]
    if row.end_user:
        about.append(f"end user {row.end_user}")
    if row.tenant:
        about.append(f"tenant {row.tenant}")
    line = f"- {text} ({', '.join(about)})"
    return " ".join(line.split())


def _document(title: str, lines: list[str]) -> str:
    body = "\n".join(lines) or "None yet."
    return f"# {title}\n\n{body}\n"
