"""Everyday words, and the land survey's codes."""

import re
from functools import cache
from importlib.resources import files

# Words that name no data: grammar, politeness and common verbs.
_PLAIN = """
的 地 得 了 着 过 吗 呢 吧 啊 呀 哈 嘛 把 将 给 对 用 拿 按 照 以 从 由 在 到 至 往 向 离 距 沿 跟 和 与 同 及 或 者 被
让 是 为 有 没 无 不 非 也 都 还 再 又 就 才 只 仅 先 并 且 而 但 请 帮 我 你 您 俺 咱 他 她 们 它 这 那 哪 些 个 每 各
该 此 其 里 内 中 上 下 外 边 一 两 几 多 少 所 条 块 张 份 家 座 种 类 片 宗 处 层 出 来 去 掉 成 做 作 查 看 找 算 数
求 选 删 改 加 画 标 裁 切 扣 挑 筛 导 存 转 列 留 要 想 能 可 会 叫 于 占 压 落 含 带 除 剩 共 总 全 新 原 当 等 很 最
像 据 依 连 挂 填 设 放 移 换 走 建 拆 分 合 减 抠 挖 擦 搜 盖 挨 靠 麻烦 现在 目前 当前 刚才 刚刚 之前 上面 前面 所有
全部 整个 整体 一下 分别 单独 另外 然后 接着 最后 顺便 同时 已有 现有 里面 里头 图层 数据 要素 记录 图形 图斑 地图 图上
表格 属性 字段 文件 结果 范围 区域 部分 统计 汇总 计算 查询 查看 显示 隐藏 删除 选中 选择 提取 导出 筛选 过滤 保留 生成
添加 修改 检查 修复 裁剪 擦除 缓冲 融合 合并 相交 叠加 标注 高亮 缩放 定位 关闭 打开 复制 备份 知道 告诉 需要 根据 针对
关于 包括 包含 属于 位于 经过 穿过 覆盖 涉及 附近 周边 周围 最近 距离 以及 排除 剔除 清除 清理 分析 对比 比较 平均 总计
合计 累计 多少 什么 怎么 如果 凡是 只要 其中 其他 其余 全区 全市 全县 全镇 全城 全域 全境 城区 咱们 我们 重新 批量 瞅
瞧 弄 搞 整 取 问 输入 输出 使用 利用 通过 进行 处理 得到 对应 相应 具体 详细 准确 完整 指定 原来 原始 原有 自己 本 号
性质 名下 侧 旁 展示 核对 绘制 亩 公顷 公里 平米 栋 幢 眼 情况 信息 明细 总和 总数 数量 个数 占比 比例 名单 详情 大小
位置 分布 内容 啥 点 线 面 表 图 下来 起来 出来 一遍 一起 一些 一点 一样 一次 一直 直接 赶紧 赶快 马上 动手 工具 操作
试试 好像 可能 应该 大概 大约 到底 究竟 总体 分为 作为 已经 还是 就是 可以 就行 谢谢 辛苦 老师 师傅 你好 领导 今天 这边
那边 这儿 那儿 回头 先不 暂时 临时 方便 清楚 明显 好看 醒目 不用 不动 不变 保持 别的 跑 写 提 调 换个 稍微 尽量 记得
注意 正确 实际 准备 打算 服务 半径 入库 碎块 比 分辨率 填错 写错 开始 完成 继续 照样 同样 类似 格式 版本 方式 方法 单位
小数 控制 变化 彻底 干净 多余 没用 不需要 之间 之后 以后 总面积 总长度 互相 相互 彼此 工作空间 俩 仨 咋 咋样 怎么样
能不能 有没有 是不是 看看 看一下 那个 这个 一份 填充 大点 小点 粗点 细点 必须 精确 口径 见方 代码 资料 材料 清单 保证
"""
PLAIN_WORDS = frozenset(_PLAIN.split())
PLAIN = re.compile("|".join(sorted(PLAIN_WORDS, key=len, reverse=True)))
HAN = "\u4e00-\u9fff"
DERIVED = re.compile("坡度|坡向|阴影|可视域|重分类|slope|aspect|hillshade|viewshed")  # rasters that hold no heights

# Too general to stand for the one name that has them.
_GENERAL = """
范围 图层 数据 结果 区域 用地 面积 长度 项目 成果 统计 汇总 分析 中心 类型 名称 坐标 地图 现状 基本 信息 分类 其他 公共
单位 保护 缓冲 裁剪 测量 编码 代码 地类 土地 备份 输出 设施 服务 一级 二级 分级 三调 高程 最大 最小 平均
"""
GENERAL = frozenset(_GENERAL.split())

_CODES = """
DLTB 地类图斑 三调图斑 现状图斑 图斑 三调数据; XZQ 行政区 行政区划; CJDCQ 村级调查区 行政村 村界; XZQJX 行政区界线;
ZD 宗地; YJJBNTTB 永久基本农田 基本农田; JBNT 基本农田; STBHHX 生态保护红线 生态红线; CZKFBJ 城镇开发边界 开发边界;
JZD 界址点; JZX 界址线; PDT 坡度图; DEM 高程 海拔 地形 高程模型 数字高程模型; BSM 标识码; YSDM 要素代码;
TBBH 图斑编号 图斑号; TBYBH 图斑预编号; DLBM 地类编码 地类代码 地类码; DLMC 地类名称 地类名 地类; QSXZ 权属性质 权属;
QSDWDM 权属单位代码; QSDWMC 权属单位名称 权属单位; ZLDWDM 坐落单位代码; ZLDWMC 坐落单位名称 坐落单位 坐落 村名;
TBMJ 图斑面积; KCDLBM 扣除地类编码; KCXS 扣除系数 田坎系数; KCMJ 扣除面积 田坎面积; TBDLMJ 图斑地类面积 净面积;
GDLX 耕地类型; GDPDJB 耕地坡度级别 坡度级别 坡度级; GDDB 耕地等别; ZZSXMC 种植属性名称 种植属性; CZCSXM 城镇村属性码;
SJNF 数据年份; BZ 备注; XZQDM 行政区代码; XZQMC 行政区名称 行政区名; ZDDM 宗地代码; ZDMJ 宗地面积; QLR 权利人;
QLRMC 权利人名称 权利人; MC 名称; MJ 面积; DKBH 地块编号; DKMC 地块名称; XMMC 项目名称; BH 编号; NAME 名称; TYPE 类型;
POP 人口; POPDEN 人口密度; POPULATION 人口; WIDTH 宽度; HEIGHT 高度 楼高; FLOOR 层数 楼层; ADDRESS 地址; LON 经度;
LAT 纬度; ROAD 道路 路网; ROADS 道路 路网; RIVER 河流; RIVERS 河流; SCHOOL 学校; SCHOOLS 学校; BUILDING 房屋 建筑;
BUILDINGS 房屋 建筑; PARCEL 地块; PARCELS 地块; BOUNDARY 边界; LANDUSE 土地利用 用地; RESTRICTED 限制区 禁建区;
RAILWAY 铁路; FARMLAND 耕地 农田; CROPLAND 耕地 农田; WOODLAND 林地; FOREST 林地 森林; GARDEN 园地; ORCHARD 园地 果园;
GRASSLAND 草地; WATER 水域 水体; WETLAND 湿地; CITY 建设用地 城镇用地; URBAN 建设用地 城镇用地; RESIDENTIAL 住宅用地;
INDUSTRIAL 工业用地; COMMERCIAL 商业用地
"""
CODES = {code.lower(): words for code, *words in map(str.split, _CODES.split(";"))}

# Any word of a group may be said for a layer or field that is called by another.
_SAME = """
道路 马路 路网 公路 路; 河流 河道 水系 河面 河; 洪涝范围 淹没区 淹没范围 洪水范围 洪涝区 洪水 大水 内涝 受淹 被淹;
小区 居民区 住宅区; 分区 片区 区;
行政区划 行政区 区县 区; 名称 名字 名; 人口 人数 人口数 居民数; 地类 用地类型 用地性质 土地类型 用途 土地用途 用地类别;
类型 类别 种类; 房屋 房子 建筑 建筑物 楼房; 管线 管道 管子; 商服用地 商业用地; 住宅用地 居住用地; 等级 级别; 宽度 路宽;
户数 住户; 权属 所有权 权属性质; 编号 编码; 学生数 在校生 在校生数 生源; 单价 价格 价钱 地价 基准地价
"""
SYNONYMS = {word: words for words in map(str.split, _SAME.split(";")) for word in words}
# Words for several values at once, by each of those values.
WIDER = {"小学": ["中小学"], "初中": ["中学", "中小学"], "高中": ["中学", "中小学"]}
# A word of the trade, then what an input method makes of it.
_SLIPS = """
公里 公理 功里 工里 公厘; 公顷 公倾 公项 工顷 公请 公清; 面积 面基 面机 面绩 面级 面集 免积 面肌 棉积;
平方米 平放米 平房米; 字段 字断 子段 自段 字短 字端; 图层 图曾 涂层 图蹭 土层 途层; 图斑 图班 图版 图般;
坐标 座标 作标 坐表; 坐标系 做标系; 大于 大雨 大与 大鱼 打于; 小于 小与 小雨 小鱼; 超过 抄过 朝过;
融合 溶合 容合 融和 熔合; 合并 和并 合饼 合病; 裁剪 裁减 才剪 栽剪 剪裁 采剪 材剪 裁件 裁简;
缓冲 缓充 换冲 环冲 缓虫 缓种; 缓冲区 缓存区 缓冲去 缓冲取; 标注 标住 表注 标柱 标主 标驻; 导出 倒出 岛出;
统计 统记 同计 统机 桶计 统级; 汇总 会总 回总 汇中 惠总; 平均 平君 平局 平军 凭均; 删除 山除 删出 闪除 珊除;
删掉 山掉 删调 闪掉; 隐藏 影藏 引藏 隐臧 阴藏; 显示 显式 先示 现示 线示; 选中 选种 宣中 选钟; 筛选 帅选 晒选 赛选;
擦除 插除 查除 檫除 擦出; 相交 想交 香蕉 相较 像交; 叠加 跌加 叠家 迭加; 重叠 重迭 重碟 虫叠; 投影 头影 投映 投应;
透明 透名 头明 投明; 坡度 破度 波度 坡渡; 坡向 破向 坡像 坡相; 等高线 登高线 等高先 等高县; 高程 高成 高乘; 插值 插直;
颜色 眼色 言色 严色; 红色 宏色 洪色; 蓝色 兰色 篮色; 绿色 率色 滤色; 渲染 宣染 选染; 缩放 所放 锁放 缩方;
撤销 撤消 车销 彻销; 长度 常度 长渡; 属性 属行 熟性 属姓; 范围 泛围 范维 饭围 范为; 复制 复置 付制 负制;
备份 被份 备分 背份; 添加 填加 天加; 计算 记算 计蒜 机算; 检查 捡查 检察 简查; 修复 休复 修付; 分级 分集 份级;
底图 低图 抵图; 界址点 界止点 戒指点 界指点 介质点; 平差 平叉 凭差; 图幅 图副; 多少 多烧; 挂接 挂结 挂街 瓜接;
距离 巨离 据离 句离; 拓扑 拓补 拓朴 拓普; 渔网 鱼网; 栅格 珊格 山格; 重复 虫复; 压缩 压宿 压索;
矩形 巨型 距形 巨形; 热力图 热里图 热立图 热利图; 可视域 可是域 可视区; 过滤 过虑;
柱状 住状 柱壮; 平滑 平划; 狭长 峡长; 影像 影象; 多少块 多少快
"""
SLIPS = {slip: word for word, *slips in map(str.split, _SLIPS.split(";")) for slip in slips}


def listed(text: str) -> list[str]:
    """The lines of a word list or phrasebook, without comments."""
    return [line for line in text.splitlines() if line and not line.startswith("#")]


@cache
def senses() -> dict[str, str]:
    """Each known word, and the first word of its line in words.txt."""
    lines = [line.split() for line in listed((files(__package__) / "words.txt").read_text(encoding="utf-8"))]
    return {word: line[0] for line in lines for word in line}


def is_name(word: str) -> bool:
    """Whether layers, fields or values are often called so."""
    return bool(re.fullmatch(r"\{\w+\}", senses().get(word, "")))


def starts_word(text: str, start: int) -> bool:
    """Whether what stands before is known not to be the first half of a longer name."""
    if not start or not re.match(f"[{HAN}]", text[start - 1]):
        return True
    return any(text[max(0, start - size) : start] in PLAIN_WORDS for size in (1, 2))


def sounds_like(one: str, other: str) -> bool:
    """GB 2312 lists the common characters by pinyin, so those that an input method confuses lie close together."""
    codes = [letter.encode("gb2312", "ignore") for letter in (one, other)]
    if not all(len(code) == 2 and 0xB0 <= code[0] <= 0xD7 for code in codes):
        return False
    return abs((codes[0][0] - codes[1][0]) * 94 + codes[0][1] - codes[1][1]) <= 16
