import pytest

from fishbone.agent.claims import Evidence, is_only_promise
from fishbone.agent.conversation import Call
from fishbone.agent.ledger import Entry
from fishbone.result import Result

READ = Result(True, "unique_values", rows=[{"value": "已删除", "count": 3}])
BUFFERED = Result(True, "buffer", step=1, message="已生成「道路_缓冲」。", outputs=[{"path": "a.gdb/道路_缓冲"}])
NONE_DELETED = Result(True, "delete_features", message="没有符合条件的记录。")


def evidence(*results):
    return Evidence("请处理", [Entry(Call(result.tool, {}), result.to_dict()) for result in results], [], ["道路"])


@pytest.mark.parametrize(
    ("results", "clause"),
    [
        ([], "已经为您生成了缓冲区。"),
        ([], "字段添加成功！"),
        ([], "操作已完成。"),
        ([], "已删除未审核的记录。"),
        ([], "我把没有名称的地块删掉了。"),
        ([READ], "已统计并导出到 Excel。"),
        ([NONE_DELETED], "已删除 3 条记录。"),
        ([BUFFERED], "原图层已删除。"),
        ([BUFFERED], "已生成「学校_缓冲」。"),
    ],
)
def test_untrue(results, clause):
    assert evidence(*results).contradicts(clause)


@pytest.mark.parametrize(
    ("results", "clause"),
    [
        ([], "我可以生成缓冲区、删除记录。"),
        ([], "没有删除成功。"),
        ([], "已取消删除。"),
        ([], "是否已经导出？"),
        ([], "工作空间里已有新增建设用地图层。"),
        ([READ], "查询已完成。"),
        ([READ], "已查到新建小区 5 个。"),
        ([READ], "- 已删除：3 条\n"),
        ([READ], "状态为“已修改”的有 2 条。"),
        ([BUFFERED], "已为「道路」生成「道路_缓冲」并添加到地图。"),
    ],
)
def test_true(results, clause):
    assert not evidence(*results).contradicts(clause)


def test_a_promise_is_not_an_offer_or_a_question():
    assert is_only_promise("好的。我将为道路生成缓冲区。")
    assert not is_only_promise("共 5 所。如果需要，我会导出它们。")
    assert not is_only_promise("接下来要删除哪一个？")
