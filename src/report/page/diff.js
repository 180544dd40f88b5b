const { comparison } = data;
const UNIT_TEXT = { count, bytes, nanoseconds: duration, percent: (value) => percent(value / 100) };
const measures = new Map(data.measures.map((measure) => [measure.name, measure]));
const codeOf = (kernel) => data.code?.[kernel.code];
const growth = (value) => (value.old ? `${value.new > value.old ? "+" : ""}${(100 * (value.new / value.old - 1)).toFixed(1)}%` : "new");
const verdict = (value) => ((value.new > value.old) !== Boolean(measures.get(value.name)?.more_is_better) ? "error" : "good");

function summaryOf(kernel) {
  if (!kernel.old || !kernel.new) return kernel.new ? "only in the new one" : "only in the old one";
  const parts = [
    ...(codeOf(kernel)?.changes ?? []).map((change) => change.kind),
    ...kernel.new_findings.map((finding) => `new ${finding.rule}`),
    ...kernel.mended_findings.map((finding) => `mended ${finding.rule}`),
  ];
  return [...new Set(parts)].join(", ") || (kernel.values.length ? "figures" : "");
}

function valueRows(values) {
  return html("div", { style: "--columns: 1fr 100px 100px 80px; max-width: 820px" },
    html("div", { class: "row head" }, cell(""), numberCell("Old"), numberCell("New"), numberCell("Change")),
    values.map((value) => {
      const measure = measures.get(value.name);
      const text = UNIT_TEXT[measure?.unit ?? "count"];
      return html("div", { class: "row" }, cell(measure?.label ?? value.name), numberCell(text(value.old)), numberCell(text(value.new)), numberCell(growth(value), verdict(value)));
    }));
}

function alignedCode(kernel) {
  const { rows } = codeOf(kernel);
  const [before, after] = [kernel.old, kernel.new].map((side) => data.listings[side.listing].instructions);
  const side = (instruction) => [numberCell(instruction?.line ?? "", "faint"), cell(instruction?.text ?? "")];
  return longList("40px 1fr 40px 1fr", [numberCell("Line"), cell("Old"), numberCell("Line"), cell("New")], 28, rows.length,
    (index) => html("div", { class: `row ${rows[index].edit}` }, side(before[rows[index].old]), side(after[rows[index].new])));
}

const kernels = [...comparison.kernels].sort((a, b) => !summaryOf(a) - !summaryOf(b));
const detail = html("main");
let chosen;

const table = longList("3fr 90px 2fr", [cell("Kernel"), numberCell("Time"), cell("What changed")], 8, kernels.length, (index) => {
  const kernel = kernels[index], time = kernel.values.find((value) => value.name === "time");
  return html("div", { class: `row clickable ${kernel === chosen ? "chosen" : ""}`, click: () => choose(kernel) },
    cell(kernel.title), numberCell(time ? growth(time) : "", time && verdict(time)), cell(summaryOf(kernel) || "nothing", summaryOf(kernel) ? "" : "faint"));
});

function choose(kernel) {
  chosen = kernel;
  table.draw();
  const code = codeOf(kernel), aligned = code?.rows.length > 0 && alignedCode(kernel);
  const named = kernel.values.filter((value) => measures.has(value.name));
  const metrics = kernel.values.filter((value) => !measures.has(value.name));
  detail.replaceChildren();
  fill(detail, {}, [
    card("", html("h2", {}, kernel.title), remarks(code?.changes.map((change) => change.words) ?? [], ""),
      code?.changes.length === 0 && html("p", {}, "The code is the same."), remarks([...kernel.notes, ...(code?.notes ?? [])], "faint"),
      named.length > 0 && valueRows(named),
      remarks(kernel.mended_findings.map((finding) => `Mended: ${finding.rule}. ${finding.evidence}`), "good"),
      findingList(kernel.new_findings, (finding) => findingView(finding))),
    aligned && html("section", { class: "card code aligned" }, aligned.element),
    metrics.length > 0 && html("details", { class: "card" }, html("summary", {}, "Nsight Compute metrics"), valueRows(metrics)),
  ]);
  if (aligned) aligned.reveal(code.rows.findIndex((row) => row.edit !== "same"));
}

document.title = `${baseName(comparison.new_name)} · lanewise diff`;
fill(document.body, {}, [
  html("h1", {}, `${comparison.old_name} against ${comparison.new_name}`),
  remarks([...comparison.mismatches, ...comparison.incomplete], "warning"),
  remarks(comparison.tripped_gates.map((trip) => `Gate tripped: ${trip}`), "error"),
  html("section", { class: "card launches" }, kernels.length ? table.element : "Neither side has a kernel."),
  detail,
]);
if (kernels.length) choose(kernels[0]);
