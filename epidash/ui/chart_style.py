"""How a chart differs on a screen, and on a phone's, from the same chart in a document."""

import json

from epidash.present.chart_text import Spec, with_text_as_values
from epidash.present.charts import ROW_LABELS, Chart, by_screen

# Streamlit's theme has small labels, and gaps that take a third of a chart's height.
_STYLE = {
    "config": {
        "axis": {"labelFontSize": 13, "titleFontSize": 13, "labelPadding": 7, "titlePadding": 8},
        "axisYDiscrete": ROW_LABELS,
        "axisYQuantitative": {"titleLimit": 250},
        "legend": {"padding": 0, "offset": 10, "columnPadding": 16},
        # Its bars fill only the start of their band, and so sit beside their symbols.
        "bar": {"discreteBandSize": {"band": 1}},
        "scale": {"offsetBandPaddingInner": 0.12},
    },
    "padding": {"top": 8, "right": 4, "bottom": 8},
}


def on_screen(chart: Chart) -> Spec:
    spec: Spec = with_text_as_values(json.loads(chart.spec)) | _STYLE
    if "concat" in spec and spec.get("columns", 0) > 2:
        spec["columns"] = {"signal": by_screen(2, spec["columns"])["expr"]}
    if "projection" in spec:
        for layer in spec.get("layer", ()):
            if legend := layer.get("encoding", {}).get("color", {}).get("legend"):
                legend |= {"orient": by_screen("bottom", "right"), "columns": by_screen(3, 1)}
    return spec
