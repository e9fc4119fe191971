from naturali.bench.installation import Installation
from naturali.bench.parts.base import RULES, TURNS, Column


def measure(column: Column, site: Installation) -> None:
    rules, turns = column.size(RULES), column.size(TURNS)
    times = site.step("measure_rules", rules, turns)
    for message, (embedding, matching) in times["matching"].items():
        work = f"Embed {message}, match {rules:,} rules and write the prompt"
        column.add_ratio(work, embedding + matching, embedding, 2, "the embedding")
    for kind, seconds in times["backtests"].items():
        column.add(f"Backtest a {kind} rule on {turns:,} turns", "5 s", f"{seconds:.1f} s", met=seconds <= 5)
    drafting, backtest = (1000 * seconds for seconds in times["drafting"])
    column.add_ratio(f"Draft a rule over {turns:,} past calls", drafting, backtest, 2, "its backtest")
