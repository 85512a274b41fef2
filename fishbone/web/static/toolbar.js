// The buttons and menus over the map, and the readout of coordinates under it.

function toolbar(map, hand) {
  const bar = make("div", { className: "toolbar" });
  const readout = make("div", { className: "readout" });
  document.body.append(bar, readout);
  const closeMenus = (but) => bar.querySelectorAll("details").forEach((menu) => menu !== but && (menu.open = false));
  document.addEventListener("click", ({ target }) => closeMenus(target.closest("details")));
  window.addEventListener("blur", () => closeMenus());

  const button = (text, action, isOn) => make("button", { ariaPressed: isOn ?? null, onclick: () => (closeMenus(), action()) }, text);
  const menu = (title) => make("details", {}, make("summary", {}, title), make("div"));
  const mode = (text, name) => button(text, () => hand.use(name));

  // A box for a name, which is then given to `action`.
  function naming(hint, verb, action, value = "") {
    const box = make("input", { placeholder: hint, ariaLabel: hint, maxLength: 80, required: true, value });
    const onsubmit = (event) => (event.preventDefault(), closeMenus(), action(box.value));
    return make("form", { onsubmit }, box, make("button", {}, verb));
  }

  const [draw, bookmarks, maps, bases] = ["绘制", "书签", "地图", "底图"].map(menu);
  const measure = menu("测量");
  measure.lastChild.append(mode("量距离", "length"), mode("量面积", "area"));
  draw.lastChild.append(mode("画范围", "polygon"), mode("画线", "line"), mode("画轨迹", "track"), mode("画点", "point"));
  for (const needsPlace of [measure, draw, bookmarks, bases]) needsPlace.className = "placed";
  bar.append(button("全图", () => quietly("zoom_to_full_extent")), mode("选择", "select"), measure, draw, bookmarks, bases, maps);

  function read({ latlng = map.getCenter() }) {
    const latitude = (map.getCenter().lat * Math.PI) / 180;
    const ground = Math.cos(latitude) / Math.sqrt(1 - 0.00669438 * Math.sin(latitude) ** 2);
    const scale = Math.round((pixelSize(map) * ground * 96) / 0.0254);
    readout.textContent = `经度 ${latlng.lng.toFixed(6)}°  纬度 ${latlng.lat.toFixed(6)}°  1:${scale.toLocaleString("en")}`;
  }
  map.on("mousemove moveend", read);

  let drawn;
  return (scene) => {
    const now = JSON.stringify([scene.bookmarks, scene.maps, scene.name, scene.basemap, scene.bases]);
    if (now === drawn) return;
    drawn = now;
    const bookmark = (name) => {
      const remove = make("button", { className: "icon remove", ariaLabel: "移除书签", onclick: () => quietly("remove_bookmark", { name }) });
      return make("div", {}, button(name, () => quietly("goto_bookmark", { name })), remove);
    };
    const addBookmark = naming("书签名称", "添加", (name) => quietly("add_bookmark", { name }));
    bookmarks.lastChild.replaceChildren(...Object.keys(scene.bookmarks).map(bookmark), addBookmark);
    maps.lastChild.replaceChildren(
      ...scene.maps.map((name) => button(name, () => aloud("open_document", { name }), name === scene.name)),
      naming("地图名称", "保存", (name) => aloud("save_document", { name }), scene.name),
      naming("图名", "出图", (title) => aloud("export_map", { title, output: "成图/" }), scene.name),
      button("新建空白地图", () => aloud("new_document")),
    );
    const offered = Object.entries(scene.bases).filter(([, base]) => base.isOffered);
    const base = ([basemap, { label }]) => button(label, () => quietly("set_basemap", { basemap }), basemap === scene.basemap);
    bases.lastChild.replaceChildren(...[...offered, ["none", { label: "无" }]].map(base));
  };
}
