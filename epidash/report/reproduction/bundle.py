"""The reproduction bundle: the prepared rows, and scripts that fit the model again."""

import zipfile
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from io import BytesIO

import numpy as np
import pandas as pd

from epidash.analyses.effect.methods import model_method
from epidash.datasets.columns import as_levels, column_kind, level_text
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.rows import SurveyRows
from epidash.datasets.describe.survey import sampling_units
from epidash.models.question.described import columns_needed
from epidash.models.result import FittedModel
from epidash.present.text import printable
from epidash.report.formats.spreadsheets import inert
from epidash.report.reproduction.r_data import RData
from epidash.report.reproduction.r_pooling import imputations_table
from epidash.report.reproduction.r_script import r_script

_README = """\
THIS BUNDLE HOLDS THE DATA. Nothing in it is suppressed.
Share it only with people who may see every row.{simulated}

{method}

reproduce.py   fits the model with epidash {version}, from data.parquet
reproduce.R    fits it independently in R, from data.csv
estimates.csv  the coefficients that both should give

Unzip the bundle, and in its folder run `python reproduce.py` or `Rscript reproduce.R`.

Both data files hold every prepared row, and only the columns that the model uses. A survey's PSU
that a filter emptied has a row with no weight. Any imputed values are in imputations.csv. In
data.csv, text that a spreadsheet would run as a formula starts with an apostrophe. The columns are:

{columns}

Digest of the prepared data (SHA-256): {digest}
"""
_PYTHON = '''\
"""Fit the model again with epidash {version}."""

import pandas as pd

import epidash as ed

data = pd.read_parquet("data.parquet")
{design}spec = ed.ModelSpec(
{fields}
)
model = ed.fit(data, spec)
print(model.effects.to_string())
model.coefficients.to_csv("estimates_python.csv", index=False)
'''


def reproduction_bundle(model: FittedModel) -> bytes:
    """Pack a model's rows with Python and R scripts that fit it again.

    Parameters
    ----------
    model : from `fit`.

    Returns
    -------
    The bytes of a zip file. It holds rows of data, so it is for those who may see them.
    """
    data, needed = model.data, _needed(model)
    for_r, rows = RData(model, needed), data.rows
    fields = model.spec.within(model.spec.columns).model_dump(exclude_defaults=True)
    coefficients = model.coefficients
    typed = pd.DataFrame({column: _typed(values) for column, values in needed.frame.items()})
    design = ""
    if isinstance(rows, SurveyRows):
        given = ", ".join(f"{k}={v!r}" for k, v in rows.model_dump(exclude_defaults=True).items())
        design = f"data = ed.Preparation(rows=ed.SurveyRows({given})).apply(data)\n"
    files = {
        "README.txt": _README.format(
            simulated="\nThe data are simulated." if data.simulated else "",
            method=printable(model_method(model)),
            version=version("epidash"),
            columns="\n".join(f"  {n}: {printable(data.label(c))}" for c, n in for_r.names.items()),
            digest=data.digest,
        ),
        "reproduce.py": _PYTHON.format(
            version=version("epidash"),
            design=design,
            fields="\n".join(f"    {name}={value!r}," for name, value in fields.items()),
        ),
        "reproduce.R": r_script(model, for_r),
        "estimates.csv": coefficients.assign(term=coefficients.term.map(inert)).to_csv(index=False),
        "data.csv": for_r.frame.to_csv(index=False),
        "data.parquet": typed.to_parquet(index=False),
    }
    if model.pooling:
        files["imputations.csv"] = imputations_table(model, for_r).to_csv(index=False)
    return zipped(files)


def zipped(files: Mapping[str, str | bytes]) -> bytes:
    content = BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, body in files.items():
            archive.writestr(name, body)
    return content.getvalue()


def _needed(model: FittedModel) -> Dataset:
    """The model's columns. A PSU that a filter emptied gets a row with no weight, to stay whole."""
    data, rows = model.data, model.data.rows
    frame = data.frame[columns_needed(data, model.spec)].reset_index(drop=True)
    if not isinstance(rows, SurveyRows) or rows.replicates or not data.survey_sizes:
        return replace(data, frame=frame)
    units = sampling_units(frame, rows)
    emptied = [max(data.survey_sizes.get(name, 0) - size, 0) for name, size in units.sizes.items()]
    first_rows = np.unique(units.strata[units.of_row], return_index=True)[1]
    alike = list(filter(None, [rows.strata, rows.population, rows.fraction]))
    empty = frame.iloc[np.repeat(first_rows, emptied)][alike].assign(**{rows.weight: 0.0})
    whole = pd.concat([frame, empty], ignore_index=True)
    if rows.psu is not None:
        whole[rows.psu] = np.r_[units.of_row, len(units.strata) + np.arange(len(empty))]
    return replace(data, frame=whole)


def _typed(values: pd.Series) -> pd.Series:
    """Parquet takes no mixed types, and keeps the order only of levels that are text."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return pd.Series(as_levels(values).set_ordered(values.cat.ordered), values.index)
    if values.dtype != object:
        return values
    is_number = column_kind(values) == "number"
    return pd.to_numeric(values) if is_number else values.map(level_text, na_action="ignore")
