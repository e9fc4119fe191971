from functools import partial
from statistics import median

from naturali.bench.client import Client
from naturali.bench.installation import Installation
from naturali.bench.parts.base import TURNS, Column
from naturali.bench.project import FIRINGS_PER_TURN
from naturali.bench.timing import in_turns

PAGE_MS = 150
PAGES = [
    *("", "?days=30", "counts", "search?q=kettle", "search?q=nowhere", "signals", "tour"),
    *("approvals", "approvals/{pending}", "approvals/{rejected}/rule", "approvals/history"),
    *("approvals/recurring", "rules", "rules?q=kettle", "rules/new", "rules/backtest", "rules/{rule}"),
    *("rules/{rule}/history", "rules/{rule}/edit", "rules/{keyword_rule}/edit"),
    *("traces", "traces?q=nowhere", "traces?rule={rule}&verdict=ignored", "traces?rule={rule}&q=nowhere"),
    *("traces?end_user=customer-7", "traces/{trace}", "traces/{trace}/why", "wiki", "wiki/spaces/{space}"),
    *("memory", "memory/conflicts", "memory/stores/{store}", "memory/stores/{store}?q=kettle"),
    *("memory/stores/{store}/ledger", "memory/memories/{memory}", "memory/rules/{memory_rule}"),
    *("agents", "agents/{agent}", "tools", "conversations", "settings", "settings/audit"),
    *("approvals/poll", "approvals?show=all", "approvals/follow-up", "approvals/{rejected}"),
    *("approvals/history?q=nowhere", "rules/suggested", "rules/{rule}/teach", "rules/{rule}/answers"),
    *("wiki/lists", "conversations/{conversation}", "conversations?q=nowhere"),
    *("playground", "transcripts/import", "settings/people", "settings/erase"),
]
OF_APPROVALS = [path for path in PAGES if path in ("", "?days=30", "tour") or path.startswith("approvals")]


def measure(column: Column, site: Installation) -> None:
    turns, seconds = column.size(TURNS) * 10, site.step("backtest_every_rule")
    with site.serving():
        times = _time(site, PAGES)
        _add_slowest(column, times, f"{turns:,} turns and {turns * FIRINGS_PER_TURN:,} firings")
        column.add("The median of those pages", "none", f"{median(times.values()):.0f} ms")
        site.step("add_approved_calls")
        _add_slowest(column, _time(site, OF_APPROVALS), f"{turns:,} approvals as well")
    column.add("The job that backtests every rule", "none", f"{seconds:.1f} s")


def _time(site: Installation, paths: list[str]) -> dict[str, float]:
    client = Client(site)
    samples = in_turns(5, *(partial(client.page, path) for path in paths))
    return dict(zip(paths, map(median, samples), strict=True))


def _add_slowest(column: Column, times: dict[str, float], data: str) -> None:
    slowest = sorted(times, key=lambda path: -times[path])
    named = [path for path in slowest if times[path] >= PAGE_MS] or slowest[:1]
    column.add(
        f"Slowest of {len(times)} pages, with {data}",
        f"{PAGE_MS} ms",
        ", ".join(f"{times[path]:.0f} ms (`/{path}`)" for path in named),
        met=times[slowest[0]] < PAGE_MS,
    )
