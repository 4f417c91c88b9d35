"""Charts, the logo, and the bars in table cells become pictures with alt text."""

import base64
import io
import re
from xml.etree import ElementTree

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from reportgen.document.blocks import Drawn
from reportgen.document.colours import ROLES
from reportgen.render.word.frame import Frame
from reportgen.render.word.markup import Element, w

_DPI = 300
_SVG = (
    f'<a:extLst {nsdecls("a", "r")}><a:ext uri="{{{{96DAC541-7B7A-43D3-8B79-37D633B846F1}}}}"><s:svgBlip'
    ' xmlns:s="http://schemas.microsoft.com/office/drawing/2016/SVG/main" r:embed="{}"/></a:ext></a:extLst>'
)


def _picture(frame: Frame, image: Image.Image, width: float, alt: str) -> Element:
    data = io.BytesIO()
    image.save(data, "png")
    inline = frame.document.part.new_pic_inline(data, Pt(width), Pt(width * image.height / image.width))
    number = next(frame.numbers)
    inline.docPr.id = number
    inline.docPr.name = f"Picture {number}"
    inline.docPr.set("descr", alt)
    return w("r", w("drawing", inline))


def chart(frame: Frame, figure: Figure, alt: str) -> Element:
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=_DPI, pil_kwargs={"compress_level": 1})
    return _picture(frame, Image.open(data).convert("RGB"), min(72 * figure.get_figwidth(), frame.width), alt)


def drawn(frame: Frame, shape: Drawn, width: float, alt: str) -> Element:
    """Draw a cell's bar or interval, on a scale that is `width` points wide."""
    pixels_wide, pixels_high, colour = round(8 * width), 64, ROLES[shape.role]
    if shape.point is None:
        bar = Image.new("RGB", (8 + round(shape.end * (pixels_wide - 8)), pixels_high), colour)
        return _picture(frame, bar, bar.width / 8, alt)
    image = Image.new("RGBA", (pixels_wide, pixels_high), "#ffffff00")
    pen = ImageDraw.Draw(image)
    start, end, point = (24 + place * (pixels_wide - 48) for place in (shape.start, shape.end, shape.point))
    pen.line((start, 40, end, 40), colour, 11)
    pen.ellipse((point - 20, 20, point + 20, 60), colour)
    return _picture(frame, image, width, alt)


def logo(frame: Frame, url: str) -> Element:
    kind, _, encoded = url.partition(",")
    data = base64.b64decode(encoded)
    if "svg" in kind:  # Word draws it from version 2016 on, in place of a PNG that must still be there
        root = ElementTree.fromstring(data)
        box = re.findall(r"[\d.]*\d", root.get("viewBox") or f"{root.get('width')} {root.get('height')}")[-2:]
        ratio = float(box[0]) / float(box[1]) if len(box) == 2 and float(box[1]) else 3
        image = Image.new("RGBA", (round(100 * min(max(ratio, 0.1), 20)), 100), "#ffffff00")
    else:
        image = Image.open(io.BytesIO(data), formats=["png", "jpeg"]).convert("RGBA")
    picture = _picture(frame, image, min(28 * image.width / image.height, 130), "Logo")
    if "svg" in kind:
        part = frame.document.part
        svg_part = Part(PackURI("/word/media/report-logo.svg"), "image/svg+xml", data, part.package)
        picture.xpath(".//a:blip")[0].append(parse_xml(_SVG.format(part.relate_to(svg_part, RELATIONSHIP_TYPE.IMAGE))))
    return picture
