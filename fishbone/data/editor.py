"""What editing a table means, on any format."""

from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np
import pandas as pd

from fishbone.geo.features import Features
from fishbone.geo.fields import Field

Action = Literal["add_fields", "delete_fields", "alter_field", "write_field", "delete_rows", "append_rows"]


class Editor(Protocol):
    """Changes one table and leaves alone all that it was not asked to change.

    It is only ever pointed at a staged copy, which is thrown away on any error, so it need not be atomic. What the
    format cannot do safely raises FishBoneError, naming the cause. Names of existing fields arrive exact, new names
    are valid and free, and values have the dtype of their field and respect its length, domain and nullability.
    """

    def add_fields(self, fields: Sequence[Field]) -> None: ...

    def delete_fields(self, names: Sequence[str]) -> None: ...

    def alter_field(self, name: str, *, new_name: str | None = None, alias: str | None = None) -> None: ...

    def write_field(self, field: Field, values: pd.Series) -> None:
        """Set the rows whose ids are in the index of `values`, adding the field if the table lacks it."""

    def delete_rows(self, ids: np.ndarray) -> None: ...

    def append_rows(self, rows: Features) -> None:
        """Add rows that are in the table's CRS and have some of its editable fields."""
