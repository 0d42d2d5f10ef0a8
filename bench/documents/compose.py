"""Composes a document of some kind as HTML, with its true blocks."""

from dataclasses import dataclass, field
from random import Random

from prose import Prose

Cell = tuple[str, int, int]  # text, rows, columns
FONTS = [
    "Liberation Serif",
    "Liberation Sans",
    "DejaVu Sans",
    "DejaVu Serif",
    "C059",
    "P052",
    "Nimbus Sans Narrow",
    "URW Bookman",
]
TABLE_STYLES = {
    "grid": "td { border: RULE }",
    "shaded": "td { border: RULE } .head td { background: #ddd }",
    "banner": "td { border: RULE } .head td { background: #234; color: white }",
    "rows": "td { border-bottom: RULE }",
    "book": "& { border-top: RULE; border-bottom: RULE } .head td { border-bottom: RULE }",
    "columns": "& { border: RULE } td { border-left: RULE } .head td { border-bottom: RULE }",
    "striped": "tr:nth-child(even) td { background: #eee }",
    "bare": "",
}
FIT_TABLES = """<script>for (const table of document.querySelectorAll("table"))
  for (let size = 1; table.offsetWidth > table.parentNode.offsetWidth + 1; )
    table.style.fontSize = (size *= 0.95) + "em"</script>"""


@dataclass
class Block:
    kind: str  # heading, paragraph, item or table
    text: str = ""
    rows: list[list[Cell]] = field(default_factory=list)


class Composer:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.prose = Prose(self.random, chinese=self.chance(0.1))
        self.html: list[str] = []
        self.truth: list[Block] = []
        self.is_numbered = self.chance(0.4)
        self.sections = self.floats = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def add(self, kind: str, tag: str, text: str, attributes: str = "") -> None:
        self.html.append(f"<{tag} {attributes}>{text}</{tag}>")
        self.truth.append(Block(kind, text))

    def heading(self) -> None:
        self.sections += 1
        self.add(
            "heading",
            self.random.choice(["h2", "h2", "h3"]),
            f"{self.sections} " * self.is_numbered + self.prose.name(),
        )

    def paragraphs(self, most: int) -> None:
        for _ in range(self.random.randint(1, most)):
            self.add("paragraph", "p", self.prose.paragraph())

    def items(self) -> None:
        tag = self.random.choice(["ul", "ol"])
        self.html.append(f"<{tag}>")
        for _ in range(self.random.randint(2, 4)):
            self.add("item", "li", self.prose.sentence() if self.chance(0.6) else self.prose.name())
        self.html.append(f"</{tag}>")

    def caption(self, word: str, han_word: str) -> None:
        self.floats += 1
        start = f"{han_word}{self.floats} " if self.prose.chinese else f"{word} {self.floats}. "
        self.add("paragraph", "div", start + self.prose.name(), 'class="caption"')

    def figure(self) -> None:
        heights = [self.random.randint(5, 55) for _ in range(9)]
        bars = "".join(
            f'<rect x="{8 + 15 * i}" y="{60 - h}" width="9" height="{h}" fill="#47a"/>' for i, h in enumerate(heights)
        )
        points = " ".join(f"{8 + 16 * i},{h}" for i, h in enumerate(heights))
        curve = f'<polyline points="{points}" fill="none" stroke="#b33" stroke-width=".7"/>'
        photo = '<filter id="f"><feTurbulence baseFrequency=".04" numOctaves="4"/></filter>'
        photo += '<rect width="150" height="62" fill="#654"/>'
        photo += '<rect width="150" height="62" filter="url(#f)" clip-path="inset(0)"/>'
        axes = '<path d="M2 0V60H150" fill="none" stroke="black" stroke-width=".4"/>'
        self.html.append(
            f'<figure><svg viewBox="0 0 150 62">{self.random.choice([bars + axes, curve + axes, photo])}</svg>'
        )
        if self.chance(0.8):
            self.caption("Figure", "图")
        self.html.append("</figure>")

    def table_rows(self, kinds: list[str], style: str) -> tuple[list[list[Cell]], int]:
        """Also how many of them are the head."""
        rows: list[list[Cell]] = [[(self.prose.name(1), 1, 1) for _ in kinds]]
        if len(kinds) >= 5 and style != "columns" and self.chance(0.4):
            groups = [(self.prose.name(2), 1, 2) for _ in range(2)]
            rows = [[(text, 2, 1) for text, _, _ in rows[0][:-4]] + groups, rows[0][-4:]]
        head, is_grid, has_gaps = len(rows), style in ("grid", "shaded", "banner"), self.chance(0.3)
        spans_rows, covered = is_grid and self.chance(0.3), 0
        count = self.random.randint(3, 9)
        for number in range(count):
            row = [
                ("" if column and has_gaps and self.chance(0.15) else self.prose.value(kind), 1, 1)
                for column, kind in enumerate(kinds)
            ]
            if covered:
                row, covered = row[1:], covered - 1
            elif spans_rows:
                covered = min(self.random.randint(0, 2), count - number - 1)
                row[0] = row[0][0], covered + 1, 1
            rows.append(row)
        if is_grid and len(kinds) > 2 and self.chance(0.3):
            rows.append([(self.prose.name(1), 1, len(kinds) - 1), (self.prose.value("money"), 1, 1)])
        return rows, head

    def table(self, most_columns: int) -> None:
        pick = self.random.choice
        style = pick(list(TABLE_STYLES))
        kinds = [pick(["name", "word", "code", "date"] if most_columns > 3 else ["word", "code"])]
        kinds += [
            pick(["count", "money", "share", "word", "code"]) for _ in range(self.random.randint(1, most_columns - 1))
        ]
        if 2 < len(kinds) < most_columns - 1 and self.chance(0.4):
            kinds[1] = "long"
        rows, head = self.table_rows(kinds, style)
        number_side, rule = (
            pick(["right", "right", "center"]),
            pick(["1px solid black", "1px solid #999", "2px solid #333"]),
        )
        name = f"t{len(self.html)}"
        css = f"td {{ padding: {pick([0.25, 0.35, 0.5])}em {pick([0.6, 0.9])}em;"
        css += f" vertical-align: {pick(['top', 'middle'])} }}"
        css += f" .head td {{ font-weight: {pick(['bold', 'bold', 'normal'])} }}"
        css += f" {TABLE_STYLES[style].replace('RULE', rule)}"
        self.html.append(f"<figure><style>#{name} {{ width: {pick(['100%', '100%', 'auto'])}; {css} }}</style>")
        if self.chance(0.5):
            self.caption("Table", "表")
        self.html.append(f'<table id="{name}">')
        for number, row in enumerate(rows):
            self.html.append('<tr class="head">' if number < head else "<tr>")
            for kind, (text, down, across) in zip(kinds[-len(row) :], row, strict=True):
                side = (
                    "center"
                    if across == 2
                    else number_side
                    if kind in ("count", "money", "share") and across == 1
                    else "left"
                )
                wrap = "normal" if kind == "long" else "nowrap"
                self.html.append(
                    f'<td rowspan={down} colspan={across} style="text-align: {side}; white-space: {wrap}">{text}</td>'
                )
            self.html.append("</tr>")
        self.html.append("</table></figure>")
        self.truth.append(Block("table", rows=rows))

    def style(self, columns: int) -> str:
        pick = self.random.choice
        body, headings = pick(FONTS), pick(FONTS)
        han = pick(["Noto Serif CJK SC", "Noto Sans CJK SC"])
        paragraph = pick(
            [
                "margin: 0 0 .7em",
                "margin: 0 0 1.1em",
                "margin: 0; text-indent: 1.6em",
                "margin: 0 0 .4em; text-indent: 2em",
            ]
        )
        margins = f"@top-{pick(['left', 'center', 'right'])} {{ content: '{self.prose.name()}' }}" * self.chance(0.6)
        number = pick(["counter(page)", "'Page ' counter(page)", "'- ' counter(page) ' -'"])
        margins += f"@bottom-{pick(['center', 'right'])} {{ content: {number} }}" * self.chance(0.7)
        (paper, width), side = pick([("A4", 210), ("letter", 215.5)]), pick([15, 20, 25])
        return f"""
            @page {{ size: {paper}; margin: {pick([20, 25])}mm {side}mm; font: 8pt "{body}", "{han}"; {margins} }}
            body {{ font: {pick([9, 10, 10.5] + [11, 12] * (columns < 3))}pt
                /{pick([1.2, 1.3, 1.45, 1.6])} "{body}", "{han}"; margin: 0; width: {width - 2 * side}mm }}
            main {{ columns: {columns}; column-gap: {pick([1.5, 2, 3])}em;
                column-rule: {pick(["none", "none", "1px solid #888"])} }}
            p {{ {paragraph}; text-align: {pick(["left", "justify"])} }}
            h1, h2, h3 {{ font-family: "{pick([body, headings])}", "{han}";
                color: {pick(["black", "black", "#235"])}; break-after: avoid; line-height: 1.2 }}
            h1 {{ font-size: {pick([1.7, 2, 2.6])}em; text-align: {pick(["left", "center"])}; margin: 0 0 .7em }}
            h2 {{ font-size: {pick([1.25, 1.4])}em; margin: 1em 0 .4em;
                font-weight: {pick(["bold", "bold", "normal"])} }}
            h3 {{ font-size: {pick([1, 1.1])}em; margin: 1em 0 .3em }}
            figure {{ margin: 1.3em 0; break-inside: avoid }} svg {{ width: 100%; max-height: 45mm }}
            .caption {{ margin: .6em 0; font-size: .92em; text-align: {pick(["left", "center"])} }}
            table {{ font-size: 1em; border-collapse: collapse; line-height: 1.2 }}
            ul, ol {{ margin: .7em 0; padding-left: 2.2em }}"""

    def compose(self) -> str:
        columns = self.random.choice([1, 1, 1, 2, 2, 3])
        self.add("heading", "h1", self.prose.name(4))
        if columns > 1 and self.chance(0.3):
            self.paragraphs(1)
        self.html.append("<main>")
        for _ in range(self.random.randint(2, 3 if columns > 1 else 2)):
            if self.chance(0.8):
                self.heading()
            self.paragraphs(3 if columns > 1 else 2)
            extra = self.random.random()
            if extra < 0.2:
                self.items()
            elif extra < 0.35:
                self.figure()
            elif columns == 1 or columns == 2 and extra < 0.55:
                self.table(6 if columns == 1 else 3)
        self.html.append("</main>")
        if columns > 1 and self.chance(0.4):
            self.table(6)
        return (
            f'<!doctype html><meta charset="utf-8"><style>{self.style(columns)}</style>{"".join(self.html)}{FIT_TABLES}'
        )
