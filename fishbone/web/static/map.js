// Keeps the map equal to the scene that the page sends. The map itself is never reloaded, so its view stays.

function startMap(map) {
  const live = new Map(); // by name
  const seen = {}; // what was last acted on
  let scene, saving;
  let places = pins([]);
  let alone = null; // what has no known place, and is shown without the rest
  let isPlaced = false; // whether the view is this workspace's yet

  prepare(map);
  const sheet = new LabelSheet(map);
  const marked = new Drawn(map, { part: "marked" }, () => (marked.plan ? look([marked], false) : draw()));
  const layers = () => (scene?.layers ?? []).map((spec) => live.get(spec.name));
  const hand = new Hand(map, () => ({ scene, shown: layers().filter((layer) => layer.body.isShown && layer.plan), isAlone: Boolean(alone) }));
  const [showBase, showList, showTools] = [baseMaps(map), layerList(map, draw), toolbar(map, hand)];
  const banner = make("div", { className: "banner" });
  document.body.append(banner);
  const isNew = (key, value) => seen[key] !== value && ((seen[key] = value), true);

  function draw() {
    if (alone && !(alone === marked ? marked.plan : live.get(alone.name) === alone && alone.plan?.unplaced)) {
      alone = null;
      return restore();
    }
    layers().forEach((layer, level) => {
      const isShown = alone ? layer === alone || (alone === marked && layer.spec.source === scene.highlight?.source) : !layer.plan?.unplaced;
      isShown && layer.spec.visible ? layer.show(level, live.size) : layer.hide();
    });
    Boolean(marked.plan?.unplaced) === Boolean(alone) ? marked.show(2 * live.size) : marked.hide();
    alone ? places.group.remove() : places.group.addTo(map);
    sheet.show([...(alone ? [] : places.names), ...layers().reverse().map((layer) => layer.labelSet).filter(Boolean)]);
    const isOther = layers().some(({ plan, spec }) => plan && !plan.unplaced && spec.visible);
    const back = isOther && make("button", { onclick: () => quietly("zoom_to_full_extent") }, "回到地图");
    banner.replaceChildren(...(alone ? [`${alone.plan.unplaced}，无法确定位置，这里只显示它的形状。`, back].filter(Boolean) : []));
    document.body.classList.toggle("alone", Boolean(alone));
    document.body.dataset.marked = marked.plan?.count ?? 0;
    showBase(alone ? null : scene.bases[scene.basemap], [scene.settings, scene.refreshed]);
    if (scene.layers) (showList({ layers: layers(), places: scene.places }), showTools(scene));
  }

  // Brings things into view: always, or only if they are outside it or too small to notice.
  function look(wanted, always) {
    const drawn = wanted.filter(({ plan }) => plan?.extent);
    const real = drawn.filter(({ plan }) => !plan.unplaced);
    const targets = real.length ? real : drawn.slice(-1);
    const before = alone;
    alone = targets[0]?.plan.unplaced ? targets[0] : null;
    if (alone && hand.mode !== "select") hand.use(null);
    const bounds = targets.reduce((all, { plan }) => all.extend(asBounds(plan.extent)), L.latLngBounds([]));
    const isInView = () => map.getBounds().contains(bounds) && Math.min(map.getBoundsZoom(bounds), 16) - map.getZoom() < 4;
    if (targets.length && (always || alone !== before || !isInView())) {
      map.fitBounds(bounds, { paddingTopLeft: [20, 44], paddingBottomRight: [20, 20], maxZoom: 18, animate: false });
    }
    draw();
  }

  // Takes up the stored view; without one, shows every layer.
  async function restore() {
    const { view } = scene;
    if (view && !view.alone) {
      alone = null;
      map.options.zoomSnap = 0; // a scale that was asked for is met exactly
      map.fitBounds(asBounds(view.extent), { animate: false });
      map.options.zoomSnap = 0.25;
      draw();
    } else {
      const wanted = layers().filter(({ name, spec }) => (view ? name === view.alone : spec.visible));
      draw();
      await Promise.all(wanted.map((layer) => layer.body.loaded));
      if (scene.view?.move !== view?.move) return;
      look(wanted.filter((layer) => live.get(layer.name) === layer), true);
    }
    isPlaced = true;
    saveView();
  }

  function saveView() {
    const { x, y } = map.getSize();
    if (!isPlaced || alone || !x || !y) return;
    const extent = map.getBounds().toBBoxString().split(",").map(Number);
    const view = { extent, pixels: [x, y], move: seen.move, workspace: scene.workspace };
    saving = Promise.resolve(saving).then(() => request("view", {}, view).catch(() => {}));
  }

  function update() {
    const isElsewhere = isNew("workspace", scene.workspace);
    if (isElsewhere) (hand.use(null), (alone = null), (isPlaced = false), delete seen.move);
    for (const [name, layer] of live) {
      if (isElsewhere || !scene.layers?.some((spec) => spec.name === name)) (layer.end(), live.delete(name));
    }
    const hasMoved = scene.layers && isNew("move", scene.view?.move ?? "");
    for (const spec of scene.layers ?? []) {
      if (!live.has(spec.name)) live.set(spec.name, new LiveLayer(map, spec.name, draw));
      live.get(spec.name).update(spec);
    }
    if (isNew("places", JSON.stringify(scene.places))) (places.group.remove(), (places = pins(scene.places ?? [])));
    marked.load(scene.highlight?.token);
    hasMoved ? restore() : draw();
  }

  map.on("moveend", () => {
    [marked, ...live.values()].forEach((drawn) => drawn.follow());
    saveView();
  });
  window.addEventListener("message", (event) => {
    if (event.source !== parent || event.origin !== location.origin) return;
    document.body.classList.toggle("dark", event.data.isDark);
    if (event.data.scene) ((scene = event.data.scene), update());
  });

  // For tests, benchmarks and the browser's console.
  async function settled() {
    const drawn = () => [marked, ...[...live.values()].flatMap((layer) => [layer.body, layer.selection])];
    await Promise.all(drawn().map((one) => one.loaded));
    await Promise.all([...drawn().map((one) => one.painted), ...[...live.values()].map((layer) => layer.labelled), saving]);
  }
  window.liveMap = Object.assign(map, { settled, labelSheet: sheet });
  tell({ act: "ready" });
}
