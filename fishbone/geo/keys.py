"""Codes and names as people compare them."""

import unicodedata

import numpy as np
import pandas as pd

from fishbone.geo.cells import as_text


def as_keys(values: pd.Series) -> pd.Series:
    """Text without outer blanks or full-width forms. A null is the empty text."""
    numbers, distinct = pd.factorize(values)
    texts = [unicodedata.normalize("NFKC", as_text(value)).strip() for value in distinct.tolist()]
    return pd.Series(np.array([*texts, ""], object)[numbers], values.index, "str", values.name)


def comparable(ours: pd.Series, theirs: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Keys of two columns, without blanks or case; and without leading zeros if one column cannot hold them."""
    has_numbers = ours.dtype != "str" or theirs.dtype != "str"

    def keys(values: pd.Series) -> pd.Series:
        texts = as_keys(values).str.replace(r"\s", "", regex=True).str.upper()
        return texts.str.replace(r"^0+(\d)", r"\1", regex=True) if has_numbers else texts

    return keys(ours), keys(theirs)


def shared_count(ours: pd.Series, theirs: pd.Series) -> int:
    """How many different values two columns have in common."""
    one, other = comparable(ours.drop_duplicates(), theirs)
    return len((set(one) & set(other)) - {""})
