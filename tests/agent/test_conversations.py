"""Model-labelled conversations on the demo town, and the calls that their last message means.

A row is the turns, then `->` and each call as `tool: name=value; …`. Arguments that are not listed are not compared.
"""

import pyogrio
import pytest

from tests.agent.test_guided import frame, ran

SEVERAL_TASKS = """
建个文件夹叫送审，里面再建个库 底数.gdb -> create_folder: path=送审 + create_gdb: path=送审/底数.gdb
学校导一份Excel，城区.gdb也打个压缩包 -> export: output=学校.xlsx + compress: paths=城区.gdb
地块和分区求交，存为套合结果，给它按权属画个柱状图 -> intersect: output=套合结果 + chart: layer=套合结果
河流缓冲30米，结果涂成浅蓝 -> buffer: layer=河流 + set_simple_renderer: layer=河流_缓冲; color=浅蓝
河流缓冲30米，再拿去擦除地块 -> buffer: layer=河流 + erase: layer=地块; overlay=河流_缓冲
河流缓冲30米，统计其中各权属的面积 -> buffer: layer=河流 + summarize_within: layer=河流_缓冲; overlay=地块; by=权属
小区按户数分4级，蓝色系 -> set_graduated_colors: classes=4; colors=蓝色
小区按户数分级上色，再做个坡向 -> set_graduated_colors: field=户数 + aspect: raster=DEM.tif
道路按等级拆开存到路网.gdb，然后打个包 -> split_by_attribute: field=等级 + compress: paths=路网.gdb
支路多长？次干路呢？ -> summarize: where=等级 = '支路' + summarize: where=等级 = '次干路'
海棠苑户数改成150，人口改成410 -> calculate_field: field=户数 + calculate_field: where=名称 = '海棠苑'; field=人口
地块和小区查几何错误 -> check_geometry: layer=地块; overlay= + check_geometry: layer=小区; overlay=
学校加X字段填横坐标，加Y字段填纵坐标 -> calculate_geometry: field=X; measure=x + calculate_geometry: field=Y; measure=y
"""
AFTER_A_COPY = """
道路复制一份叫道路草稿 | 把里面的支路删掉 -> delete_features: layer=道路草稿
道路复制一份叫道路备份 | 把支路删掉 -> delete_features: layer=道路
道路复制一份叫道路2024 | 在这份里把支路删掉 -> delete_features: layer=道路2024
把洪涝范围复制成水域 | 把河流追加进去 -> append: layer=河流; target=水域
"""
FOLLOW_UPS = """
国有的地块有多少亩 | 这里头住宅用地多少亩 -> summarize: where=(权属 = '国有') AND (地类 = '住宅用地')
国有的地块有多少亩 | 另外最大的一块地是哪块 -> query_features: where=; limit=1
查一下翠湖小区的人口 | 改成500 -> calculate_field: field=人口; where=名称 = '翠湖小区'
DK020多大 | 出它的界址点表 -> boundary_points: where=地块编号 = 'DK020'
道路总长几公里 | 只算支路 -> summarize: unit=公里; where=等级 = '支路'
户数最多的4个小区 | 最少的呢 -> query_features: sort=户数:asc; limit=4
宽度大于30的道路列出来 | 等于24的呢 -> query_features: where=宽度 = 24
比例尺调到1比8000 | 再放大一倍 -> zoom_to_scale: scale=; times=2
选中耕地 | 反选 -> select_by_attribute: where=; mode=switch
选中耕地 | 去掉面积小于50亩的 -> select_by_attribute: mode=remove
隐藏道路 | 再打开 -> set_layer_visibility: layer=道路; visible=True
分区导出shp | 再来份kml -> export: layer=城区.gdb/分区; output=分区.kml
分区导成dxf | 河流也导一个 -> export: output=河流.dxf
各等级道路多长 | 画个柱状图 -> chart: by=等级
每个区有多少小区 | 学校也这么统计一下 -> summarize_within: layer=分区; overlay=学校
洪涝范围里有哪些小区 | 户数最多的是哪个 -> query_features: layer=小区_连接
隐藏学校 | 学校恢复显示 -> set_layer_visibility: visible=True
青年路宽度改成20 | 不对，是22 -> calculate_field: expression=22; where=名称 = '青年路'
从实验小学沿路走到第一中学多远 | 到第二中学呢 -> shortest_path: start=实验小学; end=第二中学
洪涝范围里有哪些学校 | 那小区有哪些 -> spatial_join: layer=小区; overlay=洪涝范围 + query_features: where=
"""
ONE_CALL = """
道路等级里的主干路都替换成主干道 -> calculate_field: expression='主干道'; where=等级 = '主干路'
洪涝范围涉及哪几个区，各多少公顷 -> summarize_within: layer=分区; overlay=洪涝范围
选中小学 -> select_by_attribute: where=类型 = '小学'
河流按椭球面积算是多少平方米 -> summarize: layer=河流; method=ellipsoid
占地最大的小区有多少户 -> query_features: sort=@area:desc
户数从少到多排，前三个小区是哪些 -> query_features: sort=户数:asc; limit=3
学校导成Excel，学生数多的排前面 -> export: sort=学生数:desc
DEM以60和120为界分级，新值给1、5、9 -> reclassify: breaks=60,120; values=1,5,9
导出地图，图名写用地规划图 -> export_map: title=用地规划图
学校导成shp，文件名教育设施 -> export: output=教育设施.shp
把分区的名称挂到学校上 -> spatial_join: layer=学校; overlay=分区
给地块加个登记日期字段 -> add_fields: fields=登记日期:DATE
给地块加个代码字段，填041102 -> calculate_field: expression='041102'
给小区加个指标字段，等于人口减户数再除以2 -> calculate_field: expression=(!人口! - !户数!) / 2
小区编个号，放在档案号里 -> number_features: field=档案号
地块国有的红色，集体的绿色 -> set_unique_value_renderer: colors=国有:红色,集体:绿色
地图移到东经114.26到114.3，北纬33.93到33.97 -> set_map_extent: extent=114.26,33.93,114.3,33.97
小区编个号，字段XH -> number_features: field=XH
道路加上长度，字段名总里程 -> calculate_geometry: field=总里程
分区erase河流 -> erase: layer=分区; overlay=河流
小区转成腾讯用的GCJ02 -> project: crs=腾讯; source=
叫什么苑的小区有几个 -> feature_count: where=名称 LIKE '%苑'
人口超过户数的2.8倍的小区有几个 -> feature_count: where=人口 > 户数 * 2.8
次干路宽度减半 -> calculate_field: expression=!宽度! / 2
给道路加个路面字段，宽度乘长度 -> calculate_field: field=路面; expression=!宽度! * !shape.length!
小区按户数分级，用相等间隔 -> set_graduated_colors: method=equal_interval
"""
ROWS = [row for table in (SEVERAL_TASKS, AFTER_A_COPY, FOLLOW_UPS, ONE_CALL) for row in table.strip().splitlines()]


def written(value):
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.partition(" -> ")[0])
def test_the_last_message_ends_in_the_calls_that_it_means(talk, row):
    conversation, calls = row.split(" -> ")
    wanted = [call.split(": ") for call in calls.split(" + ")]
    events = talk(conversation)

    assert [tool for tool, _ in ran(events)] == [tool for tool, _ in wanted] and events[-1]["ok"]
    for (_, args), (_, pairs) in zip(ran(events), wanted, strict=True):
        expected = dict(pair.split("=", 1) for pair in pairs.split("; "))
        assert {name: written(args.get(name, "")) for name in expected} == expected


def test_the_largest_row_is_given_in_the_unit_asked_for(talk, town):
    parcels = frame(town, "地块")
    last = talk("最大的一块耕地多少亩")[-1]

    assert last["ok"] and f"{parcels[parcels['地类'] == '耕地'].area.max() * 15 / 10_000:,.2f}" in last["text"]


def test_a_pronoun_after_a_ranking_is_the_row_that_came_first(talk, town):
    talk("人口最多的小区是哪个 | 把它导出成最大.shp")

    assert list(pyogrio.read_dataframe(town / "最大.shp")["人口"]) == [frame(town, "小区")["人口"].max()]
