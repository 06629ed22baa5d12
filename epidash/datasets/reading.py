"""Read a CSV file into a Dataset."""

import io
from pathlib import Path
from typing import IO

import charset_normalizer
import pandas as pd

from epidash.datasets.columns import as_levels
from epidash.datasets.dataset import Dataset
from epidash.datasets.options import ReadOptions
from epidash.notices import InputError, Notice, quoted

File = str | Path | IO[bytes]
_MISSING = ("", "NA", "NaN", ".")


def read_table(source: str | Path | IO[bytes], *, name: str | None = None) -> Dataset:
    """Read a comma-separated file with one header row."""
    name = name or Path(str(getattr(source, "name", source))).name
    try:
        content = Path(source).read_bytes() if isinstance(source, str | Path) else source.read()
        text = str(charset_normalizer.from_bytes(content).best() or "")
        cells = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False, index_col=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{quoted(name)} could not be read as a CSV file: {error}") from error
    typed = {column: _typed(column, values.str.strip()) for column, values in cells.items()}
    return Dataset(
        pd.DataFrame({column: values for column, (values, _) in typed.items()}),
        name=name,
        notices=tuple(notice for _, notice in typed.values() if notice),
    )


def _typed(column: str, text: pd.Series) -> tuple[pd.Series, Notice | None]:
    present = ~text.isin(_MISSING)
    numbers = pd.to_numeric(text.where(present), errors="coerce")
    words = text[present & numbers.isna()]
    if words.empty:
        return numbers.astype(float), None
    levels = pd.Series(as_levels(text.where(text != "")))
    if len(words) > present.sum() / 2:
        return levels, None
    message = f"{quoted(column)} mixes numbers with text such as {quoted(words.iloc[0])}."
    return levels, Notice(code="mixed", level="question", column=column, message=message)


def read_cells(file: File, name: str | None, options: ReadOptions) -> Dataset:
    return read_table(file, name=name)


def interpret(source: Dataset, options: ReadOptions) -> Dataset:
    return source
