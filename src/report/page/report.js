// A row for each launch in order, then one for each analysed kernel, on every card.
function entriesOf(report, sequence) {
  const { gpu } = report.provenance;
  const entry = (launch, kernel) => {
    const listing = data.listings?.[kernel?.listing ?? launch?.listing];
    const findings = [...(launch?.findings ?? []), ...(kernel?.findings ?? [])];
    const title = listing?.signature || launch?.kernel || kernel.name || "(unnamed kernel)";
    return { ...launch, analysed: kernel, resources: launch?.resources ?? kernel.resources, gpu, listing, findings, title };
  };
  const launches = report.launches.map((launch) => entry(launch));
  return [
    ...(sequence ? sequence.map((index) => launches[index]) : launches),
    ...report.kernels.map((kernel) => entry(kernel.launch, kernel)),
    ...report.other_gpus.flatMap((other) => entriesOf(other)),
  ];
}

const entries = entriesOf(data.report, data.sequence).map((entry, id) => ({ ...entry, id }));
const severalCards = data.report.other_gpus.length > 0;
const flawsOf = (entry) => [...new Set(entry.findings.filter((own) => own.severity !== "note").map((own) => own.rule))];

const COLUMNS = [
  { name: "#", width: "44px", value: (entry) => entry.id },
  { name: "Kernel", width: "3fr", value: (entry) => entry.title },
  ...(severalCards ? [{ name: "GPU", width: "70px", value: (entry) => entry.gpu }] : []),
  { name: "Grid", width: "84px", value: (entry) => entry.grid?.reduce((a, b) => a * b), text: (_, entry) => shape(entry.grid) },
  { name: "Block", width: "64px", value: (entry) => entry.block?.reduce((a, b) => a * b), text: (_, entry) => shape(entry.block) },
  { name: "Time", width: "72px", value: (entry) => entry.timing?.nanoseconds, text: duration },
  { name: "Bound by", width: "76px", value: (entry) => entry.timing?.bottleneck.bound ?? "" },
  { name: "Occupancy", width: "88px", value: (entry) => entry.resources.occupancy_percent / 100 || undefined, text: percent },
  { name: "CGMA", width: "60px", value: (entry) => entry.intensity?.cgma, text: count },
  { name: "Findings", width: "2fr", value: (entry) => flawsOf(entry).join(", ") },
];

const order = [...entries];
const detail = html("main");
let chosen;

function sortBy(column, button) {
  const descending = button.dataset.order ? button.dataset.order === "▲" : Boolean(column.text);
  for (const other of button.parentNode.children) {
    delete other.dataset.order;
    other.textContent = other.title;
  }
  button.dataset.order = descending ? "▼" : "▲";
  button.textContent = `${column.name} ${button.dataset.order}`;
  const keys = entries.map((entry) => column.value(entry) ?? -1);
  order.sort((a, b) => (descending ? -1 : 1) * ((keys[a.id] > keys[b.id]) - (keys[a.id] < keys[b.id])) || a.id - b.id);
  table.reveal(0);
}

const table = longList(
  COLUMNS.map((column) => column.width).join(" "),
  COLUMNS.map((column) => html("button", { class: column.text ? "number" : "", title: column.name, click: (event) => sortBy(column, event.target) }, column.name)),
  8, order.length,
  (index) => html(
    "div", { class: `row clickable ${order[index] === chosen ? "chosen" : ""}`, click: () => choose(order[index]) },
    COLUMNS.map((column) => {
      const value = column.value(order[index]);
      return column.text ? numberCell(value === undefined ? "" : column.text(value, order[index])) : cell(value);
    })),
);

function tilesOf({ timing, totals, intensity, resources, analysed }) {
  const flops = ["fp16", "fp32", "fp64", "tensor"].reduce((sum, kind) => sum + (totals?.[`${kind}_flops`] ?? 0), 0);
  const tiles = [
    timing && [duration(timing.nanoseconds), timing.validated ? "predicted" : "predicted, not validated on this card"],
    totals?.instructions && [count(totals.instructions), "warp instructions"],
    totals?.instructions && [count(totals.active_lanes / totals.instructions), "of 32 lanes active"],
    totals?.instructions && [count(flops), "FLOPs"],
    totals?.global_sectors && [count(totals.global_sectors), `sectors, ideally ${count(totals.global_ideal_sectors)}`],
    intensity && [count(intensity.cgma), "FLOPs per global access"],
    resources.registers && [resources.registers, "registers"],
    resources.occupancy_percent && [percent(resources.occupancy_percent / 100), resources.occupancy_percent < 100 ? `occupancy, limited by ${resources.limiter}` : "occupancy"],
    analysed && [count(analysed.static.instructions), "instructions in the code"],
    analysed && [`${analysed.static.global_loads} + ${analysed.static.global_stores}`, "global loads + stores in it"],
    analysed?.cost && [count(analysed.cost.cycles), `cycles a warp, bound by ${analysed.cost.bottleneck}`],
  ];
  return html("div", { class: "tiles" }, tiles.filter(Boolean).map(([figure, name]) => html("span", { class: "faint" }, html("b", { style: "color: var(--ink)" }, figure), name)));
}

function notesOf(entry) {
  const guessed = (entry.analysed?.settings ?? []).filter((setting) => setting.guessed);
  return [
    ...(entry.notes ?? []), ...(entry.analysed?.notes ?? []),
    entry.sampled_blocks && `Sampled: ${entry.sampled_blocks} blocks ran, and the counts are scaled up from them.`,
    entry.reused && "It repeats an earlier launch, whose results were reused.",
    guessed.length > 0 && `Guessed: ${guessed.map((own) => `${own.name} = ${own.value} (${own.option})`).join(", ")}.`,
  ];
}

function choose(entry) {
  chosen = entry;
  table.draw();
  const { timing, findings, listing } = entry;
  const code = listing && codeView(listing, data.breakdowns?.[entry.breakdown], entry.totals);
  const show = (finding) => () => {
    code.chooseInstruction(finding.instructions[0] ?? 0);
    if (finding.severity !== "note") code.element.scrollIntoView({ block: "nearest" });
  };
  detail.replaceChildren();
  fill(detail, {}, [
    card("", html("h2", {}, entry.title), timing && html("p", {}, timing.bottleneck.sentence), tilesOf(entry),
      remarks(notesOf(entry), "faint"), findingList(findings, (finding) => findingView(finding, code && show(finding)))),
    timing && html("div", { class: "columns" },
      card("Roofline", rooflineChart(entries.filter((other) => other.gpu === entry.gpu), entry, choose)),
      card("Memory traffic", memoryChart(entry)),
      card("Share of peak", shareBars(timing.units.slice(0, 4).map((unit) => [unit.words, unit.share])),
        html("h3", { style: "margin-top: 12px" }, "Where warps spend their time"),
        shareBars(timing.stalls.slice(0, 4).map((stall) => [stall.name, stall.share])))),
    code?.element,
    entry.metrics && html("details", { class: "card", style: "--columns: 1fr 160px" }, html("summary", {}, "Nsight Compute metrics"),
      Object.entries(entry.metrics).map(([name, value]) => html("div", { class: "row code" }, cell(name), numberCell(value.toLocaleString("en"))))),
  ]);
  if (listing?.instructions.length) code.chooseInstruction(findings.find((own) => own.instructions.length)?.instructions[0] ?? code.firstAccess ?? 0);
}

const { provenance, inputs, notes, incomplete } = data.report;
document.title = `${baseName(inputs[0] ?? "")} · lanewise`;
fill(document.body, {}, [
  html("h1", {}, inputs.map(baseName).join(" ") || "lanewise"),
  html("p", { class: "faint" }, [provenance.gpu_product, `lanewise ${provenance.lanewise_version}`, provenance.nvcc_version && `nvcc ${provenance.nvcc_version}`,
    "times, caches and costs are predicted; the rest is counted"].filter(Boolean).join(" · ")),
  remarks([incomplete && `Incomplete: ${incomplete}`], "error"), remarks(notes, "faint"),
  html("section", { class: "card launches" }, entries.length ? table.element : "No kernel was launched."),
  detail,
]);

// Open on the launch that most needs attention: one with an error, or else the slowest.
const urgency = (entry) => (entry.findings.some((own) => own.severity === "error") ? Infinity : entry.timing?.nanoseconds ?? 0);
if (entries.length) {
  choose(entries.reduce((most, entry) => (urgency(entry) > urgency(most) ? entry : most)));
  table.reveal(chosen.id);
}
