// The list of layers over the map, and the table of one feature's attributes.

function layerList(actions) {
  const rows = make("ul");
  const count = make("span");
  document.body.append(make("details", { className: "layers", open: true }, make("summary", {}, "图层", count), rows));

  function row(layer) {
    const { name, color, geometry, visible } = layer.spec;
    const note = layer.problem || (layer.unplaced && `${layer.unplaced}，只能单独查看`) || layer.notice;
    const tick = make("input", { type: "checkbox", checked: visible, onchange: () => actions.toggle(layer, tick.checked) });
    const swatch = make("span", { className: `swatch ${geometry}` });
    swatch.style.color = color;
    const tool = (kind, title) => make("button", { className: kind, title, ariaLabel: title, onclick: () => actions[kind](layer) });
    const item = make(
      "li",
      { className: layer.isLoading ? "loading" : "" },
      make("label", { title: layer.spec.source }, tick, swatch, make("span", { className: "name" }, name)),
      tool("zoom", "缩放到图层"),
      tool("remove", "从地图移除（不删除数据）"),
      note && make("p", {}, note),
    );
    Object.assign(item.dataset, { name, drawn: layer.shapes?.count ?? "" });
    return item;
  }

  return (layers) => {
    count.textContent = layers.length || "";
    const advice = make("li", { className: "advice" }, "还没有图层。在下方「工作空间」里点「加到地图」。");
    rows.replaceChildren(...(layers.length ? layers.map(row).reverse() : [advice]));
  };
}

function attributeTable(title, pairs) {
  const shown = (value) => {
    if (typeof value === "boolean") return value ? "是" : "否";
    return String(typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(12)) : (value ?? "空"));
  };
  const row = ([label, value]) => make("tr", {}, make("th", {}, label), make("td", {}, shown(value)));
  return make("div", { className: "attributes" }, make("b", {}, title), make("table", {}, ...pairs.map(row)));
}
