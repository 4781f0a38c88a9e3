// Keeps two events from the 3D view: a plain scroll, which belongs to the page, and the click
// that ends a drag, which would pick a vertex.
function render() {
  const done = new AbortController();
  const listen = (name, action) =>
    document.addEventListener(name, (event) => event.target.closest?.(".facetex-viewer") && action(event), {
      capture: true,
      signal: done.signal,
    });
  let [x, y] = [0, 0];
  listen("pointerdown", (event) => ([x, y] = [event.clientX, event.clientY]));
  listen("click", (event) => Math.hypot(event.clientX - x, event.clientY - y) > 4 && event.stopPropagation());
  listen("wheel", (event) => event.ctrlKey || event.metaKey || event.stopPropagation());
  return () => done.abort();
}

export default { render };
