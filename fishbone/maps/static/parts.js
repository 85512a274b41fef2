// What the live map and an exported one both show: swatches, legends, attributes, marked places and the scale bar.

// An element. Strings among its children become text, never markup.
function make(name, properties = {}, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children.filter(Boolean));
  return element;
}

const asBounds = ([west, south, east, north]) => L.latLngBounds([south, west], [north, east]);

// Metres of the map's plane in one pixel.
const pixelSize = (map) => (2 * Math.PI * 6378137) / L.CRS.EPSG3857.scale(map.getZoom());

function prepare(map) {
  map.setMaxZoom(23).setMinZoom(2);
  // Leaflet rounds vertices to whole pixels, which makes straight streets wobble.
  map.latLngToLayerPoint = (place) => map.project(L.latLng(place)).subtract(map.getPixelOrigin());
  map.attributionControl.setPrefix(false);
  L.control.zoom({ zoomInTitle: "放大", zoomOutTitle: "缩小" }).addTo(map);
  const Scale = L.Control.Scale.extend({
    _updateScale(bar, text, ratio) {
      L.Control.Scale.prototype._updateScale.call(this, bar, text.replace("km", "千米").replace("m", "米"), ratio);
    },
  });
  new Scale({ imperial: false }).addTo(map);
}

function swatch(geometry, { fill, outline }) {
  const element = make("span", { className: `swatch ${geometry}` });
  Object.assign(element.style, { backgroundColor: fill, borderColor: outline || fill });
  return element;
}

const gradient = (colors) => `linear-gradient(to right, ${colors})`;

// The one swatch that stands beside a layer's name.
function layerSwatch({ geometry, legend, ramp, isThemed }) {
  if (!isThemed && legend.length === 1) return swatch(geometry, legend[0]);
  const element = make("span", { className: "swatch mixture" });
  const colors = ramp?.colors ?? legend.slice(0, 4).map((symbol) => symbol.fill || symbol.outline);
  element.style.background = gradient(colors.length > 1 ? colors : ["#5b9bd5", "#6fbf73", "#e4706c"]);
  return element;
}

function legendOf({ geometry, legend, ramp, isThemed }) {
  if (ramp) {
    const bar = make("span", { className: "ramp" });
    bar.style.background = gradient(ramp.colors);
    return make("div", { className: "legend smooth" }, ramp.low, bar, ramp.high);
  }
  const entry = (symbol) => make("div", { title: symbol.label }, swatch(geometry, symbol), make("span", {}, symbol.label));
  return isThemed && make("div", { className: "legend" }, ...legend.map(entry));
}

function attributeTable(title, pairs) {
  const shown = (value) => {
    if (typeof value === "boolean") return value ? "是" : "否";
    return String(typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(12)) : (value ?? "空"));
  };
  const row = ([label, value]) => make("tr", {}, make("th", {}, label), make("td", {}, shown(value)));
  return make("div", { className: "attributes" }, make("b", {}, title), make("table", {}, ...pairs.map(row)));
}

const POPUP = { maxHeight: 200, minWidth: 160, maxWidth: 320, autoPanPaddingTopLeft: [50, 48] };
const popup = (place, content) => L.popup(POPUP).setLatLng(place).setContent(content);

// The pins of found places, and their names for `LabelSheet`.
function pins(places) {
  const pin = ({ name, lon, lat, kind, details }) => {
    const icon = L.divIcon({ className: `pin ${kind}`, iconSize: kind === "landmark" ? [20, 20] : [13, 13] });
    const pairs = Object.entries({ ...details, 经度: lon, 纬度: lat });
    return L.marker([lat, lon], { icon, title: name, zIndexOffset: kind === "landmark" ? 1000 : 0 }).bindPopup(() => attributeTable(name, pairs), POPUP);
  };
  const label = ({ name, lon, lat }) => [name.slice(0, 30), ...Object.values(L.CRS.EPSG3857.project({ lat, lng: lon })), 0, 0];
  const names = (kind, color, size) => ({ color, size, gap: size, labels: places.filter((place) => place.kind === kind).map(label) });
  return { group: L.featureGroup(places.map(pin)), names: [names("landmark", "#b91c1c", 13), names("poi", "#9a3412", 12)] };
}
