// What the mouse does on the map: ask, select, measure or draw. `state()` gives the scene and the layers in sight.

const HINTS = {
  select: "单击或拉框；按住 Shift 增减",
  length: "单击加点，双击结束",
  area: "单击加点，双击结束",
  polygon: "单击加点，双击完成",
  line: "单击加点，双击完成",
  track: "按住鼠标拖动，松开完成",
  point: "单击加点，再按「完成」",
};
const FEWEST_POINTS = { polygon: 3, area: 3, point: 1 };
const MOST_POINTS = 800;

class Hand {
  constructor(map, state) {
    Object.assign(this, { map, state, mode: null, points: [] });
    map.createPane("sketch").style.zIndex = 560;
    this.style = { pane: "sketch", renderer: L.svg({ pane: "sketch" }), color: "#e11d48", weight: 2, fillOpacity: 0.12, interactive: false };
    this.sketch = L.layerGroup().addTo(map);
    this.bar = make("div", { className: "hint" });
    document.body.append(this.bar);
    map.on("click", (event) => (this.mode ? this.click(event) : this.identify(event.latlng)));
    map.on("dblclick", () => this.mode && this.finish());
    map.on("mousedown", (event) => this.press(event));
    map.on("mousemove", (event) => this.move(event));
    document.addEventListener("mouseup", (event) => this.release(event));
    document.addEventListener("keydown", ({ key, target }) => {
      if (!this.mode || target.matches("input")) return;
      if (key === "Escape") this.use(null);
      if (key === "Backspace") (this.points.pop(), this.changed());
    });
  }

  get isDragged() {
    return this.mode === "select" || this.mode === "track";
  }

  get isMeasuring() {
    return this.mode === "length" || this.mode === "area";
  }

  use(mode) {
    Object.assign(this, { mode, points: [], isPressed: false, isDone: false });
    this.map.closePopup();
    this.sketch.clearLayers();
    this.map.dragging[this.isDragged ? "disable" : "enable"]();
    for (const handler of [this.map.doubleClickZoom, this.map.boxZoom]) handler[mode ? "disable" : "enable"]();
    document.body.dataset.mode = mode ?? "";
    if (!mode) return this.bar.replaceChildren();
    const { scene, shown } = this.state();
    const names = shown.filter(({ spec }) => spec.geometry !== "raster").map(({ name }) => name).reverse();
    this.target = make("select", { ariaLabel: "在哪个图层里选" }, ...names.map((name) => make("option", { selected: name === scene.table, value: name }, name)));
    this.figure = make("b");
    const finish = !this.isDragged && !this.isMeasuring && make("button", { onclick: () => this.finish() }, "完成");
    const quit = make("button", { onclick: () => this.use(null) }, "退出");
    this.bar.replaceChildren(...[mode === "select" && this.target, make("span", {}, HINTS[mode]), this.figure, finish, quit].filter(Boolean));
  }

  click({ latlng }) {
    if (this.isDragged) return;
    if (this.isDone) Object.assign(this, { points: [], isDone: false });
    // The second click of a double click adds nothing.
    if (this.pixelsFromLast(latlng) > 3 && this.points.length < MOST_POINTS) this.points.push(latlng);
    this.changed();
  }

  press({ latlng, originalEvent }) {
    if (this.isDragged && originalEvent.button === 0) Object.assign(this, { isPressed: true, points: [latlng] });
  }

  move({ latlng }) {
    if (this.isPressed && this.mode === "select") this.points[1] = latlng;
    if (this.isPressed && this.mode === "track" && this.pixelsFromLast(latlng) > 4) this.points.push(latlng);
    if (this.points.length) this.draw(this.isDragged || this.isDone || this.mode === "point" ? [] : [latlng]);
  }

  release({ shiftKey }) {
    if (!this.isPressed) return;
    this.isPressed = false;
    if (this.mode === "track") return this.finish();
    const [first] = this.points;
    const isClick = this.pixelsFromLast(first) < 4;
    const bounds = onPlane(L.latLngBounds(isClick ? [first] : this.points));
    const mode = shiftKey ? (isClick ? "switch" : "add") : "new";
    if (this.target.value) tell({ act: "pick", name: this.target.value, bounds, pixel: isClick ? pixelSize(this.map) : 0, mode });
    this.points = [];
    this.draw();
  }

  finish() {
    if (this.mode === "select" || this.points.length < (FEWEST_POINTS[this.mode] ?? 2)) return;
    this.isDone = this.isMeasuring;
    this.draw();
    if (this.isMeasuring) return;
    if (this.state().scene.isBusy) {
      this.figure.replaceChildren("上一个任务还没有结束。", make("button", { onclick: () => this.finish() }, "再试一次"));
      return;
    }
    const step = Math.ceil(this.points.length / MOST_POINTS);
    const kept = this.points.filter((_, at) => at % step === 0 || at === this.points.length - 1);
    aloud("draw_shape", { shape: this.mode, coordinates: kept.map(({ lng, lat }) => `${lng.toFixed(7)},${lat.toFixed(7)}`).join(";") });
    this.use(null);
  }

  async changed() {
    this.draw();
    if (!this.isMeasuring) return;
    const asked = (this.asked = { points: this.points.map(({ lng, lat }) => [lng, lat]), closed: this.mode === "area" });
    const { text } = await requestJson("measure", {}, asked).catch((error) => ({ text: error.message }));
    if (asked === this.asked) this.figure.textContent = text;
  }

  draw(pointer = []) {
    const { mode, points, style } = this;
    this.sketch.clearLayers();
    if (!points.length) return;
    if (mode === "select") return L.rectangle(points, style).addTo(this.sketch);
    if (mode !== "point") (mode === "polygon" || mode === "area" ? L.polygon : L.polyline)([...points, ...pointer], style).addTo(this.sketch);
    if (mode !== "track") points.forEach((point) => L.circleMarker(point, { ...style, radius: 4, fillColor: "#fff", fillOpacity: 1 }).addTo(this.sketch));
  }

  pixelsFromLast(place) {
    const last = this.points[this.points.length - 1];
    return last ? this.map.project(last).distanceTo(this.map.project(place)) : Infinity;
  }

  // A click shows the topmost feature there or, on open ground, the address. It never changes the selection unasked.
  async identify(place) {
    const { scene, shown, isAlone } = this.state();
    const where = { ...L.CRS.EPSG3857.project(place), pixel: pixelSize(this.map) };
    const asked = (this.asked = { ...where, names: shown.map(({ name }) => name).reverse() });
    const found = await requestJson("identify", {}, asked).catch((error) => ({ title: "无法读取", pairs: [["原因", error.message]] }));
    if (asked !== this.asked || this.mode || (!found && isAlone)) return;
    const table = found ? attributeTable(found.title, found.pairs) : attributeTable("这里", [["经度", place.lng.toFixed(6)], ["纬度", place.lat.toFixed(6)]]);
    const window = popup(place, table);
    const address = make("p", { className: "address" });
    const lookUp = async () => {
      address.textContent = "正在查地址…";
      address.textContent = (await addressInTurn(() => requestJson("address", { lon: place.lng, lat: place.lat })).catch((error) => ({ text: error.message }))).text;
      window.update();
    };
    const select = () => (tell({ act: "select", name: found.name, id: found.id }), window.close());
    const canLookUp = !isAlone && !scene.bases.vector.problem;
    const selecting = found?.id !== undefined && make("button", { onclick: select }, found.isSelected ? "取消选中" : "选中");
    table.firstChild.after(make("div", { className: "actions" }, selecting, found && canLookUp && make("button", { onclick: lookUp }, "查地址")), address);
    window.openOn(this.map);
    if (!found && canLookUp) lookUp();
  }
}

const addressInTurn = limited(1);
