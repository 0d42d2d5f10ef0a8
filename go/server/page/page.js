"use strict";
// Whatever comes from the server is set as text, never as markup.
const byId = (id) => document.getElementById(id);

function add(parent, tag, text = "") {
  const child = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  child.textContent = text;
  return child;
}

async function ask(path, options = {}) {
  const token = byId("token").value;
  const response = await fetch(path, { ...options, headers: token ? { Authorization: `Bearer ${token}` } : {} });
  byId("login").hidden = response.status !== 401;
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

async function reporting(doing, work) {
  byId("status").textContent = doing;
  byId("status").textContent = await work().catch((error) => error.message);
}

async function showModels() {
  byId("ocr").hidden = !(await ask("v2")).extensions.includes("ocr");
  const { models } = await ask("v2/models");
  byId("models").replaceChildren(models.length ? "" : "No model is served for tensors.");
  for (const name of models) {
    const model = await ask(`v2/models/${encodeURIComponent(name)}`);
    add(byId("models"), "h3", name);
    const table = add(byId("models"), "table");
    for (const side of ["input", "output"]) {
      for (const port of model[`${side}s`]) {
        const row = add(table, "tr");
        for (const cell of [side, port.name, port.datatype, `[${port.shape.join(", ")}]`]) add(row, "td", cell);
      }
    }
  }
  return "";
}

async function showText(file) {
  byId("result").hidden = true;
  const page = await ask("ocr", { method: "POST", body: file });
  URL.revokeObjectURL(byId("picture").src);
  byId("picture").src = URL.createObjectURL(file);
  byId("boxes").setAttribute("viewBox", `0 0 ${page.width} ${page.height}`);
  byId("boxes").replaceChildren();
  byId("lines").replaceChildren();
  for (const line of page.lines) {
    const pair = [add(byId("boxes"), "polygon"), add(byId("lines"), "li", line.text)];
    pair[0].setAttribute("points", line.box.join(" "));
    pair[1].dataset.score = line.score.toFixed(2);
    for (const part of pair) {
      part.onmouseenter = part.onmouseleave = (event) =>
        pair.forEach((each) => each.classList.toggle("marked", event.type === "mouseenter"));
    }
  }
  byId("result").hidden = false;
  return `Lines found: ${page.lines.length}`;
}

function take(event, files) {
  if (!files.length) return;
  event.preventDefault();
  const file = files[0];
  reporting("Reading…", () => showText(file));
}

byId("file").onchange = (event) => take(event, event.target.files);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => take(event, event.dataTransfer.files);
document.onpaste = (event) => take(event, event.clipboardData.files);
byId("login").onsubmit = (event) => {
  event.preventDefault();
  reporting("", showModels);
};
reporting("", showModels);
