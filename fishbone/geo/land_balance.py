"""Areas by zone and land class, rounded so that every subtotal and total adds up."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fishbone.geo.summary import round_to_total
from fishbone.geo.units import Unit
from fishbone.survey.land_classes import LandClass, find_class

UNKNOWN = "未识别"
CLASS_COLUMNS = ["一级类编码", "一级类", "地类编码", "地类名称", "三大类"]
COUNT, SHARE = "图斑数", "占比"


def area_column(unit: Unit) -> str:
    return f"面积_{unit.label}"


def decimals(unit: Unit) -> int:
    return 2 if unit.size < 1000 else 4


def balance(entries: pd.DataFrame, units: Sequence[Unit], grassland: str) -> pd.DataFrame:
    """A row for each zone and class.

    `entries` has the columns zone (a number), text (a class as it is written), area (hundredths of a square metre)
    and count.
    """
    cells = entries.groupby(["zone", "text"], as_index=False)[["count", "area"]].sum()
    described = {text: _described(text, find_class(text, grassland)) for text in cells["text"].unique()}
    cells[CLASS_COLUMNS] = [described[text] for text in cells["text"]]
    cells = cells.groupby(["zone", *CLASS_COLUMNS], as_index=False)[["count", "area"]].sum()
    exact = cells.pop("area").to_numpy() / 100
    groupings = [cells.groupby(by).ngroup().to_numpy() for by in ("zone", "一级类", CLASS_COLUMNS)]
    for unit in units:
        cells[area_column(unit)] = _rounded(exact / unit.size, groupings, decimals(unit))
    return cells.rename(columns={"count": COUNT}).assign(exact=exact)


def _described(text: str, found: LandClass | None) -> tuple[str, ...]:
    if found is None:
        return "—", UNKNOWN, text or "（空）", UNKNOWN, UNKNOWN
    return found.group_code, found.group, found.code, found.name, found.category or "未细分"


def _rounded(values: np.ndarray, groupings: Sequence[np.ndarray], places: int) -> np.ndarray:
    """Each value rounded down or up, so that the sum of each group is too, and the whole is at its nearest.

    Rounding zone by zone would let a class's total drift. This is a flow problem, which always has a solution
    while the groupings form at most two hierarchies.
    """
    down, rest = np.divmod((values * 10**places).round(4), 1)
    if not rest.any():
        return down / 10**places
    from scipy import optimize, sparse

    rest, cells = rest.round(4), np.arange(len(values))
    members = sparse.vstack([sparse.csr_array((np.ones(len(cells)), (groups, cells))) for groups in groupings])
    sums, whole = (members @ rest).round(4), np.floor(rest.sum().round(4) + 0.5)
    # Going up costs less the larger the remainder, and a sum counts for more than a cell.
    costs = 1 - 2 * rest + 4 * (members.T @ (1 - 2 * (sums % 1)))
    limits = [(members, np.floor(sums), np.ceil(sums)), (np.ones((1, len(cells))), whole, whole)]
    up = optimize.milp(costs, integrality=1, bounds=(0, np.ceil(rest)), constraints=limits, options={"presolve": False})
    return (down + up.x.round()) / 10**places


def totalled(cells: pd.DataFrame, by: Sequence[str], units: Sequence[Unit]) -> pd.DataFrame:
    """The rounded cells added up by these columns, with shares in percent."""
    places: Mapping[str, int] = {area_column(unit): decimals(unit) for unit in units}
    sums = cells.groupby(list(by), as_index=False)[[COUNT, *places, "exact"]].sum().round(places)
    exact = sums.pop("exact").to_numpy()
    return sums.assign(**{SHARE: round_to_total(100 * exact / (exact.sum() or 1), 2)})
