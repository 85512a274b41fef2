// Starts an exported map from the content stored in its own file.

const content = JSON.parse(document.getElementById("content").textContent);
const map = L.map("map", { zoomControl: false, zoomSnap: 0.25 }).setView([35, 105], 4);
prepare(map);
const sheet = new LabelSheet(map);
const places = pins(content.places);
places.group.addTo(map);

const layers = content.layers.map((plan) => {
  const tick = make("input", { type: "checkbox", checked: true, onchange: draw });
  const image = plan.picture && L.imageOverlay(plan.picture, asBounds(plan.pictureExtent), { opacity: plan.opacity });
  return { plan, tick, image, shapes: !image && new Shapes(map, plan) };
});
const topFirst = [...layers].reverse();

function draw() {
  layers.forEach(({ plan, tick, image, shapes }, level) => {
    if (image) tick.checked ? image.setZIndex(level).addTo(map) : image.remove();
    else tick.checked ? shapes.show(level, plan.opacity) : shapes.hide();
  });
  const labelled = topFirst.filter(({ plan, tick }) => tick.checked && plan.labelStyle);
  sheet.show([...places.names, ...labelled.map(({ plan }) => ({ ...plan.labelStyle, gap: plan.symbols[0].diameter / 2 + 3, labels: plan.labels }))]);
}

map.on("click", ({ layerPoint, latlng }) => {
  for (const { plan, shapes } of topFirst) {
    const at = shapes ? shapes.indexAt(layerPoint) : -1;
    if (at >= 0) return popup(latlng, attributeTable(plan.name, plan.fields.map((label, column) => [label, plan.rows[at][column]]))).openOn(map);
  }
});

const row = ({ plan, tick }) => {
  const note = plan.unplaced && make("p", {}, `${plan.unplaced}，位置和比例不明`);
  return make("li", {}, make("label", {}, tick, layerSwatch(plan), make("span", { className: "name" }, plan.name)), note, legendOf(plan));
};
document.body.append(make("div", { className: "layers" }, make("h1", {}, content.title), make("ul", {}, ...topFirst.map(row))));
document.body.classList.toggle("alone", layers.some(({ plan }) => plan.unplaced));

const everything = layers.reduce((all, { plan }) => (plan.extent ? all.extend(asBounds(plan.extent)) : all), places.group.getBounds());
const wanted = content.view && asBounds(content.view);
if (everything.isValid()) map.fitBounds(wanted?.intersects(everything) ? wanted : everything, { maxZoom: 20, animate: false });
draw();
