// One layer's shapes, on a canvas of their own.

const HIGHLIGHT = "#00f0ff"; // as ArcGIS shows a selection

// The whole canvas is made translucent, not each polygon, so that overlapping buffers do not add up to a solid blot.
// Fills go behind what is drawn already, which keeps every outline in sight.
const OutlinesOnTop = L.Canvas.extend({
  _fillStroke(context, { options }) {
    Object.assign(context, { fillStyle: options.fillColor, strokeStyle: options.color, lineWidth: options.weight, lineJoin: "round" });
    context.globalCompositeOperation = options.radius ? "source-over" : "destination-over";
    if (options.fill) context.fill("evenodd");
    context.globalCompositeOperation = "source-over";
    context.stroke();
  },
});

function darker(color) {
  return `rgb(${color.match(/\w\w/g).map((part) => Math.round(parseInt(part, 16) * 0.75))})`;
}

// Pale fills stay light where several layers lie on each other.
function paler(color) {
  return `rgb(${color.match(/\w\w/g).map((part) => Math.round((parseInt(part, 16) + 170) * 0.6))})`;
}

function styleOf(color, type, count) {
  const isCrowded = count > 2000;
  if (type.includes("Point")) return { radius: isCrowded ? 2.5 : 5, color: "#fff", weight: isCrowded ? 0.4 : 1.5, fillColor: color };
  if (type.includes("LineString")) return { color, weight: isCrowded ? 1 : 2 };
  return { radius: 0, color: darker(color), weight: isCrowded ? 0.4 : count > 20 ? 0.6 : 1.3, fillColor: paler(color) };
}

function highlightStyle(type) {
  if (type.includes("Point")) return { radius: 8, color: "#00454f", weight: 2, fillColor: HIGHLIGHT };
  return type.includes("LineString") ? { color: HIGHLIGHT, weight: 6 } : { radius: 0, color: "#00454f", weight: 2, fillColor: HIGHLIGHT };
}

class Shapes {
  // Without a colour, they are highlighted.
  constructor(map, features, color) {
    const hasAreas = features.some(({ geometry }) => geometry.type.includes("Polygon"));
    this.map = map;
    this.count = features.length;
    this.opacity = hasAreas ? (color ? 0.62 : 0.8) : 1;
    this.kind = !color ? "marks" : hasAreas ? "areas" : features[0]?.geometry.type.includes("Line") ? "lines" : "points";
    this.renderer = new OutlinesOnTop({ tolerance: 4, padding: 0.2 });
    const common = { renderer: this.renderer, interactive: false, smoothFactor: 0.3 };
    const look = (type) => (color ? styleOf(color, type, this.count) : highlightStyle(type));
    const pointToLayer = (_, place) => L.circleMarker(place, { ...common, ...look("Point") });
    const style = ({ geometry }) => (geometry.type === "GeometryCollection" ? { ...look("Polygon"), radius: 4 } : look(geometry.type));
    this.group = L.geoJSON(features, { ...common, pointToLayer, style });
  }

  show(level) {
    this.map.addLayer(this.renderer).addLayer(this.group);
    Object.assign(this.renderer._container.style, { zIndex: level, opacity: this.opacity, pointerEvents: "none" });
    this.renderer._container.dataset.kind = this.kind;
  }

  hide() {
    this.map.removeLayer(this.group).removeLayer(this.renderer);
  }

  // The id of the topmost feature at a point of the map.
  idAt(point) {
    const isHit = (part) => (part.getLayers ? part.getLayers().some(isHit) : part._containsPoint(point));
    return this.map.hasLayer(this.group) ? this.group.getLayers().reverse().find(isHit)?.feature.id : undefined;
  }
}
