"""The field tools, through a session, on geodatabases that Esri software wrote."""

import zipfile

import pytest

from fishbone import Session
from tests.data.filegdb.support import about, definition, read, stored
from tests.data.filegdb.test_editor import EDITABLE, editable_tables
from tests.support import done, files, refused


@pytest.mark.parametrize("source", [name for name in EDITABLE if name != "campus"])
def test_field_edits_change_nothing_else_and_each_undo_gives_the_same_files(session, tmp_path, esri_gdb, source):
    gdb = esri_gdb(source)
    for name in editable_tables(gdb):
        values, cells, xml = read(gdb, name), stored(gdb, name), definition(gdb, name)
        rows, states = values.column(0).to_pylist(), []
        for tool, args in (
            ("add_fields", {"fields": "亩数:DOUBLE"}),
            ("calculate_field", {"field": "亩数", "expression": f"!{values.column_names[0]}! / 4"}),
            ("alter_field", {"field": "亩数", "alias": "面积（亩）"}),
            ("delete_fields", {"fields": "亩数"}),
        ):
            before = files(tmp_path)
            if done(session, tool, layer=f"{gdb.name}/{name}", **args).step:
                states.append(before)
            now = stored(gdb, name)
            assert {column: now[column] for column in cells} == cells, (name, tool)
            edited = read(gdb, name)
            assert edited.select(values.column_names).equals(values, check_metadata=True), (name, tool)
            if tool == "alter_field":
                assert edited["亩数"].to_pylist() == [row / 4 for row in rows]
                assert about(edited, "亩数", "alternative_name") == "面积（亩）"
        assert (stored(gdb, name), definition(gdb, name)) == (cells, xml), name
        assert len(states) == (4 if rows else 3)
        for state in reversed(states):
            done(session, "undo")
            assert files(tmp_path) == state, name


@pytest.mark.parametrize(("source", "name"), [("testopenfilegdb93", "point"), ("TestPro32", "TABLE64")])
def test_what_cannot_be_edited_is_refused_by_name_and_a_copy_of_it_can(session, tmp_path, esri_gdb, source, name):
    layer = f"{esri_gdb(source).name}/{name}"
    message = refused(session, tmp_path, "unsupported", "add_fields", layer=layer, fields="x:LONG")
    assert (name in message or source in message) and "导出" in message
    count = done(session, "export", layer=layer, output="副本.gdb/副本").outputs[0]["count"]
    assert done(session, "calculate_field", layer="副本", field="x", expression="1").data["count"] == count > 0


def test_deleting_a_whole_geodatabase_is_undone_after_a_restart(shared, tmp_path):
    with zipfile.ZipFile(shared / "data" / "real" / "campus" / "TestNet.gdb.zip") as archive:
        archive.extractall(tmp_path)
    before = files(tmp_path)
    done(Session(tmp_path, approve=True), "delete", path="TestNet.gdb")
    assert files(tmp_path) == {}
    done(Session(tmp_path, approve=True), "undo")
    assert files(tmp_path) == before
