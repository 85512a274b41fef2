// All labels on one canvas, with a halo. Each is drawn only if it is clear of those before it.

class LabelSheet {
  constructor(map) {
    this.map = map;
    this.sets = [];
    this.placed = []; // {text, corners}, as last drawn
    this.canvas = make("canvas", { className: "labels leaflet-zoom-hide" });
    Object.assign(map.createPane("labels").style, { zIndex: 550, pointerEvents: "none" });
    map.getPane("labels").append(this.canvas);
    map.on("moveend", () => this.draw());
  }

  // Each set is {color, size, gap, labels}, the most important first. A point's label keeps `gap` pixels from it.
  show(sets) {
    this.sets = sets;
    this.draw();
  }

  draw() {
    const { map, canvas } = this;
    const size = map.getSize();
    L.DomUtil.setPosition(canvas, map.containerPointToLayerPoint([0, 0]));
    Object.assign(canvas, { width: size.x * devicePixelRatio, height: size.y * devicePixelRatio });
    Object.assign(canvas.style, { width: `${size.x}px`, height: `${size.y}px` });
    const context = canvas.getContext("2d");
    const corner = L.CRS.EPSG3857.project(map.containerPointToLatLng([0, 0]));
    const pixel = pixelSize(map);
    const isInside = ([x, y]) => x >= 0 && y >= 0 && x <= size.x && y <= size.y;
    this.placed = [];
    for (const set of this.sets) {
      context.font = `${set.size}px ${getComputedStyle(document.body).fontFamily}`;
      Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round", lineWidth: 3 });
      Object.assign(context, { fillStyle: set.color, strokeStyle: haloFor(set.color) });
      for (const [text, east, north, angle, room] of set.labels) {
        const [x, y] = [(east - corner.x) / pixel, (corner.y - north) / pixel];
        if (!isInside([x, y])) continue;
        const width = context.measureText(text).width;
        if (room && room / pixel < Math.max(16, width * 0.5)) continue; // it would not be clear whose it is
        const [beside, above] = [set.gap + width / 2, set.gap + set.size / 2];
        const turn = (-angle * Math.PI) / 180;
        const spots = room ? [[0, 0]] : [[beside, 0], [-beside, 0], [0, -above], [0, above]];
        for (const [dx, dy] of spots) {
          const corners = rectangle(x + dx, y + dy, width + 5, set.size + 4, turn);
          if (!corners.every(isInside) || this.placed.some((other) => overlap(corners, other.corners))) continue;
          this.placed.push({ text, corners });
          context.resetTransform();
          context.scale(devicePixelRatio, devicePixelRatio);
          context.translate(x + dx, y + dy);
          context.rotate(turn);
          context.strokeText(text, 0, 0);
          context.fillText(text, 0, 0);
          break;
        }
      }
    }
    canvas.dataset.count = this.placed.length;
  }
}

function haloFor(color) {
  const [red, green, blue] = color.match(/\w\w/g).map((part) => parseInt(part, 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 170 ? "#1f2937" : "#ffffff";
}

function rectangle(x, y, width, height, turn) {
  const [cos, sin] = [Math.cos(turn) / 2, Math.sin(turn) / 2];
  const corner = (u, v) => [x + u * width * cos - v * height * sin, y + u * width * sin + v * height * cos];
  return [corner(-1, -1), corner(1, -1), corner(1, 1), corner(-1, 1)];
}

// Two rectangles overlap unless one of their sides parts them.
function overlap(one, other) {
  const parts = (own, theirs) =>
    own.some(([x0, y0], at) => {
      const [x1, y1] = own[(at + 1) % 4];
      return theirs.every(([x, y]) => (x1 - x0) * (y - y0) < (y1 - y0) * (x - x0));
    });
  return !parts(one, other) && !parts(other, one);
}
