// Two enhancements to a page that is complete without them: sortable tables and threshold sliders.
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
    const key = (row) => {
      const text = row.cells[column].textContent.trim();
      return column ? parseFloat(text.replace("−", "-").replace(/[★,]/g, "")) : text;
    };
    button.addEventListener("click", () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const compare = column
        ? (a, b) => isNaN(a) - isNaN(b) || sign * (a - b) || 0 // n/a stays last either way
        : (a, b) => sign * a.localeCompare(b, "en", { numeric: true });
      body.append(...[...body.rows].sort((a, b) => compare(key(a), key(b))));
    });
  });
}

function share(top, bottom) {
  const value = top / bottom;
  let digits = 3;
  while (value > 0 && value < 1 && digits < 12 && Number.isInteger(+value.toFixed(digits))) digits += 1;
  return value.toFixed(digits);
}

function addSliders(sources) {
  const frame = add(sources[0].parentNode, "div", "", { class: "scroll sliders", tabindex: "0" });
  sources[0].before(frame);
  const table = add(frame, "table");
  add(table, "caption", "Try a threshold. Each stop is an exact point of the sweep on these rows.");
  const head = add(add(table, "thead"), "tr");
  const titles = ["Model", "Move", "Threshold", "TP", "FP", "FN", "TN", "Precision", "Recall", "F1"];
  titles.forEach((title, at) => add(head, "th", title, { scope: "col", class: at < 2 ? "text" : "" }));
  const body = add(table, "tbody");
  for (const { dataset } of sources) {
    const sweep = JSON.parse(dataset.sweep);
    const row = add(body, "tr");
    add(add(row, "th", "", { scope: "row" }), "bdi", dataset.model);
    const last = sweep.threshold.length - 1;
    const slider = add(add(row, "td"), "input", "", { type: "range", min: 0, max: last, "aria-label": `Threshold of ${dataset.model}` });
    const cells = titles.slice(2).map((title) => add(row, "td", "", { "data-title": title }));
    const show = () => {
      const [threshold, tp, fp] = [sweep.threshold, sweep.tp, sweep.fp].map((values) => values[slider.value]);
      const counts = [tp, fp, sweep.positives - tp, sweep.negatives - fp].map((count) => count.toLocaleString("en", { maximumFractionDigits: 2 }));
      const rates = [share(tp, tp + fp), share(tp, sweep.positives), share(2 * tp, tp + fp + sweep.positives)];
      [threshold, ...counts, ...rates].forEach((text, at) => (cells[at].textContent = text));
      slider.setAttribute("aria-valuetext", `${threshold}, F1 ${rates[2]}`);
    };
    slider.value = dataset.start;
    slider.addEventListener("input", show);
    show();
  }
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
const sources = document.querySelectorAll(".slider");
if (sources.length) addSliders(sources);
