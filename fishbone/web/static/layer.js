// One thing that the server draws: a layer, a layer's selection, or the rows that await approval.

const drawInTurn = limited(1); // the server draws one at a time
const MARGIN = 0.15; // of the view, drawn around it so that a short pan shows no edge

// What has too many shapes to send is a picture of the view, fetched again after each move.
class Picture {
  constructor(map, query, onProblem) {
    Object.assign(this, { map, query, onProblem });
  }

  show(level, opacity) {
    Object.assign(this, { level, opacity, isShown: true });
    return this.overlay?.setZIndex(level).setOpacity(opacity).addTo(this.map).getElement();
  }

  hide() {
    this.isShown = false;
    this.overlay?.remove();
  }

  // Resolves when the picture fits the view.
  async refresh() {
    const { map } = this;
    const corner = (x, y) => map.containerPointToLatLng(map.getSize().scaleBy(L.point(x, y)));
    const bounds = L.latLngBounds(corner(-MARGIN, 1 + MARGIN), corner(1 + MARGIN, -MARGIN));
    const { x, y } = map.project(bounds.getSouthEast()).subtract(map.project(bounds.getNorthWest())).round();
    const view = { bounds: onPlane(bounds), width: x, height: y, ratio: Math.min(devicePixelRatio, 2) };
    if (!(x > 0 && y > 0) || String(view.bounds) === this.wanted) return this.pending;
    const wanted = (this.wanted = String(view.bounds));
    const fetchPicture = async () => wanted === this.wanted && (await request("layer.png", { ...this.query, ...view })).blob();
    return (this.pending = drawInTurn(fetchPicture).then((blob) => blob && this.replace(blob, bounds), this.onProblem));
  }

  async replace(blob, bounds) {
    const image = make("img", { src: URL.createObjectURL(blob), alt: "" });
    await image.decode();
    URL.revokeObjectURL(this.overlay?.remove().getElement()?.src);
    this.overlay = L.imageOverlay(image, bounds);
    if (this.isShown) this.show(this.level, this.opacity);
  }
}

class Drawn {
  // `onChange` is called whenever there is something new to show.
  constructor(map, query, onChange) {
    Object.assign(this, { map, query, onChange });
  }

  // What is on screen stays until its successor is ready, so that nothing blinks.
  load(version) {
    if (version === this.version) return;
    this.version = version;
    this.isLoading = true;
    this.loaded = this.fetch(version).then((found) => {
      if (version !== this.version) return;
      this.figure?.hide();
      Object.assign(this, { plan: null, figure: null, problem: "", isLoading: false }, found);
      this.onChange();
    });
  }

  async fetch(version) {
    if (!version) return {};
    try {
      const plan = await drawInTurn(() => version === this.version && requestJson("layer", this.query));
      if (!plan) return {};
      if (plan.shapes) return { plan, figure: new Shapes(this.map, plan) };
      const figure = new Picture(this.map, this.query, (error) => ((this.problem = error.message), this.onChange()));
      if (this.figure && this.isShown) await figure.refresh();
      return { plan, figure };
    } catch (error) {
      return { problem: error.message };
    }
  }

  show(level, opacity = this.plan?.opacity) {
    this.isShown = true;
    const element = this.figure?.show(level, opacity);
    if (element) element.dataset.kind = this.query.part === "layer" && !this.plan.isThemed ? this.plan.geometry : "exact";
    this.follow();
  }

  hide() {
    this.isShown = false;
    this.figure?.hide();
  }

  // After the view has moved.
  follow() {
    if (this.isShown) this.painted = this.figure?.refresh?.();
  }

  end() {
    this.version = undefined;
    this.hide();
  }
}

// A layer of the map: itself, its selection, and the labels that may stand in the view.
class LiveLayer {
  constructor(map, name, onChange) {
    Object.assign(this, { map, name, onChange, labels: [] });
    this.body = new Drawn(map, { name, part: "layer" }, onChange);
    this.selection = new Drawn(map, { name, part: "selection" }, onChange);
  }

  get plan() {
    return this.body.plan;
  }

  update(spec) {
    if (this.spec && this.spec.version !== spec.version) this.map.closePopup();
    this.spec = spec;
    this.body.load(spec.missing ? null : spec.version);
    this.selection.load(spec.selectionVersion);
  }

  show(level, above) {
    this.body.show(level, this.spec.opacity);
    this.selection.show(above + level);
    this.follow();
  }

  hide() {
    if (this.body.isShown) this.map.closePopup();
    this.body.hide();
    this.selection.hide();
  }

  follow() {
    this.body.follow();
    this.selection.follow();
    if (!this.body.isShown || !this.plan || !this.spec.labels) return;
    const view = { name: this.name, bounds: onPlane(this.map.getBounds()), width: this.map.getSize().x };
    const subject = JSON.stringify([this.spec.version, this.spec.labels.field]);
    const wanted = subject + view.bounds;
    if (wanted === this.wantedLabels) return;
    if (!this.wantedLabels?.startsWith(subject)) this.labels = [];
    this.wantedLabels = wanted;
    this.labelled = drawInTurn(() => wanted === this.wantedLabels && requestJson("labels", view).catch(() => [])).then((labels) => {
      if (labels && wanted === this.wantedLabels) ((this.labels = labels), this.onChange());
    });
  }

  // For `LabelSheet`.
  get labelSet() {
    const isLabelled = this.body.isShown && this.plan?.symbols.length && this.spec.labels;
    return isLabelled && { ...this.spec.labels, gap: this.plan.symbols[0].diameter / 2 + 3, labels: this.labels };
  }

  end() {
    this.body.end();
    this.selection.end();
    this.map.closePopup();
  }
}
