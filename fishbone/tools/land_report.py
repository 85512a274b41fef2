"""The sheets of a land-class summary."""

from collections.abc import Sequence

import pandas as pd

from fishbone.data.tables.report import Sheet, report
from fishbone.geo.land_balance import CLASS_COLUMNS, COUNT, SHARE, area_column, decimals, totalled
from fishbone.geo.units import Unit
from fishbone.survey.land_classes import CATEGORIES


def by_category(cells: pd.DataFrame, units: Sequence[Unit]) -> pd.DataFrame:
    """The 三大类 in their customary order."""
    rank = {name: place for place, name in enumerate(CATEGORIES)}
    return totalled(cells, ["三大类"], units).sort_values("三大类", key=lambda names: names.map(rank))


def workbook(cells: pd.DataFrame, zones: pd.DataFrame, units: Sequence[Unit], source: str, notes: list[str]) -> bytes:
    """`zones` has the labels of each zone number; no columns if the land is not divided."""
    figures = [COUNT, *map(area_column, units), SHARE]
    headings = [COUNT, *(f"面积（{unit.label}）" for unit in units), "占比（%）"]
    formats = ["0", *map(_format, units), "0.00"]

    def sums(rows: pd.DataFrame) -> list[object]:
        return [round(rows[name].sum().item(), 4) for name in figures]

    def sheet(name: str, title: str, labels: list[str], rows: list[list[object]], bold: list[int]) -> Sheet:
        columns = [("", heading) for heading in (*labels, *headings)]
        return Sheet(name, title, f"数据：{source}", columns, ["@"] * len(labels) + formats, rows, bold, notes)

    classes, categories = totalled(cells, CLASS_COLUMNS, units), by_category(cells, units)
    rows: list[list[object]] = []
    subtotals = []
    for (code, group), members in classes.groupby(CLASS_COLUMNS[:2]):
        subtotals.append(len(rows))
        rows.append([group, code, "小计", None, *sums(members)])
        rows += members[[*CLASS_COLUMNS[1:], *figures]].to_numpy().tolist()
    rows.append(["合计", None, None, None, *sums(classes)])
    large = [*categories[["三大类", *figures]].to_numpy().tolist(), ["合计", *sums(categories)]]
    sheets = [
        sheet("分类面积", "土地利用现状分类面积汇总表", CLASS_COLUMNS[1:], rows, [*subtotals, len(rows) - 1]),
        sheet("三大类", "三大类面积汇总表", ["三大类"], large, [len(large) - 1]),
    ]
    if len(zones.columns):
        sheets += [_zone_sheet(cells, zones, unit, source, notes) for unit in units]
    return report(sheets)


def _zone_sheet(cells: pd.DataFrame, zones: pd.DataFrame, unit: Unit, source: str, notes: list[str]) -> Sheet:
    """A row for each zone; a column for each 三大类, 一级类 and class."""

    def column(rows: pd.DataFrame) -> pd.Series:
        return rows.groupby("zone")[area_column(unit)].sum().reindex(zones.index, fill_value=0.0)

    columns = {("", "合计"): column(cells)}
    for name in by_category(cells, [unit])["三大类"]:
        columns["三大类", name] = column(cells[cells["三大类"] == name])
    for (group_code, group), members in cells.groupby(CLASS_COLUMNS[:2]):
        over = f"{group}（{group_code}）"
        columns[over, "小计"] = column(members)
        for (code, name), rows in members.groupby(CLASS_COLUMNS[2:4]):
            columns[over, f"{name}（{code}）"] = column(rows)
    table = pd.concat(columns.values(), axis=1)
    labels = [*zones.to_numpy().tolist(), ["合计", *[None] * (len(zones.columns) - 1)]]
    numbers = [*table.round(4).to_numpy().tolist(), table.sum().round(4).tolist()]
    return Sheet(
        f"分区（{unit.label}）",
        "土地利用现状分区面积汇总表",
        f"数据：{source}　单位：{unit.label}",
        [*(("", name) for name in zones.columns), *columns],
        ["@"] * len(zones.columns) + [_format(unit)] * len(columns),
        [label + row for label, row in zip(labels, numbers, strict=True)],
        [len(zones)],
        notes,
    )


def _format(unit: Unit) -> str:
    return "#,##0." + "0" * decimals(unit)
