// Passes the scene into the map's frame, and the map's requests back. Gradio provides `element`, `props`, `trigger`, `watch`.
const frame = () => element.querySelector("iframe").contentWindow;
const push = () => {
  const isDark = document.body.classList.contains("dark");
  frame().postMessage({ isDark, scene: JSON.parse(props.value || "null") }, location.origin);
};
watch("value", push);
new MutationObserver(push).observe(document.body, { attributeFilter: ["class"] });
window.addEventListener("message", (event) => {
  if (event.source !== frame() || event.origin !== location.origin) return;
  event.data.act === "ready" ? push() : trigger("click", event.data);
});

// Coming back from ArcGIS or the file manager is when the data is most likely to have changed.
let wasAway = false;
setInterval(() => {
  if (wasAway && document.hasFocus()) trigger("click", { act: "refresh" });
  wasAway = !document.hasFocus();
}, 500);
document.documentElement.lang = "zh-CN";
