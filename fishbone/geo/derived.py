"""The rows of a layer whose shapes are made from another layer's."""

from collections.abc import Sequence

import numpy as np

from fishbone.errors import listing, warn
from fishbone.geo.columns import Column, carried, id_column, named_apart, own_fields
from fishbone.geo.features import Features, Geometry
from fishbone.geo.shapes import gather
from fishbone.geo.statistics import group_rows
from fishbone.survey.area import single_parts


def from_rows(
    features: Features, rows: np.ndarray, shapes: np.ndarray, geometry: Geometry, added: Sequence[Column] = ()
) -> Features:
    """Shapes with the fields of the rows that they came from, and ORIG_FID. Position -1 is no row."""
    fields = [field for field in own_fields(features) if field.name.upper() != "ORIG_FID"]
    columns = [*carried(features, rows, fields), id_column("ORIG_FID", features, rows), *added]
    return Features.build(features.name, named_apart(columns), shapes, geometry, features.crs)


def from_groups(
    features: Features,
    by: Sequence[str],
    rows: np.ndarray,
    shapes: np.ndarray,
    geometry: Geometry,
    added: Sequence[Column] = (),
) -> Features:
    """Shapes that each stand for a group, with the `by` fields of one of its rows."""
    columns = [*carried(features, rows, dict.fromkeys(map(features.field, by))), *added]
    return Features.build(features.name, named_apart(columns), shapes, geometry, features.crs)


def collected(features: Features, by: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each group's parts in one shape, not merged, and the position of the group's first row."""
    groups, firsts = group_rows(features, by)
    order = np.argsort(groups, kind="stable")
    parts, owners = single_parts(features.shapes[order])
    return gather(parts, groups[order][owners], len(firsts)), firsts


def warn_rows(code: str, features: Features, rows: np.ndarray, problem: str) -> None:
    """Name the rows at these positions, or under this mask, if there are any."""
    if len(ids := features.table.index[rows].unique()):
        warn(code, f"「{features.name}」中编号为 {listing(ids, 30)} 的要素{problem}。")
