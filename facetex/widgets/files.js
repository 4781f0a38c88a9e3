// Buttons that move files between the browser and the kernel.
const CHUNK = 1 << 21; // Jupyter drops the connection on a message over 10 MiB.

function button(model, el, action) {
  const node = document.createElement("button");
  node.className = "jupyter-button widget-button facetex-file";
  node.textContent = model.get("label");
  node.onclick = action;
  el.append(node);
}

function upload({ model, el }) {
  const input = document.createElement("input");
  Object.assign(input, { type: "file", hidden: true, accept: model.get("accept") });
  input.multiple = model.get("multiple");
  input.onchange = async () => {
    const files = [...input.files];
    if (!files.length) return;
    model.send({ names: files.map((file) => file.name) });
    for (const [index, file] of files.entries()) {
      for (let start = 0; start < file.size; start += CHUNK) {
        model.send({ index }, undefined, [await file.slice(start, start + CHUNK).arrayBuffer()]);
      }
    }
    model.send({ done: true });
    input.value = "";
  };
  el.append(input);
  button(model, el, () => input.click());
}

function download({ model, el }) {
  let asked = false; // Another view of the same button must not save the file too.
  button(model, el, () => ((asked = true), model.send({})));
  model.on("msg:custom", ({ name }, buffers) => {
    if (!asked) return;
    asked = false;
    const link = document.createElement("a");
    Object.assign(link, { href: URL.createObjectURL(new Blob(buffers)), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  });
}

export default { render: (context) => ({ upload, download })[context.model.get("mode")](context) };
