"""The bar at the top: workspace, engine and model."""

from pathlib import Path

import gradio as gr

from fishbone import settings
from fishbone.errors import FishBoneError, excerpt
from fishbone.session import ENGINES
from fishbone.web.markup import join, tag
from fishbone.web.visitor import Visitor
from fishbone.web.wiring import Wiring

_MODELS = {"local": ("本地", "OLLAMA_MODEL"), "api": ("API", "DEEPSEEK_MODEL")}


def build(wiring: Wiring) -> gr.Button:
    """Gives the button that shows the workspace's name."""
    with gr.Row(elem_id="fb-header"):
        gr.HTML(join(tag("span.logo"), tag("h1", "小鱼骨")), elem_id="fb-brand", apply_default_css=False)
        workspace = gr.Button(_folder_name(wiring.office.root), size="md", elem_id="fb-workspace")
        wiring.panel("fb-status", _status)
        labels = [(label, name) for name, (label, _) in _MODELS.items()]
        model = gr.Radio(labels, label="模型", container=False, interactive=True, elem_id="fb-model")
    wiring.view(workspace, lambda visitor: _folder_name(visitor.office.root))
    wiring.view(model, lambda _: _model())
    wiring.on([model.input], _choose_model, [model])
    return workspace


def _folder_name(root: Path) -> str:
    return excerpt(root.name or root, 24)


def _model() -> str:
    name = settings.get("FISHBONE_MODEL").lower()
    return name if name in _MODELS else "local"


def _status(visitor: Visitor) -> str:
    office = visitor.office
    return tag(
        "div.bar",
        tag("span.path", office.root, title=office.root),
        tag("span", tag("i", "引擎"), ENGINES[office.engine]),
        tag("span", tag("i", "模型"), excerpt(settings.get(_MODELS[_model()][1]), 28)),
    )


def _choose_model(visitor: Visitor, name: str) -> None:
    if settings.is_fixed("FISHBONE_MODEL") and name != _model():
        raise FishBoneError(
            "unsupported", "用哪个模型已由 .env 文件或环境变量里的 FISHBONE_MODEL 指定。删掉它才能在这里切换。"
        )
    settings.save("FISHBONE_MODEL", name)
    visitor.office.model_hint = ""
    visitor.office.in_background(visitor.office.check_model)
