// Talking to the server and to the page around the map.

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

// The reply, or an error with the server's Chinese message. With a body, it is a POST.
async function request(path, query = {}, body = null) {
  const options = body ? { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : {};
  const reply = await fetch(`/fb/${path}?${new URLSearchParams(query)}`, options).catch(() => null);
  if (reply?.ok) return reply;
  const refusal = await reply?.json().catch(() => null);
  throw new Error(refusal?.problem ?? "连不上小鱼骨。请确认它还在运行，再刷新页面。");
}

const requestJson = async (...parts) => (await request(...parts)).json();
const tell = (message) => parent.postMessage(message, location.origin);
// A tool is run quietly, or as a step of the conversation where its message matters.
const quietly = (tool, args = {}) => tell({ act: "quietly", tool, args });
const aloud = (tool, args = {}) => tell({ act: "aloud", tool, args });

// West, south, east and north on the map's plane.
function onPlane(bounds) {
  const [low, high] = [bounds.getSouthWest(), bounds.getNorthEast()].map((place) => L.CRS.EPSG3857.project(place));
  return [low.x, low.y, high.x, high.y];
}
