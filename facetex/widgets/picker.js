// The photo picker's two views. Positions are in the photo's pixels, with centres at integers.
const SVG = "http://www.w3.org/2000/svg";
const ZOOM = 3;
const CLICK = 4; // A pointer that moves fewer screen pixels than this has clicked.

function shape(name, attributes) {
  const node = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return node;
}

const element = (name, properties) => Object.assign(document.createElement(name), properties);

function thumbnails({ model, el }) {
  function draw() {
    const cells = model.get("photos").map(({ name, src }, index) => {
      const cell = element("span");
      const ariaCurrent = index === model.get("current");
      cell.append(
        element("img", { src, title: name, ariaCurrent, onclick: () => model.send({ show: index }) }),
        element("button", { textContent: "×", title: `Remove ${name}`, onclick: () => model.send({ remove: index }) }),
      );
      return cell;
    });
    el.replaceChildren(...cells);
  }
  el.classList.add("facetex-thumbnails");
  model.on("change:photos change:current", draw);
  draw();
}

function stage({ model, el }) {
  const [svg, image, marks, tools] = [shape("svg", {}), shape("image", {}), shape("g", {}), element("nav")];
  let view, points, press; // `view` is the centre's x and y, and the width that is shown.
  const unit = () => view[2] / (el.clientWidth || 300);
  const position = ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    return [x, y];
  };
  const spanned = ([x, y], [u, v]) => [Math.min(x, u), Math.min(y, v), Math.abs(x - u), Math.abs(y - v)];

  function look(x, y, width) {
    const [across, down] = model.get("extent");
    width = Math.min(Math.max(width, 8), Math.max(across, (down * 6) / 7));
    const within = (at, seen, size) => (seen < size ? Math.min(Math.max(at, seen / 2), size - seen / 2) : size / 2);
    view = [within(x + 0.5, width, across) - 0.5, within(y + 0.5, (width * 7) / 6, down) - 0.5, width];
    draw();
  }

  function draw() {
    const [x, y, width] = view;
    svg.setAttribute("viewBox", [x - width / 2, y - (width * 7) / 12, width, (width * 7) / 6].join(" "));
    image.style.imageRendering = unit() * model.get("blocky") <= 1 ? "pixelated" : "auto";
    const frame = ([x, y, width, height]) => {
      const more = Math.max(0, 7 * unit() - width / 2); // Even a tiny face can be hit.
      return shape("rect", { x: x - more, y: y - more, width: width + 2 * more, height: height + 2 * more });
    };
    const faces = model.get("faces").map(([rank, ...box]) => Object.assign(frame(box), { rank }));
    const apart = Math.max(...points.map(([u, v]) => Math.hypot(u - points[0][0], v - points[0][1])));
    const r = Math.min(5 * unit(), Math.max(apart / 5, 2 * unit()));
    const dots = points.map(([cx, cy], point) => Object.assign(shape("circle", { cx, cy, r }), { point }));
    const box = press?.moved && !(press.point >= 0) ? [frame(spanned(press.at, press.to))] : [];
    marks.replaceChildren(...(model.get("placing") ? [] : faces), ...dots, ...box);
  }

  svg.onpointerdown = (event) => {
    if (event.button) return;
    const { rank, point } = model.get("placing") ? {} : event.target;
    press = { at: position(event), rank, point };
    svg.setPointerCapture(event.pointerId);
    event.preventDefault();
  };
  svg.onpointermove = (event) => {
    if (!press) return;
    press.to = position(event);
    press.moved ||= Math.hypot(...spanned(press.at, press.to).slice(2)) > CLICK * unit();
    if (press.moved && press.point >= 0) points[press.point] = press.to;
    draw();
  };
  svg.onpointercancel = () => ((press = null), receive());
  svg.onpointerup = () => {
    if (!press) return;
    const { at, to, moved, rank, point } = press;
    press = null;
    if (moved) model.send(point >= 0 ? { points } : { box: spanned(at, to) });
    else if (model.get("placing") && points.length < 5) model.send({ points: (points = [...points, at]) });
    else if (rank) model.send({ face: rank });
    else look(...at, view[2] / ZOOM);
    draw();
  };
  svg.onwheel = (event) => {
    if (!(event.ctrlKey || event.metaKey)) return; // A plain scroll belongs to the page.
    event.preventDefault();
    const [[x, y], by] = [position(event), Math.exp(Math.max(-0.4, Math.min(event.deltaY / 100, 0.4)))];
    look(x + (view[0] - x) * by, y + (view[1] - y) * by, view[2] * by);
  };

  const buttons = [
    ["+", "Zoom in", () => look(view[0], view[1], view[2] / ZOOM)],
    ["−", "Zoom out", () => look(view[0], view[1], view[2] * ZOOM)],
    ["all", "Show the whole photo", () => look(0, 0, Infinity)],
    ["5 points", "Click the five points", () => model.send({ points: [] })],
  ];
  tools.append(...buttons.map(([textContent, title, onclick]) => element("button", { textContent, title, onclick })));

  function load() {
    const [width, height] = model.get("extent");
    URL.revokeObjectURL(image.getAttribute("href"));
    const href = URL.createObjectURL(new Blob([model.get("png")]));
    const attributes = { href, x: -0.5, y: -0.5, width, height, preserveAspectRatio: "none" };
    for (const [key, value] of Object.entries(attributes)) image.setAttribute(key, value);
    focus();
  }
  const focus = () => look(...model.get("focus"));
  const receive = () => ((points = structuredClone(model.get("points"))), draw());

  el.classList.add("facetex-stage");
  svg.append(image, marks);
  el.append(svg, tools);
  points = structuredClone(model.get("points"));
  load();
  model.on("change:png", load);
  model.on("change:focus", focus);
  model.on("change:points", receive);
  model.on("change:faces change:placing", () => draw());
  const watcher = new ResizeObserver(() => draw());
  watcher.observe(el);
  return () => watcher.disconnect();
}

export default { render: (context) => ({ thumbnails, stage })[context.model.get("mode")](context) };
