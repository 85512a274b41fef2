// Tianditu's base maps, through our own server.

// A browser opens six connections to one server. Slow tiles or layers must never take them all from the conversation.
function limited(width) {
  const waiting = [];
  let running = 0;
  return async (job) => {
    if (running < width) await running++; // even a free turn starts after the caller has returned
    else await new Promise((resolve) => waiting.push(resolve));
    try {
      return await job();
    } finally {
      waiting.length ? waiting.shift()() : running--;
    }
  };
}

// The reply, or an error with the server's Chinese message.
async function request(path, query = {}) {
  const reply = await fetch(`/fb/${path}?${new URLSearchParams(query)}`).catch(() => null);
  if (reply?.ok) return reply;
  const body = await reply?.json().catch(() => null);
  throw new Error(body?.problem ?? "连不上小鱼骨。请确认它还在运行，再刷新页面。");
}

// An element. Strings among its children become text, never markup.
function make(name, properties = {}, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children.filter(Boolean));
  return element;
}

function baseMaps(map) {
  const inTurn = limited(2);
  const group = L.layerGroup().addTo(map);
  const box = make("div", { className: "base" });
  const notice = make("div", { className: "base-notice" });
  document.body.append(box, notice);
  let base, chosen = localStorage.getItem("fishbone-base"), drawn;

  const Tiles = L.GridLayer.extend({
    createTile({ x, y, z }, done) {
      const tile = make("img", { alt: "" });
      inTurn(async () => {
        if (!tile.isConnected) return; // the view has moved on
        const picture = await (await request(`tiles/${this.options.name}/${z}/${x}/${y}`)).blob();
        tile.onload = () => (URL.revokeObjectURL(tile.src), done(null, tile));
        tile.src = URL.createObjectURL(picture);
        notice.textContent = "";
      }).catch((error) => {
        if (group.hasLayer(this)) notice.textContent = error.message;
        done(error, tile);
      });
      return tile;
    },
  });

  function choose(label) {
    localStorage.setItem("fishbone-base", (chosen = label));
    draw();
  }

  function draw() {
    const labels = base ? Object.keys(base.maps) : [];
    const current = chosen === "无" || labels.includes(chosen) ? chosen : labels[0];
    const state = JSON.stringify([base, current]);
    if (state === drawn) return;
    drawn = state;
    group.clearLayers();
    notice.textContent = base?.notice ?? "";
    for (const name of base?.maps[current] ?? []) {
      const attribution = make("span", {}, base.attribution).innerHTML;
      const zooms = { minNativeZoom: 1, maxNativeZoom: base.maxZoom };
      group.addLayer(new Tiles({ name, attribution, className: `tiles-${name}`, updateWhenZooming: false, ...zooms }));
    }
    const option = (label) => make("button", { ariaPressed: label === current, onclick: () => choose(label) }, label);
    box.replaceChildren(...(labels.length ? [...labels, "无"].map(option) : []));
  }

  // Takes the scene's description of the base maps, or null for none at all.
  return (description) => ((base = description), draw());
}
