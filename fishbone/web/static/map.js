// Keeps the map equal to the scene that the page sends. The map itself is never reloaded, so its view stays.

function startMap(map) {
  const tell = (message) => parent.postMessage(message, location.origin);
  const inTurn = limited(1);
  const live = new Map(); // by name: {spec, shapes, notice, unplaced, problem, isLoading, loaded}
  const seen = {}; // the workspace and the marks that were last acted on
  let scene, marked;
  let alone = null; // the source of a layer with no known place, shown without the others

  map.setMaxZoom(22).setMinZoom(2);
  // Leaflet rounds vertices to whole pixels, which makes straight streets wobble.
  map.latLngToLayerPoint = (place) => map.project(L.latLng(place)).subtract(map.getPixelOrigin());
  map.on("click", identify);
  map.attributionControl.setPrefix(false);
  L.control.zoom({ zoomInTitle: "放大", zoomOutTitle: "缩小" }).addTo(map);
  const Scale = L.Control.Scale.extend({
    _updateScale(bar, text, ratio) {
      L.Control.Scale.prototype._updateScale.call(this, bar, text.replace("km", "千米").replace("m", "米"), ratio);
    },
  });
  new Scale({ imperial: false }).addTo(map);
  const showBase = baseMaps(map);
  const banner = make("div", { className: "banner" });
  document.body.append(banner);
  const showList = layerList({
    zoom: (layer) => look([layer], true),
    remove: (layer) => tell({ act: "remove", name: layer.spec.name }),
    toggle(layer, visible) {
      layer.spec.visible = visible;
      draw();
      tell({ act: "toggle", name: layer.spec.name, visible });
    },
  });

  const layers = () => (scene?.layers ?? []).map((spec) => live.get(spec.name));
  const placed = () => layers().filter((layer) => !layer.unplaced && layer.spec.visible);

  function draw() {
    const single = layers().find((layer) => layer.spec.source === alone);
    if (alone && !single && marked?.source !== alone) return look(placed(), true);
    layers().forEach((layer, level) => {
      const isShown = alone ? layer === single : layer.spec.visible && !layer.unplaced;
      isShown ? layer.shapes?.show(level) : layer.shapes?.hide();
    });
    const isMarkShown = marked?.unplaced ? alone === marked.source : !alone;
    isMarkShown ? marked?.shapes.show(live.size) : marked?.shapes.hide();
    const back = placed().length > 0 && make("button", { onclick: () => look(placed(), true) }, "回到地图");
    const reason = (single ?? marked)?.unplaced;
    banner.replaceChildren(...(alone ? [`${reason}，无法确定位置，这里只显示它的形状。`, back].filter(Boolean) : []));
    document.body.classList.toggle("alone", Boolean(alone));
    document.body.classList.toggle("blank", !live.size && !scene.base.maxZoom);
    document.body.dataset.marked = marked?.shapes.count ?? 0;
    showBase(alone ? null : scene.base);
    if (scene.layers) showList(layers());
  }

  // Brings shapes into view: always, or only if they are outside it or too small to notice.
  function look(wanted, always) {
    const drawn = wanted.filter((layer) => layer.shapes?.count);
    const real = drawn.filter((layer) => !layer.unplaced);
    const targets = real.length ? real : drawn.slice(0, 1);
    const before = alone;
    alone = targets[0]?.unplaced ? (targets[0].spec ?? targets[0]).source : null;
    draw();
    if (!targets.length) return;
    const bounds = targets.reduce((all, layer) => all.extend(layer.shapes.group.getBounds()), L.latLngBounds([]));
    const isInView = map.getBounds().contains(bounds) && Math.min(map.getBoundsZoom(bounds), 16) - map.getZoom() < 4;
    if (always || alone !== before || !isInView) {
      const beside = Math.min(230, map.getSize().x / 4); // the list of layers
      map.fitBounds(bounds, { paddingTopLeft: [50, 20], paddingBottomRight: [beside, 24], maxZoom: 18, animate: false });
    }
  }

  async function identify(event) {
    const hits = layers().map((layer) => [layer.spec, layer.shapes?.idAt(event.layerPoint)]);
    const [spec, id] = hits.reverse().find(([, id]) => id !== undefined) ?? [];
    if (!spec) return;
    const title = `${spec.name}（编号 ${id}）`;
    const query = { source: spec.source, id };
    const pairs = await request("attributes", query).then((reply) => reply.json(), (error) => [["无法读取", error.message]]);
    const options = { maxHeight: 220, maxWidth: 340, closeButton: false, autoPanPaddingBottomRight: [220, 10] };
    L.popup(options).setLatLng(event.latlng).setContent(attributeTable(title, pairs)).openOn(map);
  }

  async function load(layer) {
    const { source, version, color } = layer.spec;
    const isCurrent = () => live.get(layer.spec.name) === layer && layer.spec.version === version;
    const fetchShapes = async () => isCurrent() && (await request("shapes", { source })).json();
    layer.isLoading = true;
    const data = await inTurn(fetchShapes).catch((error) => ({ problem: error.message }));
    if (!data || !isCurrent()) return;
    const { features = [], notice, unplaced, problem } = data;
    layer.shapes?.hide();
    const shapes = new Shapes(map, features, color);
    Object.assign(layer, { shapes, notice, unplaced, problem, isLoading: false });
    draw();
  }

  async function mark(highlight) {
    marked?.shapes.hide();
    marked = null;
    if (!highlight) return;
    const data = await request("highlight").then((reply) => reply.json(), () => null);
    if (!data || seen.highlight !== highlight.token) return;
    marked = { shapes: new Shapes(map, data.features), unplaced: data.unplaced, source: highlight.sources[0] };
    look([marked], false);
  }

  async function lookWhenLoaded(wanted, always) {
    await Promise.all(wanted.map((layer) => layer.loaded));
    look(wanted.filter((layer) => live.get(layer.spec.name) === layer), always);
  }

  function update() {
    for (const [name, layer] of live) {
      if (scene.layers?.some((spec) => spec.name === name)) continue;
      layer.shapes?.hide();
      live.delete(name);
      map.closePopup();
    }
    for (const spec of scene.layers ?? []) {
      if (!live.has(spec.name)) live.set(spec.name, {});
      const layer = live.get(spec.name);
      const hasChanged = layer.spec?.version !== spec.version || layer.spec.color !== spec.color;
      layer.spec = spec;
      if (hasChanged) (map.closePopup(), (layer.loaded = load(layer)));
    }
    const isNew = (key, value) => seen[key] !== value && ((seen[key] = value), true);
    const hasFocus = isNew("focus", scene.focus?.token) && scene.focus;
    if (scene.layers?.length && isNew("workspace", scene.workspace)) {
      lookWhenLoaded(layers().filter((layer) => layer.spec.visible), true);
    } else if (hasFocus) {
      const wanted = layers().filter((layer) => scene.focus.sources.includes(layer.spec.source));
      if (wanted.length) lookWhenLoaded(wanted, scene.focus.always);
    }
    if (isNew("highlight", scene.highlight?.token)) mark(scene.highlight);
    draw();
  }

  window.addEventListener("message", (event) => {
    if (event.source !== parent || event.origin !== location.origin) return;
    document.body.classList.toggle("dark", event.data.isDark);
    if (event.data.scene) ((scene = event.data.scene), update());
  });
  window.liveMap = map; // for tests and the browser's console
  tell({ act: "ready" });
}
