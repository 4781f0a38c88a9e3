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
    if (!target.hidden) target.src = URL.createObjectURL(new Blob([data]));
  }

  function draw() {
    const [width, height] = model.get("extent");
    const unit = width / (el.clientWidth || 300);
    el.style.maxWidth = `calc(max(100vh - 300px, 200px) * ${width / height})`;
    el.dataset.mode = mode();
    el.style.setProperty("--split", `${100 * split}%`);
    for (const one of [image, before]) {
      const blocky = el.clientWidth >= model.get("blocky") * one.naturalWidth;
      one.style.imageRendering = blocky ? "pixelated" : "auto";
    }
    const [left, top] = model.get("origin");
    overlay.setAttribute("viewBox", [left - 0.5, top - 0.5, width, height].join(" "));
    const marks = {
      points: ([cx, cy]) => shape("circle", { cx, cy, r: 5.5 * unit }),
      paint: ({ radius, points }) =>
        shape("polyline", { points: [points[0], ...points].join(" "), "stroke-width": 2 * radius }),
    }[mode()];
    const shown = model.get("marks") === false ? value.slice(held === null ? Infinity : -1) : value;
    overlay.replaceChildren(...(marks ? shown.map(marks) : []));
  }

  function position(event) {
    const box = image.getBoundingClientRect();
    const [width, height] = model.get("extent");
    const [left, top] = model.get("origin");
    const within = (share) => Math.min(Math.max(share, 0), 0.9999);
    return [
      within((event.clientX - box.left) / box.width) * width - 0.5 + left,
      within((event.clientY - box.top) / box.height) * height - 0.5 + top,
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
      const full = value.length >= model.get("limit");
      held = full ? distances.indexOf(Math.min(...distances)) : value.length;
    } else if (mode() === "paint") {
      value.push({ radius: model.get("radius"), erase: model.get("erase"), points: [] });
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
