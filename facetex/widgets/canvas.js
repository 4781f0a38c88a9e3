// An image with an SVG overlay. Positions are in image pixels, with centres at integers.
const SVG = "http://www.w3.org/2000/svg";

function shape(name, attributes) {
  const node = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return node;
}

function render({ model, el }) {
  const [image, before] = [new Image(), new Image()];
  const overlay = shape("svg", { preserveAspectRatio: "none" });
  const divider = document.createElement("div");
  image.className = "facetex-image";
  before.className = "facetex-before";
  divider.className = "facetex-divider";
  el.classList.add("facetex-canvas");
  el.append(image, before, overlay, divider);

  let value, held = null, split = 0.5;
  const mode = () => (model.get("before").byteLength ? "wipe" : model.get("mode"));

  function load(target, trait) {
    const data = model.get(trait);
    URL.revokeObjectURL(target.src);
    target.hidden = !data.byteLength;
    if (!target.hidden) target.src = URL.createObjectURL(new Blob([data], { type: "image/png" }));
  }

  function draw() {
    const [width, height] = model.get("extent");
    const unit = width / (el.clientWidth || 300);
    el.dataset.mode = mode();
    el.style.setProperty("--split", `${100 * split}%`);
    for (const one of [image, before]) {
      const blocky = el.clientWidth >= model.get("blocky") * one.naturalWidth;
      one.style.imageRendering = blocky ? "pixelated" : "auto";
    }
    overlay.setAttribute("viewBox", `-0.5 -0.5 ${width} ${height}`);
    const marks = {
      points: ([cx, cy]) => shape("circle", { cx, cy, r: 5.5 * unit }),
      paint: ({ radius, points }) =>
        shape("polyline", { points: [points[0], ...points].join(" "), "stroke-width": 2 * radius }),
    }[mode()];
    overlay.replaceChildren(...(marks ? value.map(marks) : []));
  }

  function position(event) {
    const box = image.getBoundingClientRect();
    const [width, height] = model.get("extent");
    const within = (share) => Math.min(Math.max(share, 0), 0.9999);
    return [
      within((event.clientX - box.left) / box.width) * width - 0.5,
      within((event.clientY - box.top) / box.height) * height - 0.5,
    ];
  }

  function send() {
    model.set("value", structuredClone(value));
    model.save_changes();
  }

  function press(event) {
    if (!mode() || event.button) return;
    const [x, y] = position(event);
    held = 0;
    if (mode() === "points") {
      const distances = value.map(([u, v]) => Math.hypot(u - x, v - y));
      const nearest = Math.min(...distances);
      const touched = nearest < (10 * model.get("extent")[0]) / el.clientWidth;
      const full = value.length >= model.get("limit");
      held = touched || full ? distances.indexOf(nearest) : value.length;
    } else if (mode() === "paint") {
      value.push({ radius: model.get("radius"), points: [] });
    }
    el.setPointerCapture(event.pointerId);
    event.preventDefault();
    move(event);
  }

  function move(event) {
    if (held === null) return;
    const point = position(event);
    if (mode() === "wipe") split = (point[0] + 0.5) / model.get("extent")[0];
    if (mode() === "points") value[held] = point;
    if (mode() === "paint") value.at(-1).points.push(point);
    if (mode() === "click") {
      value = point.map((coordinate) => Math.abs(Math.round(coordinate)));
      send();
    }
    draw();
  }

  function release() {
    if (held !== null && ["points", "paint"].includes(mode())) send();
    held = null;
  }

  function receive() {
    value = structuredClone(model.get("value"));
    draw();
  }

  el.addEventListener("pointerdown", press);
  el.addEventListener("pointermove", move);
  el.addEventListener("pointerup", release);
  el.addEventListener("pointercancel", release);
  image.onload = before.onload = draw;
  model.on("change:png", () => load(image, "png"));
  model.on("change:before", () => (load(before, "before"), draw()));
  model.on("change:value", receive);
  const watcher = new ResizeObserver(draw);
  watcher.observe(el);
  load(image, "png");
  load(before, "before");
  receive();
  return () => watcher.disconnect();
}

export default { render };
