"""Model-labelled sentences on the demo town. Each expectation was written from the sentence's meaning."""

import json
import random
import shutil
import sqlite3
from contextlib import closing

import jsonschema
import pytest

from fishbone import Session
from fishbone.agent import planning
from fishbone.agent.guided.briefing import Briefing
from fishbone.agent.sentence import MAX_LENGTH, draft, read, tasks
from fishbone.agent.suggesting import suggest
from fishbone.tools.catalogue import TOOLS


@pytest.fixture(scope="module")
def session(pristine_town, tmp_path_factory):
    session = Session(shutil.copytree(pristine_town, tmp_path_factory.mktemp("sentences") / "town"), approve=True)
    assert session.run("hillshade", raster="DEM.tif", output="晕渲.tif").ok
    assert session.run("buffer", layer="河流", distance="20米").ok
    return session


@pytest.fixture(scope="module")
def drafted(session):
    overview = session.overview(CONDITIONS + DELETIONS + UNUSED + MISSING)

    def fill(tool, text):
        return draft(TOOLS[tool], read(text, overview))

    return fill


def rows(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


def spelled(args):
    """The arguments as the tables write them."""
    return "; ".join(
        f"{name}={','.join(map(str, value)) if isinstance(value, list) else value}" for name, value in args.items()
    )


CALLS = """
拿洪涝范围把道路裁一下 | clip | layer=道路; overlay=洪涝范围
从地块里扣掉河流，存成陆地 | erase | layer=地块; overlay=河流; output=陆地
马路两边各扩一点五公里 | buffer | layer=道路; distance=1.5公里
小区向内缩３米 | buffer | layer=小区; distance=-3米
地块按权属溶合 | dissolve | layer=地块; by=权属
每个分区里有几所学校 | summarize_within | layer=分区; overlay=学校
林地有多少公倾 | summarize | layer=地块; unit=公顷; where=地类 = '林地'
国有的地块占比多少 | summarize | layer=地块; by=权属
户数最多的五个小区 | query_features | layer=小区; sort=户数:desc; limit=5
按户数给小区画柱状图 | chart | layer=小区; by=名称; statistics=户数:sum
各分区的平均海拔用DEM算 | zonal_statistics | layer=分区; raster=DEM.tif; statistics=mean
道路加个字段叫通车日期 | add_fields | layer=道路; fields=通车日期:DATE
快速路的宽度改成50 | calculate_field | layer=道路; field=宽度; expression=50; where=等级 = '快速路'
环城路降为支路 | calculate_field | layer=道路; field=等级; expression='支路'; where=名称 = '环城路'
小区的人口上调10% | calculate_field | layer=小区; field=人口; expression=!人口! * 1.1
人口大于2000的小区导成shp | export | layer=小区; output=小区_筛选.shp; where=人口 > 2000
地块转成西安80 | project | layer=地块; crs=西安80
DEM高于55的设为2，其余为0 | raster_calculator | rasters=DEM.tif; expression=Con(A > 55, 2, 0)
道路缓冲8米，不要圆头 | buffer | layer=道路; distance=8米; end=flat
DEM按50、60、70米重分类 | reclassify | raster=DEM.tif; breaks=50,60,70
河流改成浅蓝色，边框黑色 | set_simple_renderer | layer=河流; color=浅蓝色; outline=黑色
小区透明度调到三成 | set_layer_transparency | layer=小区; percent=30
学校加一列校训 | add_fields | layer=学校; fields=校训:TEXT
园地导出为我的果园.shp | export | layer=地块; output=我的果园.shp; where=地类 = '园地'
道路的名称后面加上“段” | calculate_field | layer=道路; field=名称; expression=!名称! + '段'; where=名称 <> ''
小区的户数改为人口的40% | calculate_field | layer=小区; field=户数; expression=!人口! * 0.4
道路的节点转成点 | convert_geometry | layer=道路; to=vertices
支路涂成绿色 | set_unique_value_renderer | layer=道路; field=等级; colors=支路:绿色
每条道路50米内有几个小区 | spatial_join | layer=道路; overlay=小区; match=within_distance; distance=50米
边界上打200乘200米的格网 | fishnet | layer=边界; size=200米
小区算一下户均人口 | calculate_field | layer=小区; field=户均人口; expression=!人口! / !户数!
地块编号的后三位存到序号字段 | calculate_field | layer=地块; field=序号; expression=!地块编号![-3:]
环城路加宽到45米了 | calculate_field | layer=道路; field=宽度; expression=45; where=名称 = '环城路'
DEM整体降低2米 | raster_calculator | rasters=DEM.tif; expression=A - 2
河流取消隐藏 | set_layer_visibility | layer=河流; visible=True
局长明早要听汇报，园地总共多少亩 | summarize | layer=地块; unit=亩; where=地类 = '园地'
规划院要小区的CAD | export | layer=小区; output=小区.dxf
道路太花了，先关掉 | set_layer_visibility | layer=道路; visible=False
地块按分区裁开，一个区一个文件夹 | split | layer=地块; overlay=分区; field=名称; output=地块_分割/{value}/{value}.shp
学校添加字段 校长 | add_fields | layer=学校; fields=校长:TEXT
DK003到DK007导出 | export | layer=地块; output=地块_筛选_导出; where=地块编号 BETWEEN 'DK003' AND 'DK007'
跑Clip_analysis，用边界裁道路，输出叫城内路 | run_gp | tool=Clip_analysis; params=道路,边界,城内路
"""


@pytest.mark.parametrize(("text", "tool", "args"), rows(CALLS))
def test_a_sentence_becomes_a_whole_call(session, text, tool, args):
    best, one = suggest(text, session.overview(text))[0]
    assert (best.name, spelled(one.args), one.missing, one.unused) == (tool, args, [], [])


# Name, class, pupils.
SCHOOLS = [("实验小学", "小学", 499), ("育才小学", "小学", 500), ("第一中学", "高中", 1000), ("实验中学", "初中", None)]


def picked(where):
    with closing(sqlite3.connect(":memory:")) as table:
        table.execute("CREATE TABLE t (名称, 类型, 学生数)")
        table.executemany("INSERT INTO t VALUES (?, ?, ?)", SCHOOLS)
        return [name for (name,) in table.execute(f"SELECT 名称 FROM t WHERE {where}")]


CONDITIONS = """
学生数不到500的学校 | 实验小学
学生数不超过五百的学校 | 实验小学 育才小学
学生数500以上的学校 | 育才小学 第一中学
学生数在500到1000之间的学校 | 育才小学 第一中学
学生数小于500或者大于900的学校 | 实验小学 第一中学
学生数至少500的小学 | 育才小学
初中和高中 | 第一中学 实验中学
除了小学以外的学校 | 第一中学 实验中学
名称里带实验的学校 | 实验小学 实验中学
名称以中学结尾的学校 | 第一中学 实验中学
学生数没填的学校 | 实验中学
"""


@pytest.mark.parametrize(("text", "names"), rows(CONDITIONS))
def test_a_condition_picks_the_rows_that_the_words_do(drafted, text, names):
    one = drafted("query_features", f"列出{text}")
    assert (picked(one.args["where"]), one.unused) == (names.split(), [])


DELETIONS = """
高中不要了 | 第一中学
学校只保留小学，其他删掉 | 第一中学 实验中学
只留学生数大于499的小学，别的都删掉 | 实验小学 第一中学 实验中学
把小学删了，学生数不到500的别删 | 育才小学
能不能删掉高中 | 第一中学
删掉高中，其他的保留 | 第一中学
除了初中都删掉 | 实验小学 育才小学 第一中学
"""


@pytest.mark.parametrize(("text", "names"), rows(DELETIONS))
def test_a_deletion_takes_the_rows_that_the_words_do(drafted, text, names):
    one = drafted("delete_features", text)
    assert (picked(one.args["where"]), one.unused) == (names.split(), [])


@pytest.mark.parametrize("verb", ["删", "删除", "删掉", "去掉", "去除", "清除", "剔除", "移除", "清理", "干掉"])
def test_every_verb_deletes_what_it_is_said_of(drafted, verb):
    for words, names in rows(CONDITIONS):
        for text in (f"{verb}{words}", f"把{words}都{verb}"):
            assert picked(drafted("delete_features", text).args["where"]) == names.split(), text


UNUSED = """
select_by_location | 选中河流300米范围外的学校 | 外
select_by_location | 选中不临河流的小区 | 不
spatial_join | 哪些小区没有学校 | 没有
delete_features | 删掉一半的支路 | 一半
delete_features | 把废弃的道路删掉 | 废弃
delete_features | 删掉第九小学 | 第九小学
feature_count | 小区有多少亩 | 多少亩
raster_calculator | DEM里坡度大于25的提出来 | 坡度
convert_geometry | 地块转成中心点和折点 | 折点
clip | 把洪涝范围里的学校删掉 | 删掉
query_features | 宽度超过30的道路等级填快速 | 填
summarize | 地块里forest的面积 | forest
delete_features | 除了国有的耕地都删掉 | 除了
calculate_field | 实验小学的名称改成一小，类型改成初中 | 类型改成初中
delete | 不要删除道路 | 不要删除
delete | 小区没人住的删了 | 没人住的
delete_fields | 地块编号去掉DK | DK
delete_features | 别删主干路 | 别删主干路
delete_features | 假如删掉林地还剩多少 | 假如
calculate_field | 耕地改成林地会影响几块 | 会
undo | 刚才删了哪些 | 哪些
set_layer_transparency | 小区改成黄色半透明 | 黄色
query_features | 学校导个csv | 导个csv
calculate_field | 学校的名称字号改成9 | 字号
dissolve | 地块融合，不按权属 | 不按权属
slope | 算坡度分级 | 分级
summarize | 道路平均多少 | 平均
query_features | 人口最多还有最少的小区 | 最少
buffer | 学校缓冲50米，重叠的地方去掉 | 重叠的地方去掉
buffer | 给支路做10米缓冲 | 支路
summarize | 东湖村要报数，统计耕地面积 | 东湖村
export | 学校存一份dxf一份kml | kml
summarize | 耕地比去年多了多少 | 去年
set_labels | 学校弄成蓝色点标上名称 | 蓝色
set_unique_value_renderer | 道路按等级上色线加粗 | 加粗
"""


@pytest.mark.parametrize(("tool", "text", "word"), rows(UNUSED))
def test_what_a_call_would_leave_out_is_said(drafted, tool, text, word):
    assert word in drafted(tool, text).unused


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("各小区的房价", ["房价"]),
        ("地块按容积率分级设色", ["容积率"]),
        ("给高压线做30米缓冲", ["高压线"]),
        ("删掉生态红线图层", ["生态红线"]),
        ("学校300米范围外的小区有哪些", []),
    ],
)
def test_names_of_absent_data_are_strange(session, text, words):
    _, one = suggest(text, session.overview(text))[0]
    assert one.strange == words
    assert one.unused
    assert set(words) <= set(one.unused)


MISSING = """
buffer | 给学校做缓冲 | distance
clip | 裁一下道路 | overlay
delete_features | 道路里删几条 | where
set_graduated_colors | 小区分级设色 | field
set_simple_renderer | 道路加粗一点 | size
set_layer_visibility | 学校那个弄一下 | visible
calculate_field | 实验小学那所改成初级班 | field
run_gp | 跑一下Buffer_analysis | params
"""


@pytest.mark.parametrize(("tool", "text", "param"), rows(MISSING))
def test_what_the_sentence_does_not_give_is_missing(drafted, tool, text, param):
    assert drafted(tool, text).missing == [param]


@pytest.mark.parametrize("text", ["户数不到100且人口小于300的", "名称不为空的道路", "小区的面积"])
def test_a_sentence_with_no_verb_changes_nothing(session, text):
    found = [tool for tool, _ in suggest(text, session.overview(text))]
    assert found
    assert not [tool.name for tool in found if tool.name.startswith(("delete", "calculate", "select"))]


PUPILS = "field_statistics", {"layer": "学校", "field": "学生数", "where": "类型 = '小学'"}
BUFFER = "buffer", {"layer": "河流", "distance": "20米"}
LARGEST = "query_features", {"layer": "小区", "where": None, "sort": "户数 desc", "limit": 1}
CROWDED = "feature_count", {"layer": "小区", "where": "人口 > 1000"}
CLASSES = "summarize", {"layer": "地块", "by": ["地类"]}
ONE_ROW = "calculate_field", {"layer": "道路", "field": "等级", "expression": "'支路'", "where": "名称 = '环城路'"}
PIE = "chart", {"layer": "地块", "by": ["地类"], "kind": "pie"}
SHADING = "hillshade", {"raster": "DEM.tif", "output": "晕渲.tif"}


@pytest.mark.parametrize(
    ("before", "it", "text", "tool", "args"),
    [
        (PUPILS, ["学校"], "那高中呢", "field_statistics", "layer=学校; field=学生数; where=类型 = '高中'"),
        (CROWDED, ["小区"], "1500呢", "feature_count", "layer=小区; where=人口 > 1500"),
        (CROWDED, ["小区"], "道路呢", "feature_count", "layer=道路"),
        (CROWDED, ["小区"], "都是哪几个", "query_features", "layer=小区; where=人口 > 1000"),
        (CLASSES, ["地块"], "画个饼图", "chart", "layer=地块; by=地类; kind=pie"),
        (CLASSES, ["地块"], "导成excel", "summarize", "layer=地块; by=地类; output=地块_汇总统计.xlsx"),
        (
            ONE_ROW,
            ["道路"],
            "宽度改成9",
            "calculate_field",
            "layer=道路; field=宽度; expression=9; where=名称 = '环城路'",
        ),
        (PUPILS, ["学校"], "按类型汇总", "summarize", "layer=学校; by=类型"),
        (CROWDED, ["小区"], "户数平均多少", "field_statistics", "layer=小区; field=户数; where=人口 > 1000"),
        (LARGEST, ["小区"], "最少的呢", "query_features", "layer=小区; sort=户数:asc; limit=1"),
        (BUFFER, ["河流_缓冲", "河流"], "太窄了，改成60", "buffer", "layer=河流; distance=60米"),
        (BUFFER, ["河流_缓冲", "河流"], "再用它裁地块", "clip", "layer=地块; overlay=河流_缓冲"),
        (PIE, ["地块"], "改成柱形的", "chart", "layer=地块; by=地类; kind=bar"),
        (SHADING, ["晕渲.tif", "DEM.tif"], "用边界裁一下", "clip_raster", "raster=晕渲.tif; overlay=边界"),
        (SHADING, ["晕渲.tif", "DEM.tif"], "再算坡向", "aspect", "raster=DEM.tif"),
    ],
)
def test_a_follow_up_keeps_what_it_does_not_change(session, before, it, text, tool, args):
    best, one = suggest(text, session.overview(text), it, [before[0]], before)[0]
    assert (best.name, spelled(one.args), one.missing, one.unused) == (tool, args, [], [])


TASKS = """
先备份地块，然后删掉园地，最后按地类汇总 | 备份地块 | 删掉园地 | 按地类汇总
把学校导出成备份.shp，删除学校的全部记录 | 把学校导出成备份.shp | 删除学校的全部记录
1. 裁剪道路 2. 导出学校 | 裁剪道路 | 导出学校
道路缓冲30米，结果叫退线，要融合 | 道路缓冲30米，结果叫退线，要融合
备注改成“先测量，然后删除” | 备注改成“先测量，然后删除”
学校和小区各有几个 | 学校有几个 | 小区有几个
最长和最短的路是哪条 | 最长的路是哪条 | 最短的路是哪条
环城路的宽度改成50，等级改成主干路 | 环城路的宽度改成50 | 等级改成主干路
学校的小学改成初中，初中改成高中 | 学校的小学改成初中，初中改成高中
道路和河流都隐藏 | 道路隐藏 | 河流隐藏
用DEM算坡度和坡向 | 用DEM算坡度 | 用DEM算坡向
把学校的经纬度算到字段里 | 把学校的经纬度算到字段里（经度） | 把学校的经纬度算到字段里（纬度）
"""


@pytest.mark.parametrize("row", rows(TASKS), ids=lambda row: row[0])
def test_a_message_is_split_into_its_tasks(row):
    assert tasks(row[0]) == row[1:]


PLANS = """
道路缓冲20米，跟小区相交 | 道路缓冲20米 | 跟小区相交
河流关掉 学校放最上面 | 河流关掉 | 学校放最上面
小区弄成绿点标上名称 | 小区弄成绿点 | 标上名称
先数一下支路几条，然后把它们的宽度改12 | 先数一下支路几条 | 把它们的宽度改12
建个上报.gdb，把学校和河流都拷进去 | 建个上报.gdb | 把学校都拷进去 | 把河流都拷进去
小学初中各导一个shp | 小学导一个shp | 初中导一个shp
道路缓冲20米，存成shp | 道路缓冲20米，存成shp
道路加个字段等级码，支路的填4 | 道路加个字段等级码，支路的填4
哪些学校在洪涝范围里，数一下有几个 | 哪些学校在洪涝范围里，数一下有几个
各等级的道路占多少比例，按长度算 | 各等级的道路占多少比例，按长度算
删掉支路，宽度大于15的留下 | 删掉支路，宽度大于15的留下
"""


@pytest.mark.parametrize("row", rows(PLANS), ids=lambda row: row[0])
def test_a_task_is_split_only_where_one_call_cannot_do_it(session, row):
    overview = session.overview(row[0])
    trial = planning.Trial(lambda text: read(text, overview), lambda text: suggest(text, overview))
    assert [task.text for task in planning.tasks(trial, row[0])] == row[1:]


def test_a_draft_as_shown_fits_the_schema_that_the_model_is_held_to(session):
    texts = [row[0] for row in rows(CALLS)] + ["东经117.3度在三度带第几带", "学校缓冲200、400米", "比例尺调到1比5000"]
    overview = session.overview("".join(texts))
    for text in texts:
        briefing = Briefing(read(text, overview), suggest(text, overview)[:1])
        shown = briefing.messages()[-1]["content"].rpartition("草稿：")[2]
        jsonschema.validate(json.loads(shown), briefing.schema())


def test_the_unread_end_of_a_long_sentence_is_unused(drafted):
    one = drafted("delete_features", "删掉支路".ljust(MAX_LENGTH) + "但宽的留着")
    assert one.unused == ["但宽的留着…"]


def test_a_long_list_of_names_is_one_task():
    assert len(tasks("道路和" * 200)) == 1  # a pattern that backtracked would never return


def test_scrambled_sentences_give_only_arguments_of_the_right_form(session):
    texts = [row[0] for row in rows(CALLS) + rows(CONDITIONS) + rows(TASKS)]
    overview, chance = session.overview("".join(texts)), random.Random(8)
    for _ in range(40):
        pieces = [text[chance.randrange(len(text)) :][: chance.randint(1, 9)] for text in chance.sample(texts, 4)]
        sentence = read("".join(pieces), overview, ["河流_缓冲"], chance.choice([None, PUPILS, BUFFER, LARGEST]))
        for tool in chance.sample(list(TOOLS.values()), 12):
            one = draft(tool, sentence)
            assert {param.name for param in tool.params if param.required} <= {*one.args, *one.missing}
            assert set(one.strange) <= set(one.unused)


@pytest.mark.parametrize(
    ("loose", "tidy"),
    [
        (("field_statistics", {"field": ["户数"], "where": ["户数 > 900"]}), {"field": "户数", "where": "户数 > 900"}),
        (("summarize", {"by": "名称", "unit": ""}), {"by": ["名称"]}),
        (("calculate_field", {"field": "户数", "expression": 1}), {"field": "户数", "expression": "1"}),
    ],
)
def test_the_last_call_counts_the_same_however_a_model_wrote_it(session, loose, tidy):
    tool, args = loose
    for text in ("低于50的列出来", "画个饼图", "改成2", "撤销"):
        one, other = (
            suggest(text, session.overview(text), ["小区"], [tool], (tool, {"layer": "小区"} | given))
            for given in (args, tidy)
        )
        assert one == other
