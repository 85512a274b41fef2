"""Changing datum."""

from dataclasses import asdict
from typing import Annotated

import numpy as np
from pyproj import CRS

from fishbone.data.layer import Layer
from fishbone.geo.datums import fitting
from fishbone.geo.datums.common_points import read_common_points
from fishbone.toolkit import Crs, FieldName, LayerName, Outcome, Text, tool
from fishbone.toolkit.systems import MODEL


@tool(
    "求转换参数",
    "read",
    keywords="四参数 七参数 4参数 7参数 转换参数 公共点 重合点 同名点 控制点 残差 布尔莎",
    example=("用公共点.csv求四参数，看看残差", {"table": "公共点.csv", "model": "four"}),
    headings={
        "name": "点名",
        "east": "东残差（米）",
        "north": "北残差（米）",
        "up": "高残差（米）",
        "residual": "点位残差（米）",
        "outlier": "疑似粗差",
    },
)
def fit_transform(
    table: Annotated[Layer, LayerName("公共点表", hint="每行一个点，有它的原坐标和新坐标")],
    model: Annotated[str, MODEL] = "four",
    source_crs: Annotated[CRS | None, Crs("原坐标系", hint="七参数需要，如 西安80 39带")] = None,
    crs: Annotated[CRS | None, Crs("目标坐标系")] = None,
    fields: Annotated[
        list[str] | None, FieldName("坐标列", of="table", hint="原东、原北、新东、新北；不填则自动识别", many=True)
    ] = None,
    exclude: Annotated[list[str] | None, Text("不用的点", hint="点名", many=True)] = None,
) -> Outcome:
    """由公共点求四参数或七参数，列出残差和粗差。求得的参数可直接填给投影。"""
    points = read_common_points(table.read(shapes=False), fields or (), exclude or ())
    points = points if fields else fitting.facing(points, source_crs, crs)
    found = fitting.fit(points, model, source_crs, crs)
    rows = [
        {"name": name}
        | dict(zip(("east", "north", "up"), (residual.round(4) + 0.0).tolist(), strict=False))
        | {"residual": round(float(np.linalg.norm(residual)), 4), "outlier": at in found.outliers}
        for at, (name, residual) in enumerate(zip(points.names, found.residuals, strict=True))
    ]
    data = {
        "parameters": str(found.parameters),
        "model": model,
        **asdict(found.parameters.model),
        "scale": 1 + found.parameters.model.ppm / 1e6,
        "rms": found.rms,
        "count": len(rows),
        "outliers": [points.names[at] for at in found.outliers],
    }
    convention = "旋转以逆时针为正" if model == "four" else "旋转按坐标框架约定"
    convention += "，大地高按 0 计算" * (model == "seven" and points.source.kind != "geocentric")
    message = (
        f"已按最小二乘求出{MODEL.labels[model]}。{found}{points}平移的单位是米，{convention}。"
        f"转换图层时，把下面整段填入「投影」的「转换参数」：{found.parameters}"
    )
    return Outcome(message, data, rows)
