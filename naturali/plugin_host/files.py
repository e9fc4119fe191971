"""A scope's memory as Markdown files. Plugins and the agent's page read the same ones."""

from itertools import count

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
    for note in holdings.notes.filter(pk=_note_ids(holdings).get(name, "")):
        return MemoryFile(name, note.body)
    raise NotFound(f"There is no memory file “{name[:100]}” here.")


def _note_ids(holdings: Holdings) -> dict[str, str]:
    """By file name. Of two notes with one title, the older keeps the plain name."""
    ids: dict[str, str] = {}
    for id, title in holdings.notes.order_by("created_at", "pk").values_list("pk", "title"):
        slug = slugify(title[:SLUG_LENGTH], allow_unicode=True) or "note"
        names = (f"{slug}-{n}.md" if n > 1 else f"{slug}.md" for n in count(1))
        ids[next(name for name in names if name not in ids and name not in (RULES, FACTS))] = id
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
    about = [label, row.end_user and f"end user {row.end_user}", row.tenant and f"tenant {row.tenant}"]
    return " ".join(f"- {text} ({', '.join(filter(None, about))})".split())


def _document(title: str, lines: list[str]) -> str:
    return "\n".join([f"# {title}", "", *(lines or ["None yet."]), ""])
