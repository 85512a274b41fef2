"""Where a result or a new thing goes."""

import re
from itertools import count
from pathlib import PurePosixPath

from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.mentions import Mention
from fishbone.agent.sentence.new_names import FORMATS, SAVING
from fishbone.agent.sentence.titles import OPEN, given_name, spend_name
from fishbone.toolkit import Output, Param, Text
from fishbone.toolkit.many import Outputs
from fishbone.toolkit.pictures import PictureOutput
from fishbone.toolkit.rasters import RasterOutput

_UNWRITTEN = ("dwg", "dgn", "mdb", "mxd", "aprx", "tab", "mif", "doc", "docx", "word", "ppt", "las")
_INSIDE = "(?:[到进放存在看]|^)里[面头边]|[进过]去|[这那]个?(?:文件夹|库)里?|库里"


def fill_places(form: Form) -> None:
    """A new thing goes into the geodatabase or folder that the sentence names."""
    param = form.param("path")
    is_bare = not any(one.data for one in form.mentions)
    if form.tool.name in ("list_files", "describe") and is_bare and (holder := _last_holder(form)):
        form.args["path"] = form.take(holder).name
    elif form.param("paths") and is_bare and (holder := _filled_holder(form)):
        form.args["paths"] = [holder.name]
    elif param and isinstance(param.kind, Text) and "path" in form.args:
        if holder := next(iter(form.free("file")), None) or _last_holder(form):
            form.args["path"] = f"{form.take(holder).name}/{form.args['path']}"
        if param.kind.hint.endswith(".gdb") and not form.args["path"].lower().endswith(".gdb"):
            form.args["path"] += ".gdb"


def _last_holder(form: Form) -> Mention | None:
    """里面, for the folder or geodatabase that was made just now."""
    inside, tool, made = form.first(_INSIDE), form.sentence.last_tool, form.sentence.last_args
    if inside and tool in ("create_gdb", "create_folder", "create_dataset"):
        return Mention(*inside.span(), "file", made["path"])
    if inside and (holder := str(made.get("output", "")).rpartition("/")[0]):  # where the one before it went
        return Mention(*inside.span(), "file", holder)
    for path in (made.get("output"), made.get("path"), *made.get("paths", ())[:1]) if inside else ():
        if inside and str(path).lower().endswith(".gdb"):
            return Mention(*inside.span(), "file", str(path))
    if inside and form.tool.name == "copy":
        form.doubts.append(form.words(inside.span()))
    return None


def _filled_holder(form: Form) -> Mention | None:
    """Where the last call was told to put its result. 再打个包 is about all that is there."""
    output = str(form.sentence.last_args.get("output", ""))
    holder = output.partition("/")[0] if "/" in output or output.lower().endswith(".gdb") else ""
    return Mention(0, 0, "file", holder) if holder else None


def reserve_output(form: Form) -> tuple[str | None, Mention | None]:
    """The result's name, and the geodatabase or folder for it, which are then no inputs."""
    if not form.param("output"):
        return None, None
    into = f"(?:{SAVING}|[制贝份拆导拷入丢][到进入至]|Ⓝ[到进入至]|[放存]){OPEN}"
    holders = [one for one in form.free("file") if PurePosixPath(one.name.lower()).suffix in ("", ".gdb")]
    holder = next((form.take(one) for one in holders if form.follows(into, one)), None)
    holder = holder or _last_holder(form)
    folder = None if holder or form.free("name") else spend_name(form, f"^.*{into}", "这?个?(?:文件夹|目录)")
    name = f"{folder}/" if folder else given_name(form)
    if not name and form.tool.name == "copy" and form.says(r"(?:克隆|复制|拷贝|备份)一?[个份]\w*[_a-z\d]$"):
        name = spend_name(form, "(?:克隆|复制|拷贝|备份)一?[个份]")
    return name, holder


def fill_output(form: Form, name: str | None, holder: Mention | None) -> None:
    if not (param := form.param("output")):
        return
    if (table := form.param("table")) and isinstance(table.kind, Output) and (suffix := _extension(form, table)):
        form.args["table"] = free_name(form, table.kind.label, suffix)
    kind, subject = param.kind, form.subject
    if name and subject and name.lower() in _UNWRITTEN:  # a format, which the tool will say that it cannot write
        name = f"{subject.title}.{name}"
    extension = "" if name and re.search(r"\.[a-z]\w+($|/)", name.lower()) else _extension(form, param)
    if not extension and "." not in (name or "") and not isinstance(kind, Outputs):
        extension = PurePosixPath(str(form.earlier.get("output", ""))).suffix  # 林地也导一份, in the same format
    if holder and holder.name.lower().endswith(".gdb"):
        extension = ""
    stem = form.args.get("title") or (subject.title if subject else "地图" if form.param("dpi") else "")
    if "where" in form.args and param.required and type(kind) is Output:  # a part is not called what the whole is
        value = re.fullmatch(r"\w+ = '(\w+)'", form.args["where"])
        stem = value[1] if value else f"{stem}_筛选"
    if isinstance(kind, Outputs):
        name = (
            name
            or (holder and holder.name)
            or (stem and free_name(form, f"{stem}_{form.tool.title}", "" if extension else ".gdb"))
        )
        if folders := form.first("(?:Ⓝ|[一各每]个?)文件夹"):  # 一个区一个文件夹
            form.spend(folders.span())
            name, extension = name and name.removesuffix(".gdb") + "/{value}", extension or ".shp"
        extension = f"/{{value}}{extension}" if extension not in ("", ".gdb") else extension
        form.args |= {"output": name.rstrip("/") + extension} if name else {}
        return
    is_wanted = (
        extension or param.required or holder or (form.tool.name == "sheet_number" and form.says("[接结].?[图合]表"))
    )
    if (not name or name.endswith("/")) and stem and is_wanted and not form.param("tool"):
        suffix = getattr(kind, "suffix", "") or ("备份" if isinstance(kind, Text) else form.tool.title)
        is_plain = (param.required and extension) or holder or name or "title" in form.args or not subject
        name = (name or "") + free_name(
            form, stem if is_plain else f"{stem}_{suffix}", extension, is_elsewhere=bool(holder or name)
        )
    if name or holder:
        form.args["output"] = "/".join(filter(None, (holder.name if holder else None, name))) + extension


def _extension(form: Form, param: Param) -> str:
    kind = param.kind
    if isinstance(kind, RasterOutput) or not isinstance(kind, Output):
        return ""
    allowed = (
        kind.formats if isinstance(kind, PictureOutput) else FORMATS.keys() - {"png", "jpg", "pdf", "svg", "tif", "txt"}
    )
    for extension in FORMATS:
        for match in form.find(f"(?<![a-z])(?:{FORMATS[extension]})(?![a-z])"):
            is_subject = form.subject and form.subject.path.lower().endswith(extension) and not form.says("[导存]")
            is_input = is_subject or re.match(
                "(?:文件|表格?)?(?:转|里|中|的坐标|展|[做生]成|上图)", form.text[match.end() :]
            )
            if extension in allowed and not is_input:
                form.spend(match.span())
                return f".{extension}"
    return (
        ".xlsx"
        if "xlsx" in allowed
        and form.first(
            "(?:[导存出]|[做理弄](?=成))(?:[出成为个张份]|Ⓝ)*(?:表格|报表|表(?![里中]))|成果表|(?<=界址点)(?:坐标)?表"
        )
        else ""
    )


def free_name(form: Form, stem: str, extension: str, *, is_elsewhere: bool = False) -> str:
    """A name that is made up must not replace anything."""
    taken = {word.lower() for data in form.sentence.workspace for word in (data.path.partition("/")[0], data.title)}
    stems = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    free = next(one for one in stems if is_elsewhere or (one + extension).lower() not in taken)
    return free + extension * (extension == ".gdb" and isinstance(getattr(form.param("output"), "kind", None), Outputs))
