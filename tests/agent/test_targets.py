"""Model-labelled conversations whose last message does not say plainly what it would change."""

import pytest

from tests import support
from tests.agent.test_guided import frame, ran
from tests.agent.test_loop import count

UNCLEAR = """
删除洪涝范围里的小区 -> 先说「选中
把河流100米内的地块权属改成国有 -> 先说「选中
把学校导到D盘 -> 存不到「D盘」
删掉户数少的小区 -> 筛选条件
把道路的等级改成功能层次 -> 改名，还是
把小区的户数改成住户 -> 改名，还是
洪涝范围里有哪些学校 | 把小学删掉 -> 刚才查到的
删除比海棠苑多200人以上的小区 -> 「比」
删除选中的小区 -> 没有选中
把选中的学校的类型改成小学 -> 没有选中
查一下DK002 | 把这个地块删掉 -> 这个地块
把该学校的学生数改成500 -> 该学校
给道路加一个备注字段 | 把它删掉 -> 整个「道路」
把小区导出为Excel | 把它删掉 -> 整个「小区」
选中地块里的林地 | 其他的权属改成国有 -> 其他
户数最多的3个小区 | 把第一个的人口改成1000 -> 第一个
删除DK002和它旁边的地块 -> 旁边
给学校做300米缓冲区 | 把实验小学的学生数改成500 -> 「学校_缓冲」还是「学校」
河流200米内有多少地块 | 把其中的耕地删掉 -> 「地块_连接」还是「地块」
把道路复制一份叫道路备份 | 删除里面的支路 -> 「道路」还是「道路备份」
地块有多少个 | 删除实验小学 -> 「地块」还是「学校」
把DK001的权属改成集体 | 删除DK002 | 把DK001改回去 -> 一次只能撤销一步
学校有多少个 | 名称改成安全小学 -> 每一条记录
查一下实验小学 | 把学校改成蓝色 | 它的学生数加100 -> 每一条记录
道路复制一份叫道路草稿 | 道路草稿有多少条 | 删除原图层的支路 -> 还是「道路」
删除DK001 | 从地图上移除学校 | 撤销 -> 地图的显示
哪些小区人口超过2000 | 保留康宁小区，其余删掉 -> 刚才查到的
给学校做300米缓冲区 | 把幼儿园删掉 -> 「学校_缓冲」还是「学校」
选中支路 | 把所有道路的宽度加1 -> 清除选择
把实验小学的名字删掉 -> 只清空
删除支路 | 错了，应该删次干路 -> 上一步的改动还在
把小学提取出来，存为学校 -> 替换
把DK002改成水田 -> 字段
把DK001的权属改成集体 | 说错了，把DK002的权属改成集体 -> 上一步的改动还在
删除DK001 | 学校有多少个 | 不对 -> 没有执行
删除DK001 | 把学校改成蓝色 | 撤销 -> 地图的显示
删除DK001 | 删除DK002 | 全部撤销 -> 一次只能撤销一步
"""


@pytest.mark.parametrize("row", UNCLEAR.strip().splitlines())
def test_an_unclear_change_is_asked_about_and_not_made(talk, town, row):
    conversation, words = row.split(" -> ")
    earlier, _, last = conversation.rpartition(" | ")
    if earlier:
        assert talk(earlier)[-1]["ok"]
    before = support.files(town)
    events = talk(last)

    assert not ran(events) and support.files(town) == before
    assert not events[-1]["ok"] and words in events[-1]["text"]


@pytest.mark.parametrize(
    ("earlier", "last"),
    [
        ("给道路做缓冲区，然后删除DK001", "50米，先别删"),
        ("给道路加一个备注字段 | 把它删掉", "道路"),
        ("删掉最窄的路", "都删掉"),
        ("户数超过300的小区有几个 | 剩下的有几个", "把它们删掉"),
        ("把小区导出为住宅.shp | 住宅里户数最多的3个 | 把它们删掉", "再删一次"),
    ],
)
def test_a_short_reply_deletes_nothing_more(talk, earlier, last):
    talk(earlier)

    assert not any(tool.startswith("delete") for tool, _ in ran(talk(last)))


def test_the_answer_says_which_layer_and_the_edit_goes_on(talk, town):
    assert talk("给学校做300米缓冲区 | 把实验小学的学生数改成500 | 学校")[-1]["ok"]

    pupils = [frame(town, name).set_index("名称")["学生数"]["实验小学"] for name in ("学校", "学校_缓冲")]
    assert pupils[0] == 500 != pupils[1]


def test_the_selected_rows_are_those_of_the_layer_that_has_a_selection(talk, town):
    kept, schools = (frame(town, "地块")["地类"] != "林地").sum(), count(town, "学校")
    assert talk("选中地块里的林地 | 学校有多少个 | 删除选中的")[-1]["ok"]

    assert (count(town, "地块"), count(town, "学校")) == (kept, schools)


def test_a_row_named_alone_gets_the_field_of_the_last_edit(talk, town):
    assert talk("把DK001的名称改成云锦大厦 | DK002改成银杏大厦")[-1]["ok"]

    assert frame(town, "地块").set_index("地块编号")["名称"]["DK002"] == "银杏大厦"


@pytest.mark.parametrize(("words", "changed"), [("在副本里删除支路", "道路草稿"), ("删除原图层的支路", "道路")])
def test_the_copy_and_the_original_can_be_told_apart(talk, town, words, changed):
    roads = frame(town, "道路")
    assert talk(f"把道路复制一份叫道路草稿 | {words}")[-1]["ok"]

    left = {name: count(town, name) for name in ("道路", "道路草稿")}
    assert left == {"道路": len(roads), "道路草稿": len(roads), changed: (roads["等级"] != "支路").sum()}
