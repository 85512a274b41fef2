// One layer's shapes, on a canvas of their own.

// The whole canvas is made translucent, not each polygon, so that overlapping buffers do not add up to a solid blot.
// Fills go behind what is drawn already, which keeps every outline in sight.
const OutlinesOnTop = L.Canvas.extend({
  _fillStroke(context, { options, _radius }) {
    const { fill, outline, width } = options.symbol;
    Object.assign(context, { fillStyle: fill, strokeStyle: outline, lineWidth: width, lineJoin: "round", lineCap: "round" });
    context.globalCompositeOperation = _radius ? "source-over" : "destination-over";
    if (options.fill && fill) context.fill("evenodd");
    context.globalCompositeOperation = "source-over";
    if (outline) context.stroke();
  },
});

class Shapes {
  constructor(map, { shapes, classes, symbols }) {
    this.map = map;
    this.renderer = new OutlinesOnTop({ tolerance: 4, padding: 0.3 });
    const common = { renderer: this.renderer, interactive: false, smoothFactor: 0.3 };
    const options = symbols.map((symbol) => {
      const own = { ...common, symbol, weight: symbol.width };
      return { ...own, pointToLayer: (_, place) => L.circleMarker(place, { ...own, radius: symbol.diameter / 2 }) };
    });
    this.parts = shapes.map((text, at) => L.GeoJSON.geometryToLayer(JSON.parse(text), options[classes[at]]));
    // A fill goes behind those before it, so areas are added from the top one down.
    const hasAreas = shapes.some((text) => text.includes("Polygon"));
    this.group = L.layerGroup(hasAreas ? [...this.parts].reverse() : this.parts);
  }

  show(level, opacity) {
    this.map.addLayer(this.renderer).addLayer(this.group);
    Object.assign(this.renderer._container.style, { zIndex: level, opacity, pointerEvents: "none" });
    return this.renderer._container;
  }

  hide() {
    this.map.removeLayer(this.group).removeLayer(this.renderer);
  }

  // The position of a feature at this point of the map, or -1.
  indexAt(point) {
    const isHit = (part) => (part.getLayers ? part.getLayers().some(isHit) : part._containsPoint(point));
    return this.map.hasLayer(this.group) ? this.parts.map(isHit).lastIndexOf(true) : -1;
  }
}
