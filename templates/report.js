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
      const text = row.cells[column].textContent.replace("●", "").trim();
      return isText ? text : parseFloat(text.replace("−", "-").replace(/[,≤<]/g, ""));
    };
    button.addEventListener("click", () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const compare = !isText
        ? (a, b) => isNaN(a) - isNaN(b) || sign * (a - b) || 0 // n/a stays last either way
        : (a, b) => sign * a.localeCompare(b, "en", { numeric: true });
      const rows = [...body.querySelectorAll("tr:not(.apart)")];
      body.prepend(...rows.sort((a, b) => compare(key(a), key(b))));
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
  const title = document.title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 60);
  const link = Object.assign(document.createElement("a"), { download: `${title}-${name}`, href: URL.createObjectURL(content) });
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

async function withCaption(figure) {
  const source = await decoded(figure.querySelector("img").getAttribute("src").split(",")[1]).text();
  const svg = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
  const [, , width, height] = svg.getAttribute("viewBox").split(" ").map(Number);
  const caption = figure.querySelector("figcaption").textContent.trim();
  const lines = caption.match(new RegExp(`\\S.{0,${Math.floor(width / 4.2)}}(?=\\s|$)|\\S+`, "g"));
  lines.forEach((line, at) => {
    const text = svg.appendChild(document.createElementNS(svg.namespaceURI, "text"));
    text.textContent = line;
    const look = { x: 2, y: height + 10 * (at + 1), "font-size": 8, "font-family": "'Report Sans', sans-serif", fill: "#5b6573" };
    for (const [name, value] of Object.entries(look)) text.setAttribute(name, value);
  });
  const total = height + 10 * lines.length + 4;
  svg.setAttribute("viewBox", `0 0 ${width} ${total}`);
  svg.setAttribute("height", `${total}pt`);
  return new Blob([new XMLSerializer().serializeToString(svg)]);
}

function splitInHalves(figure) {
  const image = figure.querySelector("img");
  image.after(Object.assign(image.cloneNode(), { alt: "", className: "second" }));
  figure.classList.add("split");
}

function addExports() {
  for (const table of document.querySelectorAll("table[data-rows]")) {
    const [head, ...body] = JSON.parse(table.dataset.rows);
    const caption = body.pop();
    const data = new Map([...table.tBodies[0].rows].map((row, at) => [row, body[at]]));
    const rows = () => [head, ...[...table.tBodies[0].rows].map((row) => data.get(row)), caption]; // as they are sorted now
    const rounded = (value) => (typeof value === "number" && !Number.isInteger(value) ? +value.toPrecision(4) : value);
    // A threshold must cut as it did.
    const forReading = (row) => row.map((value, at) => (/threshold|cut-off|scores/i.test(head[at]) ? value : rounded(value)));
    addTools(table.parentNode, table.querySelector("caption b")?.textContent ?? caption[0], {
      Copy: (button) => copy(rows().map(forReading), button),
      CSV: () => save(`${table.id.replace("table-", "")}.csv`, new Blob(["\ufeff", delimited(rows(), ",")])),
    });
  }
  for (const figure of document.querySelectorAll("figure[id]")) {
    addTools(figure, figure.querySelector("figcaption b").textContent, {
      SVG: async () => save(`${figure.id.replace("figure-", "")}.svg`, await withCaption(figure)),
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
  const { columns, models, unit } = JSON.parse(box.dataset.models);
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
  const priced = add(controls, "span");
  const ratio = control(add(priced, "label", "A miss costs "), "input", { type: "text", inputmode: "decimal" });
  priced.append(" false alarms");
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
  function show(at, remark = "", whileTyping = false) {
    slider.max = model().stops.length - 1;
    slider.value = at;
    const [name, ...texts] = stops()[at].texts;
    texts.forEach((text, column) => (cells[column].textContent = text));
    if (!whileTyping) typed.value = texts[0];
    slider.setAttribute("aria-valuetext", texts[0]);
    const parts = [remark, name && `This point: ${name}.`, `Counts are per ${unit}.`, model().caveat];
    status.textContent = parts.filter(Boolean).join(" ");
  }
  const clear = (...inputs) => inputs.forEach((input) => (input.value = ""));
  const start = () => (clear(most, ratio), show(model().start));
  const read = (input) => (input.value.trim() ? Number(input.value.replace("−", "-")) : NaN);
  const least = (candidates, cost) => candidates.reduce((best, each) => (cost(each) < cost(best) ? each : best));
  const notANumber = "Type a number, with a point for decimals.";

  typed.addEventListener("input", () => {
    const wanted = read(typed);
    if (!Number.isFinite(wanted)) return show(+slider.value, notANumber, true);
    const nearest = least(stops(), (stop) => Math.abs(stop.figures[3] - wanted));
    clear(most, ratio);
    const remark = `The report holds no counts for ${wanted}; this is the nearest threshold that it has.`;
    show(nearest.at, nearest.figures[3] === wanted ? "" : remark, true);
  });
  function applyLimit() {
    if (!most.value.trim()) return;
    clear(ratio);
    if (!Number.isFinite(read(most))) return show(+slider.value, notANumber);
    const column = limited.selectedIndex;
    const within = stops().filter((stop) => stop.figures[column] <= read(most));
    if (!within.length) return show(+slider.value, "No threshold in the report meets that limit.");
    // Within a limit on misses, raise the fewest false alarms; within any other, miss the fewest.
    const [first, second] = limits[column] === "missed" ? [0, 1] : [1, 0];
    const [best] = within.sort((a, b) => a.figures[first] - b.figures[first] || a.figures[second] - b.figures[second]);
    show(best.at, "Of the thresholds in the report, this is the best within that limit, on these rows.");
  }
  ratio.addEventListener("input", () => {
    const price = read(ratio);
    if (!ratio.value.trim()) return;
    if (!(price > 0 && price < Infinity)) return show(+slider.value, notANumber);
    const costs = (each, index) => each.stops.map(([[alarms, missed]], at) => ({ index, at, cost: +(alarms + price * missed).toFixed(3) }));
    const offered = models.flatMap((each, index) => (each.offered ? costs(each, index) : []));
    const best = least(offered.length ? offered : models.flatMap(costs), (stop) => stop.cost);
    chosen.selectedIndex = best.index;
    clear(most);
    const [alarms, missed, flagged] = model().stops[0][0];
    const ofNothing = price * (flagged - alarms + missed);
    const unless = ofNothing <= best.cost ? ` Flagging nothing costs no more: ${ofNothing.toFixed(0)}.` : "";
    show(best.at, `Of all the models, ${model().name} costs least here: ${best.cost.toFixed(0)}, with a false alarm as 1.${unless}`);
  });
  most.addEventListener("input", applyLimit);
  limited.addEventListener("change", applyLimit);
  slider.addEventListener("input", () => (clear(most, ratio), show(+slider.value)));
  chosen.addEventListener("change", () => (clear(ratio), show(model().start), applyLimit()));
  reset.addEventListener("click", start);
  start();
}

// The values of the ROC and precision-recall curves at one false alarm rate.
function addReadout(box) {
  const { curves, prevalence } = JSON.parse(box.dataset.models);
  box.hidden = false;
  const label = add(box, "label", "Read the curves at a false alarm rate of ");
  const shown = add(label, "b");
  const slider = add(label, "input", "", { type: "range", min: 0, max: 1, step: 0.005, value: 0.1, autocomplete: "off" });
  const list = add(box, "dl");
  const cells = curves.map((curve) => {
    const pair = add(list, "div");
    add(pair, "dt", curve.name);
    return add(pair, "dd");
  });
  function show() {
    shown.textContent = (+slider.value).toFixed(3);
    curves.forEach((curve, at) => {
      const last = curve.fpr.findLastIndex((rate) => rate <= +slider.value);
      const [recall, rate] = [curve.recall[last] ?? 0, curve.fpr[last] ?? 0];
      const precision = (prevalence * recall) / (prevalence * recall + (1 - prevalence) * rate);
      cells[at].textContent = `recall ${recall.toFixed(2)}` + (prevalence && recall ? `, precision ${precision.toFixed(2)}` : "");
    });
  }
  slider.addEventListener("input", show);
  show();
}

addExports();
for (const table of document.querySelectorAll("table[data-rows]:not(.matrix, .bars)")) {
  if (table.tBodies[0].rows.length > 2) makeSortable(table);
}
document.querySelectorAll("figure.halves").forEach(splitInHalves);
document.querySelectorAll(".explorer").forEach(addExplorer);
document.querySelectorAll(".readout").forEach(addReadout);
