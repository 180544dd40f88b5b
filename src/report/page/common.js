"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

// Strings become text nodes, so a kernel's name or source is never read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const card = (title, ...children) => html("section", { class: "card" }, title && html("h3", {}, title), children);
const cell = (text, style = "") => html("span", { class: style, title: text }, text);
const numberCell = (text, style = "") => cell(text, `number ${style}`);

function inUnits(value, units) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; ++unit) value /= 1000;
  return `${Number(value.toPrecision(3))}${units[unit]}`;
}
const count = (value) => inUnits(value, ["", " k", " M", " G", " T", " P"]);
const bytes = (value) => inUnits(value, [" B", " kB", " MB", " GB", " TB"]);
const duration = (nanoseconds) => inUnits(nanoseconds, [" ns", " µs", " ms", " s"]);
const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
const shape = (extent) => extent.join("×").replace(/(×1)+$/, "");
const baseName = (path) => path.split(/[\\/]/).pop();

const ROW_HEIGHT = 22;

// A scrolling list that builds only the rows in view, so that its length costs nothing.
function longList(columns, heading, rowsInView, length, makeRow) {
  const rows = html("div", { style: `height: ${length * ROW_HEIGHT}px` });
  const view = html("div", { class: "list", style: `max-height: ${rowsInView * ROW_HEIGHT}px`, scroll: draw }, rows);
  function draw() {
    const first = Math.floor(view.scrollTop / ROW_HEIGHT);
    rows.replaceChildren();
    for (let index = first; index < Math.min(length, first + rowsInView + 1); ++index)
      rows.appendChild(makeRow(index)).style.top = `${index * ROW_HEIGHT}px`;
  }
  function reveal(index) {
    const top = index * ROW_HEIGHT;
    if (top < view.scrollTop || top >= view.scrollTop + (rowsInView - 1) * ROW_HEIGHT)
      view.scrollTop = top - Math.floor(rowsInView / 3) * ROW_HEIGHT;
    draw();
  }
  draw();
  const element = html("div", { style: `--columns: ${columns}` }, html("div", { class: "row head" }, heading), view);
  return { element, draw, reveal };
}

function findingView(finding, onChoose) {
  const place = finding.line ? `${baseName(finding.file)}:${finding.line}` : "";
  const gain = finding.severity === "note" ? "predicted to cost no time" : `${finding.speedup?.toFixed(2)}× faster if mended`;
  const heading = [finding.speedup && html("span", { class: "good" }, gain), html("b", {}, `${finding.rule} ${place}`)];
  const body = [html("p", {}, finding.evidence), finding.fix && html("p", {}, html("b", {}, "Fix: "), finding.fix)];
  const attributes = { class: `finding ${finding.severity} ${onChoose ? "clickable" : ""}`, ...(onChoose && { click: onChoose }) };
  return finding.severity === "note" ? html("details", attributes, html("summary", {}, heading), body) : html("div", attributes, heading, body);
}

// The first few, and the rest when asked for.
function findingList(findings, view) {
  const atOnce = 8;
  const rest = html("button", { class: "note", click: () => rest.replaceWith(...findings.slice(atOnce).map(view)) },
    `Show ${findings.length - atOnce} more`);
  return [findings.slice(0, atOnce).map(view), findings.length > atOnce && rest];
}

const remarks = (texts, style) => texts.filter(Boolean).map((text) => html("p", { class: style }, text));
