"""Random edits and undos on every format, beside a list of dicts."""

import copy
import random

import pytest

from fishbone import Session
from tests.support import EDITABLE, PLACES, box, done, files, read, write

STEPS = 40


class Model:
    """Each method changes the rows as a tool should, and returns the call that does the same."""

    def __init__(self, chance):
        self.chance = chance
        self.rows = [self._row(n, n + 1, chance.choice([None, *range(10)])) for n in range(12)]
        self.numbers = ["n"]  # the integer fields
        self.made = 0

    @staticmethod
    def _row(left, width, number):
        return {"shape": box(left * 20, 0, left * 20 + width, 10), "名称": f"地块{left}", "n": number}

    def _new_name(self):
        self.made += 1
        return f"字段{self.made}"

    def _filter(self):
        field, limit = self.chance.choice(self.numbers), self.chance.randrange(10)
        return self.chance.choice(
            [
                (f"{field} > {limit}", lambda row: row[field] is not None and row[field] > limit),
                (f"NOT {field} >= {limit}", lambda row: row[field] is not None and row[field] < limit),
                (f"{field} IS NULL", lambda row: row[field] is None),
                (f"名称 LIKE '%{limit}'", lambda row: row["名称"].endswith(str(limit))),
            ]
        )

    def add_fields(self):
        self.numbers.append(name := self._new_name())
        self.rows = [row | {name: None} for row in self.rows]
        return "add_fields", {"fields": f"{name}:LONG"}

    def calculate(self):
        target, source = self.chance.choice(self.numbers), self.chance.choice(self.numbers)
        (where, matches), add = self._filter(), self.chance.randrange(10)
        for row in filter(matches, self.rows):
            row[target] = None if row[source] is None else (row[source] * 3 + add) % 10
        return "calculate_field", {"field": target, "expression": f"(!{source}! * 3 + {add}) % 10", "where": where}

    def flag_by_area(self):
        self.numbers.append(name := self._new_name())
        limit = self.chance.randrange(12) * 10 + 5
        self.rows = [row | {name: int(row["shape"].area > limit)} for row in self.rows]
        return "calculate_field", {"field": name, "expression": f"1 if !shape.area! > {limit} else 0", "type": "LONG"}

    def rename_field(self):
        old, new = self.numbers.pop(self.chance.randrange(len(self.numbers))), self._new_name()
        self.numbers.append(new)
        self.rows = [{new if name == old else name: value for name, value in row.items()} for row in self.rows]
        return "alter_field", {"field": old, "name": new}

    def delete_field(self):
        if len(self.numbers) == 1:
            return self.add_fields()
        gone = self.numbers.pop(self.chance.randrange(len(self.numbers)))
        self.rows = [{name: value for name, value in row.items() if name != gone} for row in self.rows]
        return "delete_fields", {"fields": gone}

    def delete_rows(self):
        where, matches = self._filter()
        self.rows = [row for row in self.rows if not matches(row)]
        return "delete_features", {"where": where}

    def append(self):
        self.rows.append({"shape": box(0, 50, 7, 60), "名称": "补7", **dict.fromkeys(self.numbers)})
        return "append", {"layer": "补充"}


EDITS = [name for name in vars(Model) if not name.startswith("_")]


def check(folder, ref, model):
    frame = read(folder, ref)
    assert set(frame.columns) == {"名称", *model.numbers, "geometry"}
    stored = frame.drop(columns="geometry").astype(object)
    rows = stored.where(stored.notna(), None).to_dict("records")
    assert rows == [{name: value for name, value in row.items() if name != "shape"} for row in model.rows]
    assert all(
        shape.hausdorff_distance(row["shape"]) < 1e-4 for shape, row in zip(frame.geometry, model.rows, strict=True)
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", EDITABLE)
def test_random_edits_and_undos(tmp_path, kind, seed):
    chance = random.Random(f"{kind}{seed}")
    model, ref = Model(chance), PLACES[kind].format("地块")
    columns = {name: [row[name] for row in model.rows] for name in ("shape", "名称", "n")}
    write(tmp_path, ref, columns.pop("shape"), encoding="GBK" if kind == "shp" and seed % 2 else None, **columns)
    write(tmp_path, "补充.geojson", [box(0, 50, 7, 60)], 名称=["补7"])
    standing = []
    for _ in range(STEPS):
        session = Session(tmp_path, approve=True)
        if standing and chance.random() < 0.3:
            back = chance.choice([1, 1, chance.randint(1, len(standing))])
            step, earlier_files, (model.rows, model.numbers) = standing[-back]
            del standing[-back:]
            done(session, "undo", step=step if back > 1 else None)
            assert files(tmp_path) == earlier_files
        else:
            earlier = files(tmp_path), copy.deepcopy((model.rows, model.numbers))
            tool, args = getattr(model, chance.choice(EDITS))()
            if step := done(session, tool, **{"target" if tool == "append" else "layer": ref}, **args).step:
                standing.append((step, *earlier))
        check(tmp_path, ref, model)
