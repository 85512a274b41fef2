"""The 界址点成果表 as an office prints it: A4, a page or more for each parcel, the heading on every page."""

import io

import pandas as pd
from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, NamedStyle, Side
from openpyxl.worksheet.pagebreak import Break
from openpyxl.worksheet.worksheet import Worksheet

from fishbone.data.tables.report import write_cell
from fishbone.errors import FishBoneError
from fishbone.geo.cells import round_half_up

TITLE = "界址点成果表"
MAX_PARCELS = 1000  # Excel keeps no more page breaks than about this
MAX_POINTS = 100_000
# Each column's heading, width and number format.
_COLUMNS = (
    ("地块编号", 21, "@"),
    ("圈号", 6, "0"),
    ("点号", 8, "@"),
    ("X（北坐标）", 16, "0.000"),
    ("Y（东坐标）", 16, "0.000"),
    ("边长（米）", 12, "0.00"),
)


def workbook(points: pd.DataFrame, numbers: list[str], names: list[str], areas: list[float], system: str) -> bytes:
    """`points` are closed rings of corners. The lists have an entry for each parcel; areas are in m²."""
    if len(numbers) > MAX_PARCELS or len(points) > MAX_POINTS:
        cause = (
            f"成果表最多 {MAX_PARCELS} 个地块、{MAX_POINTS} 个点，这里有 {len(numbers)} 个地块、{len(points)} 个点。"
        )
        raise FishBoneError("too_large", cause + "请先筛选，或改存为图层或 .csv。")
    book = Workbook()
    sheet = book.active
    sheet.title, book.properties.creator = TITLE, "FishBone"
    _add_styles(book)
    _band(sheet, 1, TITLE, "标题", 36)
    _band(sheet, 2, f"坐标系：{system}\n单位：米；边长是本点到下一点的距离", "说明", 32)
    _row(sheet, 3, [heading for heading, _, _ in _COLUMNS], "表头")
    row = 4
    for (_, own), number, name, area in zip(points.groupby("parcel"), numbers, names, areas, strict=True):
        if row > 4:
            sheet.row_breaks.append(Break(row - 1))
        sizes = (round_half_up(round(area * size, 9), digits) for size, digits in ((1, 2), (1e-4, 4), (0.0015, 2)))
        facts = "平面面积 {:.2f} 平方米，合 {:.4f} 公顷、{:.2f} 亩".format(*sizes)
        _band(sheet, row, f"地块 {number}　{name}\n界址点 {own['edge'].count()} 个；{facts}", "地块", 36)
        for _, ring, corner, east, north, edge in own.itertuples(index=False):
            row += 1
            length = None if pd.isna(edge) else round_half_up(round(edge, 6), 2)
            _row(sheet, row, [number, ring, f"J{corner}", north, east, length])
        row += 1
    _set_up_pages(sheet)
    book.save(file := io.BytesIO())
    return file.getvalue()


def _add_styles(book: Workbook) -> None:
    grid, plain = Border(*[Side("thin")] * 4), Font("宋体", 10.5)
    centre, left = (Alignment(side, "center", wrap_text=True) for side in ("center", "left"))
    book.add_named_style(NamedStyle("标题", Font("黑体", 18), alignment=centre))
    book.add_named_style(NamedStyle("说明", plain, alignment=left))
    book.add_named_style(NamedStyle("地块", plain, border=grid, alignment=left))
    book.add_named_style(NamedStyle("表头", Font("宋体", 10.5, bold=True), border=grid, alignment=centre))
    for heading, _, digits in _COLUMNS:
        fitted = Alignment("center", "center", shrink_to_fit=True)
        book.add_named_style(NamedStyle(heading, plain, border=grid, alignment=fitted, number_format=digits))


def _row(sheet: Worksheet, row: int, values: list[object], style: str = "") -> None:
    sheet.row_dimensions[row].height = 18
    for column, value in enumerate(values):
        write_cell(sheet, row, column + 1, value).style = style or _COLUMNS[column][0]


def _band(sheet: Worksheet, row: int, text: str, style: str, height: int) -> None:
    _row(sheet, row, [text], style)
    sheet.merge_cells(start_row=row, end_row=row, start_column=1, end_column=len(_COLUMNS))
    sheet.row_dimensions[row].height = height


def _set_up_pages(sheet: Worksheet) -> None:
    for letter, (_, width, _) in zip("ABCDEF", _COLUMNS, strict=True):
        sheet.column_dimensions[letter].width = width
    sheet.freeze_panes, sheet.print_title_rows = "A4", "1:3"
    sheet.page_setup.paperSize = sheet.PAPERSIZE_A4
    # Excel ignores page breaks on a sheet that is fitted to its pages, so the columns are scaled by a fixed amount.
    sheet.page_setup.scale = 90
    sheet.page_margins.left = sheet.page_margins.right = 0.6
    sheet.print_options.horizontalCentered = True
    sheet.oddFooter.left.text = "计算：　　　　　检查：　　　　　日期："
    sheet.oddFooter.right.text = "第 &P 页，共 &N 页"
