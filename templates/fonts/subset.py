"""Makes the fonts in this folder from Source Sans Pro: pip install font-source-sans-pro, then run this file.

The Open Font License asks that a changed font take another name, so these are called Report Sans.
"""

from pathlib import Path

import font_source_sans_pro
from fontTools import subset
from fontTools.ttLib import TTFont

ASCII = "".join(map(chr, range(0x20, 0x7F))) + "−–’…×≤≥"
LATIN = ASCII + "".join(map(chr, range(0xA0, 0x180))) + "—‘“”†•€"


def make(source, weight, text, features, *names):
    font = TTFont(Path(font_source_sans_pro.__path__[0], "files", f"SourceSansPro-{source}.ttf"), recalcTimestamp=False)
    cutter = subset.Subsetter(subset.Options(layout_features=features, hinting=False, name_IDs=[0, 1, 2, 4, 6, 13, 14]))
    cutter.populate(text=text)
    cutter.subset(font)
    for record in font["name"].names:
        given = {1: "Report Sans", 2: weight, 4: f"Report Sans {weight}", 6: f"ReportSans-{weight}"}
        record.string = given.get(record.nameID, record.string)
    for name in names:
        font.flavor = "woff2" if name.endswith("woff2") else None
        font.save(Path(__file__).parent / name)


make("Regular", "Regular", LATIN, ["kern"], "regular.ttf", "regular.woff2")
make("Semibold", "Bold", LATIN, ["kern"], "bold.ttf", "bold.woff2")
make("Regular", "Regular", ASCII, [], "chart.woff2")
