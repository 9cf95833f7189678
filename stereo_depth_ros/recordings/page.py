"""Self-contained HTML pages. Every string is escaped unless it was built here."""

from __future__ import annotations

import base64
import html
import io
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from .pictures import encode_image

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_VOID_TAGS = {"img", "input", "meta", "br"}
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1280px; margin: 2em auto; padding: 0 1em; color: #1b1b1b;
  background: #fff; overflow-wrap: anywhere }
h1 { font-size: 1.6em } h2 { font-size: 1.25em; margin-top: 1.6em }
img { max-width: 100% } figure { margin: 0 } figcaption { color: #555; font-size: .9em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em 1.2em .25em 0; border-bottom: 1px solid #ddd; text-align: left; vertical-align: top }
.grid { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)); gap: 1em }
.warning { background: #fff3cd; border-left: 4px solid #e69f00; padding: .6em 1em }
"""


class Html(str):
    """Markup that is safe to put into a page as it is."""


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """Build an element. Children that are not `Html` become text; `class_` and `aria_label` spell attributes."""
    spelled = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"' for key, value in attributes.items()
    )
    inside = "".join(child if isinstance(child, Html) else html.escape(str(child)) for child in children)
    return Html(f"<{name}{spelled}>" if name in _VOID_TAGS else f"<{name}{spelled}>{inside}</{name}>")


def table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> Html:
    """Build a table; `header` may be empty."""
    head = tag("tr", *(tag("th", cell) for cell in header))
    return tag("table", head, *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))


def data_uri(image: np.ndarray, lossless: bool = False) -> str:
    """Encode a grey or BGR image for an `src` attribute."""
    if lossless:
        return _uri("png", encode_image(image, ".png", (cv2.IMWRITE_PNG_COMPRESSION, 6)))
    return _uri("jpeg", encode_image(image, ".jpg", (cv2.IMWRITE_JPEG_QUALITY, 80)))


def picture(image: np.ndarray, alt: str, lossless: bool = False) -> Html:
    """Embed a grey or BGR image."""
    return tag("img", src=data_uri(image, lossless), alt=alt)


def plot(figure: Figure, alt: str) -> Html:
    """Embed a Matplotlib figure."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png")
    return tag("img", src=_uri("png", buffer.getvalue()), alt=alt)


def page(title: str, *body: object, style: str = "", script: str = "", data: Any = None) -> bytes:
    """Return a whole page as UTF-8. `style` and `script` are our own code; the script finds `data` in DATA."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", title),
        tag("style", Html(_STYLE + style)),
    )
    literal = json.dumps(data).replace("<", "\\u003c")
    code = tag("script", Html(f"const DATA = {literal};\n{script}")) if script else ""
    document = tag("html", head, tag("body", tag("h1", title), *body, code), lang="en")
    return f"<!DOCTYPE html>\n{document}\n".encode(errors="replace")


def _uri(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
