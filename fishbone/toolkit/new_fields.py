"""Fields as people describe them: 名称:TEXT:50."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import cast

from fishbone.geo.fields import Field, FieldType
from fishbone.toolkit.values import Choice, Integer, Kind

FIELD_TYPE = Choice(
    "字段类型",
    {
        "TEXT": "文本 字符 字符串 文本型 string str varchar",
        "SHORT": "短整型 短整数 smallinteger smallint",
        "LONG": "长整型 长整数 整数 整型 integer int",
        "FLOAT": "浮点型 浮点 单精度 single",
        "DOUBLE": "双精度 双精度型 小数 数值 数字 real number",
        "DATE": "日期 日期型 datetime",
    },
)
_LENGTH = Integer("文本长度", minimum=1, maximum=2**30)
_DEFAULT_TEXT_LENGTH = 254  # the longest that every format holds


@dataclass(frozen=True)
class NewFields(Kind):
    """Gives `Field`s. The form is name:type, then optionally a text length and an alias."""

    label: str = "字段"
    hint: str = field(default="如 名称:TEXT:50、面积:DOUBLE；类型有 TEXT SHORT LONG FLOAT DOUBLE DATE", kw_only=True)
    many: bool = field(default=True, kw_only=True)

    def parse_item(self, value: object) -> Field:
        if isinstance(value, Mapping):
            value = ":".join(str(value.get(key) or "") for key in ("name", "type", "length", "alias"))
        text = re.sub(r"\s*[(（](\d+)[)）]$", r":\1", super().parse_item(value))  # TEXT(50)
        parts = re.split("[:：]" if re.match(r"\S+\s*[:：]", text) else r"[\s:：]+", text, maxsplit=3)
        name, kind, length, alias = [*map(str.strip, parts), "", "", ""][:4]
        if not name or not kind:
            raise self.refusal(value, "要写成「名称:类型」")
        field_type = cast(FieldType, FIELD_TYPE.parse_item(kind))
        if not alias and length and not re.match(r"[-+\d]", length):
            length, alias = "", length
        size = (_LENGTH.parse_item(length) if length else _DEFAULT_TEXT_LENGTH) if field_type == "TEXT" else 0
        return Field(name, field_type, size, alias)
