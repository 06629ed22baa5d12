"""The outlines of places, flattened and simplified so that a project can keep them."""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from epidash.analyses.rates.levels import match_levels
from epidash.analyses.rates.names import NAME, are_codes, are_names, told_apart
from epidash.core.arrays import Floats, Integers
from epidash.core.errors import InputError
from epidash.core.progress import checkpoint
from epidash.core.records import Record
from epidash.datasets.columns import level_text

Polygons = list[list[Floats]]
"""Each is an outer ring and then its holes."""

MOST_POINTS = 80_000
_GRIDS = (8_000, 4_000, 2_000, 1_400, 1_000, 700, 500, 350)
_MOST_PROPERTIES = 40
_LONGEST_LABEL = 120


class Boundaries(Record):
    """The shapes of a map, as `read_boundaries` returns them.

    Parameters
    ----------
    name, labels, shapes
        The file's name, each property's value for every shape, and every shape's coordinates.
    key
        The property that matches the places. Without it, the one that matches most is used.
    """

    name: str
    labels: dict[str, tuple[str, ...]]
    shapes: tuple[str, ...]
    key: str | None = None

    def __repr_args__(self) -> list[tuple[str, object]]:
        return [("name", self.name), ("shapes", len(self.shapes)), ("labels", list(self.labels))]

    def key_for(self, places: Sequence[str]) -> str:
        def matched(name: str) -> int:
            return len(set(match_levels(self.labels[name], places)) - {-1})

        return self.key if self.key in self.labels else max(self.labels, key=matched)

    def places_of_shapes(self, places: Sequence[str]) -> Integers:
        """Each shape's position among the places, or -1. A place may have several shapes."""
        return match_levels(self.labels[self.key_for(places)], places)

    def names_for(self, places: Sequence[str]) -> list[str]:
        """Places that go by a code take their name from the map, if it clearly has one."""
        worded = [name for name, values in self.labels.items() if are_names(values)]
        named = [name for name in worded if NAME.search(name)] or worded[: len(worded) == 1]
        if not named or not are_codes(places):
            return list(places)
        found = dict(zip(self.places_of_shapes(places), self.labels[named[0]], strict=True))
        return told_apart([found.get(row) or place for row, place in enumerate(places)], places)


def boundaries_of(
    name: str, properties: Sequence[Mapping[str, object]], shapes: Sequence[Polygons]
) -> Boundaries:
    labels = _labels(properties)
    rings = [ring for shape in shapes for polygon in shape for ring in polygon]
    points = _flattened(np.concatenate(rings))
    ends = np.cumsum([len(ring) for ring in rings])
    for grid in _GRIDS:
        checkpoint()
        # Neighbours' shared points snap alike, so no gaps open between them.
        snapped = np.rint(points * grid).astype(np.int64)
        is_kept = np.append(True, np.diff(snapped, axis=0).any(axis=1))
        is_kept[ends[:-1]] = True
        if is_kept.sum() <= MOST_POINTS:
            break
    simple = iter(np.split(snapped[is_kept], np.cumsum(is_kept)[ends[:-1] - 1]))
    texts = [_coordinates([[next(simple) for _ in polygon] for polygon in s]) for s in shapes]
    return Boundaries(name=name, labels=labels, shapes=tuple(texts))


def _labels(properties: Sequence[Mapping[str, object]]) -> dict[str, tuple[str, ...]]:
    """Only text and whole numbers can name a place."""
    labels = {}
    for name in list(dict.fromkeys(key for each in properties for key in each))[:1_000]:
        values = [each.get(name) for each in properties]
        known = [value for value in values if value is not None]
        if known and all(isinstance(v, str | int) or _is_whole(v) for v in known):
            texts = ("" if v is None else level_text(v).strip()[:_LONGEST_LABEL] for v in values)
            labels[name] = tuple(texts)
    if not labels:
        raise InputError(
            "Its shapes have no names or codes, so they cannot be matched to places. Export it "
            "again with its attributes."
        )
    kept = sorted(labels, key=lambda name: -len(set(labels[name])))[:_MOST_PROPERTIES]
    return {name: values for name, values in labels.items() if name in kept}


def _is_whole(value: object) -> bool:
    return isinstance(value, float) and value.is_integer()


def _flattened(points: Floats) -> Floats:
    """Within the unit square. Degrees become distances that are true at the middle latitude."""
    if not np.isfinite(points).all() or not np.ptp(points, axis=0).all():
        raise InputError("Its coordinates do not outline any area. Export it again.")
    x, y = points.T
    if np.abs(x).max() <= 360.001 and np.abs(y).max() <= 90.001:
        # Alaska, Russia, Fiji and New Zealand cross the date line.
        x = x % 360 if np.ptp(x % 360) < np.ptp(x) - 1 else x
        x = x * np.cos(np.radians((y.min() + y.max()) / 2))
    return np.column_stack([x - x.min(), y - y.min()]) / max(np.ptp(x), np.ptp(y))


def _coordinates(polygons: Sequence[Sequence[Integers]]) -> str:
    """A MultiPolygon's. A shape that is too small for the grid stays as a speck."""
    kept = []
    for outer, *holes in polygons:
        if _area(outer):
            kept.append([_wound(outer, -1), *(_wound(hole, 1) for hole in holes if _area(hole))])
    speck = polygons[0][0][0] + np.array([[0, 0], [0, 1], [1, 1], [1, 0], [0, 0]])
    return json.dumps(kept or [[speck.tolist()]], separators=(",", ":"))


def _area(ring: Integers) -> int:
    """Twice the area, and negative for a clockwise ring."""
    x, y = (ring - ring[0]).T
    return int(x[:-1] @ y[1:] - x[1:] @ y[:-1])


def _wound(ring: Integers, sign: int) -> list[list[int]]:
    """Vega leaves a hole empty only if it runs against its outer ring."""
    points: list[list[int]] = (ring if _area(ring) * sign > 0 else ring[::-1]).tolist()
    return points if points[0] == points[-1] else [*points, points[0]]
