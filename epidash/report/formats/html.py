"""The document as one self-contained web page, with no scripts and no requests."""

import base64
from html import escape
from pathlib import Path

from epidash.present.charts import Chart
from epidash.present.finding import Figure
from epidash.present.text import printable
from epidash.report.document import Block, Document, Heading, KeyFigures, Paragraph, Pictures, Point
from epidash.report.formats.pictures import FULL_WIDTH, PHONE_WIDTH, svg_of, with_margins

STYLE = Path(__file__).with_name("briefing.css")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def as_html(document: Document) -> str:
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{_text(document.title)}</title>"
        f"<style>{_page_style(document)}\n{STYLE.read_text('utf-8')}</style></head>"
        f"<body>{article(document, for_phones=True)}</body></html>"
    )


def article(document: Document, for_phones: bool = False) -> str:
    """The body alone, which `STYLE` styles without touching the page around it."""
    banner = _tag("p", document.banner, "banner")
    logo = (
        f'<img src="data:image/png;base64,{escape(document.logo)}" alt="Logo">'
        if document.logo
        else ""
    )
    sender = _tag("b", document.organisation) + logo
    masthead = f"<header>{sender}</header>" if sender else ""
    head = f"{banner}{masthead}{_tag('p', document.byline, 'byline')}{_tag('h1', document.title)}"
    body = "".join(_block(block, for_phones) for block in document.blocks)
    return f'<article class="briefing">{head}{body}</article>'


def _page_style(document: Document) -> str:
    """The banner stays in view on a screen, and heads each printed page. Its words are ours."""
    header = f'@top-center {{ content: "{document.banner}"; font: bold 10pt Arial, sans-serif; }}'
    return (
        f"body {{ margin: 0; }} @page {{ size: {document.paper}; margin: 18mm; {header} }} "
        "@media screen { .briefing p.banner { position: sticky; top: 0; } }"
    )


def _block(block: Block, for_phones: bool) -> str:
    match block:
        case Heading():
            return _tag("h2", block.text, "part" if block.new_page else "")
        case Paragraph():
            return _tag("p", block.text, block.style)
        case Point():
            style = "point key" if block.is_key else "point"
            lines = "".join(_tag("p", line) for line in block.lines)
            return f'<section class="{style}">{_tag("h2", block.label)}<div>{lines}</div></section>'
        case KeyFigures():
            return f'<div class="key-figures">{"".join(map(_figure, block.figures))}</div>'
        case Pictures():
            width = FULL_WIDTH // len(block.charts)
            pictures = "".join(_picture(chart, width, for_phones) for chart in block.charts)
            return f'<div class="pictures">{pictures}</div>'
    return f'<div class="wide" tabindex="0">{block.html()}</div>{_tag("p", block.note, "note")}'


def _figure(figure: Figure) -> str:
    value = f"{_tag('b', figure.value)} {_text(figure.unit)}"
    return f"<div>{_tag('small', figure.label)}{value}{_tag('small', figure.detail)}</div>"


def _picture(chart: Chart, width: int, for_phones: bool) -> str:
    """As an image, an SVG can neither run a script nor fetch anything."""

    def drawn(pixels: int) -> str:
        svg = with_margins(svg_of(chart, pixels))
        return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"

    image = f'<img src="{drawn(width)}" alt="{_text(chart.alt)}">'
    if for_phones and width > PHONE_WIDTH:
        narrow = f'<source media="(max-width: 560px)" srcset="{drawn(PHONE_WIDTH)}">'
        image = f"<picture>{narrow}{image}</picture>"
    return f"<figure>{_tag('figcaption', chart.title)}{image}</figure>"


def _tag(name: str, text: str, style: str = "") -> str:
    attribute = f' class="{style}"' if style else ""
    return f"<{name}{attribute}>{_text(text)}</{name}>" if text else ""


def _text(text: str) -> str:
    return escape(printable(text))
