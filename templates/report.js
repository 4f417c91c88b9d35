// Additions to a page that is complete without them: sorting, copying, downloads and the threshold explorer.
"use strict";

function add(parent, tag, text = "", attributes = {}) {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function makeSortable(table) {
  const headers = [...table.tHead.rows[0].cells];
  const body = table.tBodies[0];
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    const isText = header.classList.contains("text");
    const key = (row) => {
      const text = row.cells[column].textContent.trim();
      return isText ? text : parseFloat(text.replace("−", "-").replace(/[★,≤<]/g, ""));
    };
    button.addEventListener("click", () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const compare = !isText
        ? (a, b) => isNaN(a) - isNaN(b) || sign * (a - b) || 0 // n/a stays last either way
        : (a, b) => sign * a.localeCompare(b, "en", { numeric: true });
      body.append(...[...body.rows].sort((a, b) => compare(key(a), key(b))));
    });
  });
}

function addTools(after, subject, actions) {
  const bar = add(after.parentNode, "div", "", { class: "tools" });
  after.after(bar);
  for (const [label, act] of Object.entries(actions)) {
    const button = add(bar, "button", label, { type: "button", "aria-label": `${label}: ${subject}` });
    button.addEventListener("click", () => act(button));
  }
}

function save(name, content) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(content) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

function delimited(rows, separator) {
  const cell = (value) => (/["\t,\r\n]/.test(value ?? "") ? `"${value.replaceAll('"', '""')}"` : (value ?? ""));
  return rows.map((row) => row.map(cell).join(separator) + "\r\n").join("");
}

// The clipboard API is missing on plain HTTP and in a notebook's frame; the copy command works in both.
function copy(rows, button) {
  const table = document.createElement("table");
  rows.forEach((row, at) => {
    const line = add(table, "tr");
    for (const value of row) add(line, at ? "td" : "th", value ?? "");
  });
  const fill = (event) => {
    event.clipboardData.setData("text/plain", delimited(rows, "\t"));
    event.clipboardData.setData("text/html", table.outerHTML);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  button.textContent = document.execCommand("copy") ? "Copied" : "Not copied";
  document.removeEventListener("copy", fill);
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

const decoded = (base64) => new Blob([Uint8Array.from(atob(base64), (each) => each.charCodeAt(0))]);

function addExports() {
  for (const table of document.querySelectorAll("table[data-rows]")) {
    const rows = () => JSON.parse(table.dataset.rows);
    addTools(table.parentNode, table.querySelector("caption b").textContent, {
      Copy: (button) => copy(rows(), button),
      CSV: () => save(`${table.id.replace("table-", "")}.csv`, new Blob(["\ufeff", delimited(rows(), ",")])),
    });
  }
  for (const figure of document.querySelectorAll("figure[id]")) {
    const drawing = () => decoded(figure.querySelector("img").getAttribute("src").split(",")[1]);
    addTools(figure.querySelector(".scroll"), figure.querySelector("figcaption b").textContent, {
      SVG: () => save(`${figure.id.replace("figure-", "")}.svg`, drawing()),
    });
  }
  const record = document.getElementById("reportgen-record");
  const unpacked = () => new Response(decoded(record.textContent).stream().pipeThrough(new DecompressionStream("gzip"))).blob();
  if (record && document.querySelector("header")) {
    addTools(document.querySelector("header"), "the report’s figures as JSON", {
      Record: async () => save("report.json", record.type.endsWith("gzip") ? await unpacked() : new Blob([record.textContent])),
    });
  }
}

function addExplorer(box) {
  const { columns, models } = JSON.parse(box.dataset.models);
  const limits = ["false alarms", "missed", "flagged"]; // in the order of each stop's figures
  box.hidden = false;
  add(box, "h3", "Try a threshold");
  const controls = add(box, "div", "", { class: "controls" });
  // With autocomplete off, Back does not restore a control behind the numbers' back.
  const control = (parent, tag, attributes) => add(parent, tag, "", { autocomplete: "off", ...attributes });
  const menu = (parent, name, texts) => {
    const select = control(parent, "select", { "aria-label": name });
    texts.forEach((text) => add(select, "option", text));
    return select;
  };
  const chosen = menu(controls, "Model", models.map((model) => model.name));
  const typed = control(add(controls, "label", "Threshold "), "input", { type: "text" });
  const sentence = add(controls, "span");
  const most = control(add(sentence, "label", "At most "), "input", { type: "text", inputmode: "decimal" });
  sentence.append(" ");
  const limited = menu(sentence, "What to limit", limits);
  sentence.append(" in 1,000");
  const reset = add(controls, "button", "Reset", { type: "button" });
  const slider = control(box, "input", { type: "range", min: 0, "aria-label": "Move the threshold" });
  const list = add(box, "dl");
  const cells = columns.map((title) => {
    const pair = add(list, "div");
    add(pair, "dt", title);
    return add(pair, "dd");
  });
  const status = add(box, "p", "", { class: "note", role: "status" });

  const model = () => models[chosen.selectedIndex];
  const stops = () => model().stops.map(([figures, text], at) => ({ at, figures, texts: text.split("|") }));
  function show(at, remark = "") {
    slider.max = model().stops.length - 1;
    slider.value = at;
    const [name, ...texts] = stops()[at].texts;
    texts.forEach((text, column) => (cells[column].textContent = text));
    typed.value = texts[0];
    slider.setAttribute("aria-valuetext", texts[0]);
    const parts = [remark, name && `This point: ${name}.`, `Counts are per 1,000 ${box.dataset.rows}.`, model().caveat];
    status.textContent = parts.filter(Boolean).join(" ");
  }
  const start = () => ((most.value = ""), show(model().start));
  const read = (input) => (input.value.trim() ? Number(input.value.replace("−", "-")) : NaN);
  const least = (candidates, cost) => candidates.reduce((best, each) => (cost(each) < cost(best) ? each : best));
  const notANumber = "Type a number, with a point for decimals.";

  typed.addEventListener("change", () => {
    const wanted = read(typed);
    if (!Number.isFinite(wanted)) return show(+slider.value, notANumber);
    const nearest = least(stops(), (stop) => Math.abs(stop.texts[1] - wanted));
    most.value = "";
    show(nearest.at, +nearest.texts[1] === wanted ? "" : `The report holds no counts for ${wanted}; this is the nearest threshold that it has.`);
  });
  function applyLimit() {
    if (!most.value.trim()) return;
    if (!Number.isFinite(read(most))) return show(+slider.value, notANumber);
    const column = limited.selectedIndex;
    const within = stops().filter((stop) => stop.figures[column] <= read(most));
    if (!within.length) return show(+slider.value, "No threshold in the report meets that limit.");
    // Within a limit on misses, raise the fewest false alarms; within any other, miss the fewest.
    const [first, second] = limits[column] === "missed" ? [0, 1] : [1, 0];
    const [best] = within.sort((a, b) => a.figures[first] - b.figures[first] || a.figures[second] - b.figures[second]);
    show(best.at, "Of the thresholds in the report, this is the best within that limit, on these rows.");
  }
  most.addEventListener("change", applyLimit);
  limited.addEventListener("change", applyLimit);
  slider.addEventListener("input", () => ((most.value = ""), show(+slider.value)));
  chosen.addEventListener("change", start);
  reset.addEventListener("click", start);
  start();
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
addExports();
document.querySelectorAll(".explorer").forEach(addExplorer);
