"""The tables and the chart that compare.py makes of its results."""

import html
import statistics
from dataclasses import dataclass, field
from pathlib import Path

from runners import IN_FLOAT32


@dataclass
class Result:
    first_ms: float
    rounds_ms: list[float] = field(default_factory=list)
    mib: float = 0
    error: float = 0

    @property
    def ms(self) -> float:
        return statistics.median(self.rounds_ms[1:])


Results = dict[str, Result]  # by engine
Table = dict[str, Results]  # by model
MEASURES = ["ms", "first_ms", "mib"]


def lead(results: Results, ours: str, measure: str) -> float:
    """The best peer's figure over ours. In float32 the peers are those that compute in it."""
    peers = [name for name in results if not name.startswith("Coracle") and (name in IN_FLOAT32 or ours != "Coracle")]
    return float(min(getattr(results[name], measure) for name in peers) / getattr(results[ours], measure))


def milliseconds(results: Results, engine: str) -> str:
    return f"{results[engine].ms:.1f}" if engine in results else "fails"


def print_rows(titles: list[str], rows: dict[str, tuple[list[str], list[float]]]) -> None:
    """Each row has texts, and then ratios, whose geometric means end the table."""
    print(f"| Model | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}")
    for name, (texts, ratios) in rows.items():
        print(f"| {name} | {' | '.join(texts + [f'{ratio:.2f}' for ratio in ratios])} |")
    means = [statistics.geometric_mean(column) for column in zip(*(ratios for _, ratios in rows.values()), strict=True)]
    print(f"| Geometric mean |{' |' * (len(titles) - len(means))} {' | '.join(f'**{mean:.2f}**' for mean in means)} |")


def print_float32(table: Table, engines: list[str]) -> None:
    engines = [engine for engine in engines if engine in IN_FLOAT32]
    print("Milliseconds for a run; then the best peer's figure over Coracle's.\n")
    rows = {
        name: ([milliseconds(results, engine) for engine in engines], [lead(results, "Coracle", m) for m in MEASURES])
        for name, results in table.items()
    }
    print_rows([*engines, "Time", "First result", "Memory"], rows)


def print_reduced(table: Table, engines: list[str]) -> None:
    print("\nMilliseconds for a run, and the error; then our float32's time, and the best peer's figures, over ours.\n")
    rows = {}
    for name, results in table.items():
        texts = [f"{milliseconds(results, e)} ({results[e].error:.0e})" if e in results else "fails" for e in engines]
        gain = results["Coracle"].ms / results["Coracle reduced"].ms
        rows[name] = texts, [gain] + [lead(results, "Coracle reduced", measure) for measure in MEASURES]
    print_rows([*engines, "Over float32", "Time", "First result", "Memory"], rows)


def write_chart(table: Table, threads: int, path: Path) -> None:
    leads = {name: lead(results, "Coracle", "ms") for name, results in table.items()}
    left, unit, bottom = 230, 360 / max(1.0, *leads.values()), 40 + 22 * len(leads)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="650" height="{bottom + 26}"',
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-weight="bold">',
        f"Speed relative to the fastest peer, on {threads} thread{'s' * (threads > 1)}</text>",
    ]
    for row, (name, ratio) in enumerate(leads.items()):
        y, colour = 36 + 22 * row, "#2a7f9e" if ratio >= 1 else "#c8553d"
        parts.append(f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{html.escape(name)}</text>')
        parts.append(f'<rect x="{left}" y="{y}" width="{ratio * unit:.0f}" height="17" fill="{colour}"/>')
        parts.append(f'<text x="{left + max(ratio, 1) * unit + 6:.0f}" y="{y + 13}">{ratio:.2f}</text>')
    parts.append(f'<path d="M{left + unit:.0f} 30V{bottom}" stroke="black" stroke-dasharray="3"/>')
    parts.append(f'<text x="{left + unit:.0f}" y="{bottom + 16}" text-anchor="middle">fastest peer</text></svg>\n')
    path.write_text("\n".join(parts))
