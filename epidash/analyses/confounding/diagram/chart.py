"""Draw a diagram. Its variables lie on an ellipse, so that no arrow passes through one."""

from collections.abc import Callable, Collection

import altair as alt
import networkx as nx
import numpy as np
import pandas as pd

from epidash.analyses.confounding.diagram.adjustment import acyclic_graph
from epidash.analyses.confounding.diagram.graph import CausalDiagram
from epidash.present import charts
from epidash.present.charts import Chart

_KINDS = ["Exposure and outcome", "Adjusted for", "Not adjusted for", "Unmeasured"]
_HEAD_GAP = 17
_MARGIN = "max(90, width * 0.19)"
_RADIUS = f"(width / 2 - {_MARGIN})"
_DX, _DY = f"(datum.x2 - datum.x) * {_RADIUS}", "(datum.y2 - datum.y) * height / datum.span"
_IS_BESIDE = "abs(datum.x) > 0.4"
# The pixels that a name has before it meets the edge, which it wraps to fit.
_ROOM = f"({_IS_BESIDE} ? min(170, width / 2 - abs(datum.x) * {_RADIUS} - 14) : 170)"
_LINE = f"regexp('(.{{1,' + max(1, floor({_ROOM} / 6.3)) + '}})( |$)', 'g')"
_LINES = rf"split(trim(replace(datum.label, {_LINE}, '$1\n')), '\n')"
_FURTHER_LINES = "(length(datum.lines) - 1)"


def diagram_chart(
    diagram: CausalDiagram, adjusted: Collection[str], label: Callable[[str], str]
) -> Chart:
    nodes = _places(diagram)
    kinds = dict.fromkeys(adjusted, _KINDS[1]) | dict.fromkeys(diagram.unmeasured, _KINDS[3])
    kinds |= dict.fromkeys((diagram.exposure, diagram.outcome), _KINDS[0])
    nodes = nodes.assign(
        label=nodes.index.map(label), kind=[kinds.get(n, _KINDS[2]) for n in nodes.index]
    )
    low, high = nodes.y.min() - 0.3, nodes.y.max() + 0.3
    ends = [[*nodes.loc[a, ["x", "y"]], *nodes.loc[b, ["x", "y"]]] for a, b in diagram.arrows]
    arrows = pd.DataFrame(ends, columns=["x", "y", "x2", "y2"], dtype=float).assign(span=high - low)
    across = [alt.expr(_MARGIN), alt.expr(f"width - {_MARGIN}")]
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-1, 1], range=across, nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[low, high], nice=False))
    lines = charts.layer("arrows").mark_rule(color=charts.GREY).encode(x, y, x2="x2", y2="y2")
    back = f"{_HEAD_GAP} / hypot({_DX}, {_DY})"
    heads = (
        charts.layer("arrows")
        .transform_calculate(angle=f"atan2({_DX}, {_DY}) * 180 / PI", back=back)
        .transform_calculate(
            x="datum.x2 - (datum.x2 - datum.x) * datum.back",
            y="datum.y2 - (datum.y2 - datum.y) * datum.back",
        )
        .mark_point(
            shape="M0,-1.2L0.6,1L-0.6,1Z", filled=True, size=110, color=charts.GREY, opacity=1
        )
        .encode(x, y, angle=alt.Angle("angle:Q", scale=None))
    )
    shown = [kind for kind in _KINDS if kind in set(nodes.kind)]
    base = charts.layer("nodes").encode(x, y)
    points = base.mark_point(filled=True, size=260, opacity=1).encode(
        charts.coloured("kind", shown), charts.shaped("kind", shown)
    )
    wrapped = base.transform_calculate(lines=_LINES)
    names = wrapped.mark_text(
        color=charts.INK,
        fontSize=13,
        limit=alt.expr(_ROOM),
        align=alt.expr("datum.x < -0.4 ? 'right' : datum.x > 0.4 ? 'left' : 'center'"),
        dx=alt.expr(f"{_IS_BESIDE} ? 14 * datum.x / abs(datum.x) : 0"),
        dy=alt.expr(
            f"{_IS_BESIDE} ? -7 * {_FURTHER_LINES} : datum.y > 0 ? -18 - 15 * {_FURTHER_LINES} : 19"
        ),
    ).encode(text="lines:N")
    height = max(charts.HEIGHT, 22 * len(nodes))
    drawing = alt.layer(lines, heads, points, names).properties(height=height)
    text = "; ".join(f"{label(cause)} causes {label(effect)}" for cause, effect in diagram.arrows)
    return charts.chart("Causal diagram", text, drawing, arrows=arrows, nodes=nodes).resting_on()


def _places(diagram: CausalDiagram) -> pd.DataFrame:
    """What the exposure or the outcome affects lies below them, and the rest above."""
    graph, ends = acyclic_graph(diagram), [diagram.exposure, diagram.outcome]
    later = nx.descendants(graph, ends[0]) | nx.descendants(graph, ends[1])
    causes_only = {ends[0]: -1, ends[1]: 1}

    def leaning(name: str) -> int:
        return sum(causes_only.get(other, 0) for other in nx.all_neighbors(graph, name))

    places = {ends[0]: (-1.0, 0.0), ends[1]: (1.0, 0.0)}
    for side in (1, -1):
        names = sorted(
            (v for v in diagram.variables[2:] if (v in later) == (side < 0)), key=leaning
        )
        for name, angle in zip(names, np.linspace(np.pi, 0, len(names) + 2)[1:-1], strict=True):
            places[name] = (np.cos(angle), side * np.sin(angle))
    return pd.DataFrame.from_dict(places, "index", columns=["x", "y"])
