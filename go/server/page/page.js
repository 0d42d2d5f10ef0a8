"use strict";
// Whatever comes from the server is set as text, never as markup.
const byId = (id) => document.getElementById(id);

function add(parent, tag, text = "") {
  const child = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  child.textContent = text;
  return child;
}

// ---- Requests. Jobs run one after another, and Cancel ends them all. ----

let jobs = Promise.resolve();
let canceller = new AbortController();

function showError(message) {
  byId("error").textContent = message;
  byId("error").hidden = !message;
}

function report(doing, done, total) {
  byId("status").textContent = doing;
  if (total) Object.assign(byId("progress"), { max: total, value: done });
  else byId("progress").removeAttribute("value");
}

// A job gives what to say when it is done.
function enqueue(subject, job) {
  const { signal } = canceller;
  jobs = jobs.then(async () => {
    byId("working").hidden = false;
    try {
      signal.throwIfAborted();
      report(await job(signal));
    } catch (error) {
      report(signal.aborted ? "Cancelled." : "");
      const reason = error instanceof TypeError ? "the server cannot be reached, or broke off its answer" : error.message;
      if (!signal.aborted) showError(`${byId("error").textContent}\n${subject}: ${reason}`.trim());
    }
    byId("working").hidden = true;
    showPlace();
  });
}

function cancel() {
  canceller.abort();
  canceller = new AbortController();
}

// It waits while the server is busy.
async function ask(path, options) {
  const headers = { ...options.headers };
  if (byId("token").value) headers.Authorization = `Bearer ${byId("token").value}`;
  for (let tries = 1; ; tries++) {
    const response = await fetch(path, { ...options, headers });
    byId("login").hidden = response.status !== 401;
    if (response.ok) return response;
    if (!response.headers.has("Retry-After") || tries === 30) {
      const answer = await response.json().catch(() => ({}));
      throw new Error(answer.error ?? `the server answered ${response.status}`);
    }
    report("The server is busy. Trying again…");
    await new Promise((resume) => setTimeout(resume, 1000));
  }
}

function post(entry, format, signal) {
  const password = String.fromCharCode(...new TextEncoder().encode(entry.password));
  return ask(`document?format=${format}`, { method: "POST", body: entry.file, signal, headers: password ? { "X-PDF-Password": password } : {} });
}

async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines;
  }
}

// ---- Files ----

const entries = []; // each has a file, its password, the pages so far, and the index of the one that is shown
const currentEntry = () => entries[byId("files").selectedIndex];
const currentPage = () => currentEntry()?.pages[currentEntry().index];

function read(entry) {
  enqueue(entry.file.name, async (signal) => {
    if (!entries.includes(entry)) return "";
    report(`Reading ${entry.file.name}…`);
    Object.assign(entry, { pages: [], index: 0, needsPassword: false });
    const response = await post(entry, "preview", signal).catch((error) => {
      entry.needsPassword = error.message.includes("X-PDF-Password");
      throw new Error(error.message.replace(/; send it in the header.*/, ""));
    });
    for await (const line of linesOf(response)) {
      const page = JSON.parse(line);
      if (page.preview) page.preview = new Blob([Uint8Array.from(atob(page.preview), (c) => c.charCodeAt(0))], { type: "image/jpeg" });
      entry.pages.push(page);
      report(`Reading ${entry.file.name}: ${entry.pages.length} of ${page.page_count} pages`, entry.pages.length, page.page_count);
      if (entry === currentEntry() && entry.pages.length === 1) showPage();
      showPlace();
    }
    const failed = entry.pages.filter((page) => page.error).map((page) => page.page);
    if (failed.length) throw new Error(`these pages could not be read: ${failed.join(", ")}`);
    return `Read ${entry.file.name}.`;
  });
}

function take(event, files) {
  if (!files.length || byId("ocr").hidden) return;
  event.preventDefault();
  showError("");
  const first = entries.length;
  for (const file of files) {
    entries.push({ file, password: "", pages: [], index: 0 });
    add(byId("files"), "option", file.name);
    read(entries.at(-1));
  }
  byId("files").selectedIndex = first;
  byId("file").value = ""; // so that the same file can be chosen again
  showPage();
}

function closeEntry() {
  entries.splice(byId("files").selectedIndex, 1);
  byId("files").selectedOptions[0].remove();
  showError("");
  showPage();
}

function download() {
  const entry = currentEntry();
  const format = byId("format").selectedOptions[0];
  showError("");
  enqueue(entry.file.name, async (signal) => {
    report(`Making ${format.text}…`);
    const href = URL.createObjectURL(await (await post(entry, format.value, signal)).blob());
    const name = `${entry.file.name.replace(/\.[^.]*$/, "")}.${format.dataset.extension}`;
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    return `Saved ${name}.`;
  });
}

function textOf(block) {
  if (block.items) return block.items.map((item) => `${"  ".repeat(item.depth ?? 0)}${item.marker} ${item.text}`).join("\n");
  if (!block.table) return block.text ?? "";
  const rows = Array.from({ length: block.table.rows }, () => Array(block.table.columns).fill(""));
  for (const cell of block.table.cells) { // pasted into a spreadsheet, a cell must not become a formula
    rows[cell.row][cell.column] = /^[-+=@]/.test(cell.text) && !/^[-+][\d.,% ]*$/.test(cell.text) ? `'${cell.text}` : cell.text;
  }
  return rows.map((row) => row.join("\t")).join("\n");
}

function copy(pages) {
  const text = pages.flatMap((page) => page.blocks.map(textOf)).filter(Boolean).join("\n\n");
  document.addEventListener("copy", (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  }, { once: true });
  report(document.execCommand("copy") ? "Copied." : "The browser did not allow copying."); // navigator.clipboard needs TLS
}

// ---- The page that is shown ----

const boxOf = new WeakMap(); // of each word's element

function addBox([left, top, right, bottom]) {
  const rectangle = add(byId("boxes"), "rect");
  for (const [name, value] of Object.entries({ x: left, y: top, width: right - left, height: bottom - top })) rectangle.setAttribute(name, value);
  return rectangle;
}

function select(element) {
  getSelection().selectAllChildren(element);
  element.scrollIntoView({ block: "nearest" });
}

function addLines(parent, lines) {
  for (const line of lines) {
    const element = add(parent, "span");
    let rest = line.text;
    for (const word of line.words) {
      const start = Math.max(rest.indexOf(word.text), 0);
      if (start) element.append(" ");
      boxOf.set(add(element, "span", word.text), word.box);
      rest = rest.slice(start + word.text.length);
    }
    element.className = "line";
    parent.append(" ");
    addBox(line.box).onclick = () => select(element);
  }
}

function addBlock(block) {
  const element = add(byId("text"), block.table ? "table" : { title: "h2", heading: "h3" }[block.kind] ?? "p");
  const linesAt = (indexes = []) => indexes.map((index) => block.lines[index]);
  Object.assign(element, { className: block.kind, dir: "auto" });
  if (block.table) {
    const rows = Array.from({ length: block.table.rows }, () => add(element, "tr"));
    for (const cell of block.table.cells) {
      addLines(Object.assign(add(rows[cell.row], "td"), { rowSpan: cell.row_span, colSpan: cell.column_span }), linesAt(cell.lines));
    }
  } else if (block.items) {
    for (const item of block.items) addLines(add(element, "span"), linesAt(item.lines));
  } else {
    addLines(element, block.lines);
  }
}

function showPlace() {
  const entry = currentEntry();
  byId("result").hidden = !entry;
  byId("unlock").hidden = !entry?.needsPassword;
  if (!entry) return;
  const count = entry.pages.length;
  if (document.activeElement !== byId("number")) byId("number").value = entry.index + 1;
  byId("number").max = count;
  byId("count").textContent = `of ${count}`;
  byId("again").hidden = !byId("working").hidden || count === entry.pages[0]?.page_count;
  for (const id of ["number", "previous", "next"]) byId(id).disabled = count < 2;
  for (const id of ["copy", "copy-all", "download"]) byId(id).disabled = !count;
}

function showPage() {
  const page = currentPage();
  URL.revokeObjectURL(byId("picture").src);
  byId("picture").hidden = !page?.preview;
  byId("boxes").replaceChildren();
  byId("text").replaceChildren();
  showPlace();
  if (!page) return;
  if (page.preview) byId("picture").src = URL.createObjectURL(page.preview);
  byId("boxes").setAttribute("viewBox", `0 0 ${page.width} ${page.height}`);
  for (const note of [page.error ?? [], page.warnings ?? []].flat()) add(add(byId("text"), "p"), "em", `Note: ${note}`);
  if (!page.error && !page.blocks.some((block) => block.lines.length)) add(add(byId("text"), "p"), "em", "No text was found on this page.");
  page.blocks.forEach(addBlock);
  byId("view").scrollTop = byId("text").scrollTop = 0;
}

function turnTo(index) {
  const entry = currentEntry();
  if (!entry?.pages[index]) return;
  entry.index = index;
  showPage();
}

function markSelection() {
  const selection = getSelection();
  byId("boxes").querySelectorAll(".marked").forEach((box) => box.remove());
  if (selection.isCollapsed) return;
  const range = selection.getRangeAt(0);
  const words = [...byId("text").querySelectorAll(".line > span")].filter((word) => range.intersectsNode(word));
  const boxes = words.map((word) => addBox(boxOf.get(word)));
  boxes.forEach((box) => box.classList.add("marked"));
  const view = byId("view").getBoundingClientRect();
  const last = boxes.at(-1)?.getBoundingClientRect();
  if (last && (last.top < view.top || last.bottom > view.bottom)) byId("view").scrollTop += last.top - view.top - view.height / 2;
}

function selectLine(step) {
  const lines = [...byId("text").querySelectorAll(".line")];
  const line = lines[lines.findIndex((each) => each.contains(getSelection().anchorNode)) + step];
  if (line) select(line);
}

function onKey(event) {
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (event.key === "Escape") cancel();
  if (!step || !currentEntry() || event.target.matches("input, select") || event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
    turnTo(currentEntry().index + step);
  } else if (event.target === byId("text")) {
    event.preventDefault();
    selectLine(step);
  }
}

// ---- Models ----

function showModels() {
  showError("");
  enqueue("The server", async (signal) => {
    const get = async (path) => (await ask(path, { signal })).json();
    byId("ocr").hidden = !(await get("v2")).extensions.includes("document");
    byId("served").open = byId("ocr").hidden;
    const { models, not_ready: failures = {} } = await get("v2/models");
    byId("models").replaceChildren(models.length ? "" : "No model is served for tensors.");
    for (const name of models) {
      const model = await get(`v2/models/${encodeURIComponent(name)}`);
      add(byId("models"), "h3", name);
      const table = add(byId("models"), "table");
      for (const side of ["input", "output"]) {
        for (const port of model[`${side}s`]) {
          const row = add(table, "tr");
          for (const cell of [side, port.name, port.datatype, `[${port.shape.join(", ")}]`]) add(row, "td", cell);
        }
      }
    }
    for (const [name, reason] of Object.entries(failures)) {
      add(byId("models"), "h3", name);
      add(byId("models"), "p", `Not ready: ${reason}`);
    }
    return byId("ocr").hidden ? "To read pictures and PDFs here, start the server with --det and --rec." : "";
  });
}

function readAgain() {
  showError("");
  read(currentEntry());
}

byId("file").onchange = (event) => take(event, [...event.target.files]);
byId("files").onchange = showPage;
byId("close").onclick = closeEntry;
byId("again").onclick = readAgain;
byId("cancel").onclick = cancel;
byId("previous").onclick = () => turnTo(currentEntry().index - 1);
byId("next").onclick = () => turnTo(currentEntry().index + 1);
byId("number").oninput = (event) => turnTo(event.target.valueAsNumber - 1);
byId("copy").onclick = () => copy([currentPage()]);
byId("copy-all").onclick = () => copy(currentEntry().pages);
byId("download").onclick = download;
byId("login").onsubmit = (event) => {
  event.preventDefault();
  showModels();
};
byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  currentEntry().password = byId("password").value;
  readAgain();
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => take(event, [...event.dataTransfer.files]);
document.onpaste = (event) => take(event, [...event.clipboardData.files]);
document.onkeydown = onKey;
document.addEventListener("selectionchange", markSelection);
showModels();
