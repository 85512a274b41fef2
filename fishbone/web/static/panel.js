// Runs inside each panel of our own HTML. Gradio provides `element`, `trigger` and `watch`.
const act = (event) => {
  const target = event.target.closest("[data-act]");
  // The second half of a double click might land on the next question's button.
  if (target && event.detail < (target.closest("#fb-table .fb-bar") ? Infinity : 2) && !event.target.closest("a") && element.contains(target)) trigger("click", { ...target.dataset });
};
element.addEventListener("click", act);
element.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("tr") && act(event));

// A redraw closes every <details>; those that the person opened are opened again.
const opened = new Set();
element.addEventListener("click", (event) => {
  const details = event.target.closest("summary")?.parentElement;
  if (details) details.open ? opened.delete(details.dataset.key) : opened.add(details.dataset.key);
});

// The conversation stays at its end, unless the person has scrolled up and nothing new was started since.
let isAtEnd = true;
let started;
const log = () => element.querySelector("[data-follow]");
const follow = () => isAtEnd && log()?.scrollTo(0, log().scrollHeight);
const noteScroll = ({ target }) => {
  if (target === log() && target.clientHeight) isAtEnd = target.scrollHeight - target.scrollTop - target.clientHeight < 40;
};
element.addEventListener("scroll", noteScroll, true);
new ResizeObserver(follow).observe(element);

// A new result's row is brought into view, once.
let fresh;
function showFresh() {
  const row = element.querySelector("[data-fresh]");
  if (!row?.offsetHeight || row.dataset.fresh === fresh) return;
  fresh = row.dataset.fresh;
  row.scrollIntoView({ block: "nearest" });
}
new ResizeObserver(showFresh).observe(element);

// A redrawn table stays scrolled as it was; another page of it starts at the top.
let kept = {};
element.addEventListener("scroll", ({ target }) => target.dataset?.keep && (kept = { key: target.dataset.keep, x: target.scrollLeft, y: target.scrollTop }), true);

watch("value", () => {
  const table = element.querySelector("[data-keep]");
  table?.scrollTo(kept.x ?? 0, table.dataset.keep === kept.key ? kept.y : 0);
  showFresh();
  for (const details of element.querySelectorAll("details")) details.open = opened.has(details.dataset.key);
  isAtEnd ||= log()?.dataset.follow !== started;
  started = log()?.dataset.follow;
  follow();
});
