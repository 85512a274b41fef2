"""Filters in file-geodatabase SQL, with one meaning on every format. See docs/expressions.md."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fishbone.errors import collect_warnings
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.where.spelling import standardize


@dataclass(frozen=True, eq=False)
class Filter:
    text: str
    field_names: tuple[str, ...]  # the stored fields that it reads
    needs_shapes: bool
    mask: Callable[[Features], np.ndarray]  # true for each row that meets the condition

    def __and__(self, other: "Filter") -> "Filter":
        names = tuple(dict.fromkeys((*self.field_names, *other.field_names)))
        needs_shapes = self.needs_shapes or other.needs_shapes
        return Filter(
            f"{self.text}，且 {other.text}", names, needs_shapes, lambda rows: self.mask(rows) & other.mask(rows)
        )


def parse_where(text: str, fields: Sequence[Field], layer_name: str) -> Filter:
    """The filter that `text` spells. Whatever is wrong with it is refused here, before any row is read."""
    # sqlglot takes a tenth of a second to import, which a call without a filter should not pay.
    from fishbone.geo.where.evaluate import Evaluation, parse

    statement = standardize(text, fields, layer_name)
    tree = parse(statement)

    def mask(features: Features) -> np.ndarray:
        return Evaluation(statement, features).mask(tree)

    stored = [field for field in statement.fields.values() if field.type != "OID"]
    with collect_warnings():  # A run over no rows checks the types.
        mask(Features.build(layer_name, {field: [] for field in stored}))
    return Filter(text, tuple(field.name for field in stored), bool(statement.measures), mask)
