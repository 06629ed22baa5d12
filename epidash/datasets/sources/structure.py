"""Signs that a source's rows are not separate people, which an extract would lose."""

from typing import NamedTuple

from epidash.core.wording import listed, quoted
from epidash.datasets.describe import guess
from epidash.datasets.describe.rows import CountRows
from epidash.datasets.sources.query import Query
from epidash.datasets.sources.recipe import Extract
from epidash.datasets.sources.results import as_read

_TRIED_IDS = 300


class Structure(NamedTuple):
    columns: tuple[str, ...]
    """Those that an analysis needs, to allow for it."""
    sign: str

    def kept_by(self, recipe: Extract) -> Extract:
        more = [name for name in self.columns if name not in recipe.names]
        return recipe.replace(columns=(*recipe.columns, *more), counted=False)


def structure_of(query: Query) -> Structure | None:
    """A survey's design, a table of counts, or people with several of the chosen rows."""
    engine, recipe = query.engine, query.recipe
    sample = as_read(engine.first_rows, engine.is_text, recipe.reading)
    if design := guess.survey(sample):
        sign = f"{quoted(design.weight)} looks like a survey's weight"
        return Structure(tuple(design.columns), f"{sign}, without which the estimates are wrong.")
    if recipe.sums:
        return None  # Events and person-time add up, however they are split among rows.
    rows = guess.guess_rows(sample)
    if isinstance(rows, CountRows) and (rows.people or rows.population):
        names = listed([quoted(name) for name in rows.columns])
        sign = f"The source has {names}, so a row may stand for many people."
        return Structure(tuple(rows.columns), sign)
    if person := next((c for c in guess.named(sample, "person") if _repeats(query, c)), None):
        sign = f"Some rows share a value of {quoted(person)}"
        return Structure((person,), f"{sign}. As separate people, they give too narrow intervals.")
    return None


def lost_structure(query: Query) -> Structure | None:
    """One that the recipe neither keeps nor denies."""
    found = None if query.recipe.separate_people else structure_of(query)
    return found if found and found.kept_by(query.recipe) != query.recipe else None


def _repeats(query: Query, name: str) -> bool:
    """A person's rows may lie far apart. Seeking some ids costs far less than counting them all."""
    ids = query.rows.select(name).drop_null()
    tried = sorted(set(query.engine.run(ids.limit(_TRIED_IDS))[name].to_pylist()))
    found = ids.filter(ids[name].isin(tried)).limit(len(tried) + 1)
    return bool(tried) and len(query.engine.run(found)) > len(tried)
