"""Charts as SVG and PNG. vl-convert can abort its process, so it runs in another one."""

import atexit
import base64
import json
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from threading import Lock, Thread, Timer
from typing import Any

from epidash.core.errors import InputError
from epidash.core.progress import checkpoint
from epidash.core.wording import quoted
from epidash.present.chart_text import with_text_as_values
from epidash.present.charts import INK, MOST_LEGEND_COLUMNS, ROW_LABELS, Chart
from epidash.present.text import printable, rewritten
from epidash.report.document import TEXT_WIDTH
from epidash.report.formats.fonts import FAMILY, Glyphs, font_folders

FULL_WIDTH = round(TEXT_WIDTH / 0.75)
"""Pixels."""
PHONE_WIDTH = 350
_MOST_SECONDS = 60
_CHARACTER_WIDTH = 8
_MARGIN = 0.04
_INK = "#1B2430"
_TEXT = {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal"}
_LABELS_ABOVE = {
    "labelExpr": "datum.label",
    "labelLimit": PHONE_WIDTH - 16,
    "labelAlign": "left",
    "labelBaseline": "bottom",
    "labelPadding": -2,
    "labelOffset": {"expr": "-bandwidth('y') / 2 - 2"},
    "domain": False,
    "zindex": 1,
}
_ROOM_ABOVE = {"type": "band", "paddingInner": 0.4, "paddingOuter": 0.4}
_CONFIG = {
    "font": f"{FAMILY}, Arial, sans-serif",
    "view": {"stroke": None, "continuousHeight": 250},
    "axis": {**_TEXT, "gridColor": "#E6E9ED", "domainColor": "#AAB1BA", "tickColor": "#AAB1BA"},
    "axisYDiscrete": ROW_LABELS,
    "axisXDiscrete": {"labelOverlap": "greedy", "labelSeparation": 6},
    "axisXQuantitative": {"labelSeparation": 6},
    "legend": _TEXT,
    "header": _TEXT,
    "aria": False,
}


def svg_of(chart: Chart, width: int = FULL_WIDTH, fit: Callable[[str], str] = printable) -> bytes:
    """`fit` rewrites each piece of text for the fonts at hand."""
    return _drawn(chart.title, _request(chart, width, fit, as_png=False))


def png_of(chart: Chart, width: int = FULL_WIDTH) -> bytes:
    return _drawn(chart.title, _request(chart, width, Glyphs().drawable, as_png=True))


@cache
def warm_up() -> None:
    """The first chart takes a second, which can pass while the analyses run."""
    request = json.dumps({"spec": {"mark": "point"}, "as_png": False})
    Thread(target=_WORKER.ask, args=(request,), daemon=True).start()


def svg_width(svg: bytes) -> float:
    """In pixels. A chart of several panels sets its own width."""
    return float(re.findall(rb'\bwidth="([\d.]+)"', svg[:500])[0])


def with_margins(svg: bytes) -> bytes:
    """A reader who lacks our font may get a wider one, which would lose a figure's last digit."""
    width = svg_width(svg)
    wider = b'viewBox="%g 0 %g ' % (-_MARGIN * width, (1 + 2 * _MARGIN) * width)
    return re.sub(rb'viewBox="0 0 [\d.]+ ', wider, svg, count=1)


def _request(chart: Chart, width: int, fit: Callable[[str], str], as_png: bool) -> str:
    spec: dict[str, Any] = json.loads(chart.spec, object_hook=partial(_with_narrow_legend, width))
    spec = with_text_as_values(rewritten(spec, lambda text: _INK if text == INK else fit(text)))
    if "mark" in spec or "layer" in spec:
        width = max(width, spec.get("usermeta", {}).get("narrowest", 0))
        spec |= {"width": width, "autosize": {"type": "fit", "contains": "padding"}}
        if not isinstance(spec.get("height"), int | float):
            spec["autosize"]["type"] = "fit-x"
        elif width == PHONE_WIDTH:
            _put_labels_above(spec)
    return json.dumps({"spec": spec | {"config": _CONFIG, "background": "white"}, "as_png": as_png})


def _put_labels_above(spec: dict[str, Any]) -> None:
    """On a phone, the names of a chart's rows would leave no room beside them."""
    names = set()
    for layer in spec.get("layer", ()):
        match layer.get("encoding", {}).get("y"):
            case {"axis": {"ticks": False} as axis, "field": field} as channel:
                names |= {row[field] for row in spec["datasets"]["rows"]}
                axis |= _LABELS_ABOVE
                channel["scale"] = channel.get("scale", {}) | _ROOM_ABOVE
    spec["height"] += 24 * len(names)


def _with_narrow_legend(width: int, node: dict[str, Any]) -> dict[str, Any]:
    """Paper is narrower than the screen, so long names take fewer to a line."""
    match node:
        case {"legend": {"columns": asked} as legend, "scale": {"domain": [_, *_] as names}}:
            most = asked if isinstance(asked, int) else MOST_LEGEND_COLUMNS
            longest = max(len(str(name)) for name in names)
            legend["columns"] = max(1, min(most, width // _CHARACTER_WIDTH // (longest + 5)))
    return node


@lru_cache(maxsize=48)
def _drawn(title: str, request: str) -> bytes:
    """The key is the whole chart, so nobody can get a picture of data that they do not hold."""
    reply = _WORKER.ask(request)
    if "image" not in reply:
        raise InputError(
            f"The chart {quoted(title)} could not be drawn. If it is pinned, refresh or remove it."
        )
    return base64.b64decode(reply["image"])


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = Lock()
        atexit.register(self._stop)

    def ask(self, request: str) -> dict[str, str]:
        """An empty reply means that the process died or ran out of time."""
        checkpoint()
        with self._lock:
            process = self._running()
            assert process.stdin and process.stdout
            watchdog = Timer(_MOST_SECONDS, process.kill)
            watchdog.start()
            try:
                process.stdin.write(request.encode() + b"\n")
                process.stdin.flush()
                reply: dict[str, str] = json.loads(process.stdout.readline())
            except BaseException as error:
                # Even after an interrupt, the unread reply must not go to the next caller.
                self._stop()
                if not isinstance(error, OSError | ValueError):
                    raise
                return {}
            finally:
                watchdog.cancel()
            return reply

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            script = Path(__file__).with_name("chart_worker.py")
            command = [sys.executable, "-P", str(script), *font_folders()]
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
            )
        return self._process

    def _stop(self) -> None:
        if self._process is not None:
            with suppress(OSError), self._process:
                self._process.kill()
            self._process = None


_WORKER = _Worker()
