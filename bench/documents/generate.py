"""Typesets composed documents with Chromium, and makes scans of most of them."""

import dataclasses
import json
import os
import subprocess
import tempfile
from pathlib import Path
from random import Random

import numpy as np
from compose import Composer
from PIL import Image, ImageFilter


def typeset(html: str, work: Path) -> Path:
    (work / "page.html").write_text(html)
    offline = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    printing = ["--no-pdf-header-footer", f"--print-to-pdf={work}/page.pdf", f"--user-data-dir={work}/profile"]
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    subprocess.run(
        ["chromium", "--headless", *as_root, *offline, *printing, work / "page.html"], check=True, capture_output=True
    )
    return work / "page.pdf"


def spoil(page: Image.Image, dpi: int, random: Random) -> Image.Image:
    """Skew, blur, uneven light and noise."""
    page = page.convert("L").rotate(random.uniform(-3, 3), Image.Resampling.BICUBIC, fillcolor=255)
    levels = np.asarray(page.filter(ImageFilter.GaussianBlur(random.uniform(0, 0.7) * dpi / 200)), "float32")
    light = np.linspace(random.uniform(0.8, 1), random.uniform(0.8, 1), page.width)
    noise = np.random.default_rng(random.getrandbits(32)).normal(0, random.uniform(0, 8), levels.shape)
    page = Image.fromarray((20 + 0.92 * levels * light + noise).clip(0, 255).astype("uint8"))
    return page.rotate(random.choice([0] * 9 + [90, 180, 270]), expand=True)


def generate(seed: int, folder: Path) -> None:
    """Leaves NUMBER-KIND.pdf, or .png for a clean picture of one page, and the true blocks in NUMBER.json."""
    composer, random = Composer(seed), Random(-seed)
    kind, dpi = random.choice(["text", "clean", "clean", "scan", "scan"]), random.choice([120, 150, 150, 200, 300])
    with tempfile.TemporaryDirectory() as work:
        typeset_file, target = typeset(composer.compose(), Path(work)), folder / f"{seed}-{kind}.pdf"
        if kind == "text":
            target.write_bytes(typeset_file.read_bytes())
        else:
            subprocess.run(["pdftoppm", "-r", str(dpi), typeset_file, f"{work}/drawn"], check=True)
            pages = [Image.open(path).copy() for path in sorted(Path(work).glob("drawn*"))]
            pages = [spoil(page, dpi, random) for page in pages] if kind == "scan" else pages
            if kind == "clean" and len(pages) == 1:
                pages[0].save(target.with_suffix(".png"))
            else:
                pages[0].save(
                    target, save_all=True, append_images=pages[1:], resolution=dpi, quality=random.choice([60, 85])
                )
    (folder / f"{seed}.json").write_text(
        json.dumps([dataclasses.asdict(block) for block in composer.truth], ensure_ascii=False)
    )
