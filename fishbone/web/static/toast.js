// Shows each new message for a while. Gradio provides `element` and `watch`.
watch("value", () => {
  const duration = element.querySelector(".problem") ? 9000 : 5000;
  const frames = [{ opacity: 0, visibility: "visible" }, { opacity: 1, offset: 0.02 }, { opacity: 1, offset: 0.95 }, { opacity: 0, visibility: "visible" }];
  for (const running of element.getAnimations({ subtree: true })) running.cancel();
  element.firstElementChild?.animate(frames, duration);
});
