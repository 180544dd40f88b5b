const CODE_ROWS = 14;

const costOf = (figures) => figures?.warp_cycles ?? figures?.instructions ?? 0;
const heat = (cost, most) => (cost ? `background: rgb(var(--heat) / ${(0.55 * cost) / most})` : "");

function wasteOf(figures = {}) {
  const sectors = figures.global_sectors / figures.global_ideal_sectors || 0;
  const passes = figures.shared_wavefronts / figures.shared_ideal_wavefronts || 0;
  const worst = Math.max(sectors, passes);
  return worst > 1.05 ? `${Number(worst.toPrecision(2))}× ${worst === sectors ? "sectors" : "passes"}` : "";
}

// The lines of each file from the first that has code to the last, with a little around them.
function sourceRows(listing, breakdown) {
  const figures = new Map(breakdown?.lines.map((line) => [`${line.file}:${line.line}`, line]));
  return listing.sources.flatMap((number, source) => {
    const { path, lines } = data.sources[number];
    const used = listing.instructions.filter((own) => own.line && (own.source ?? 0) === source).map((own) => own.line);
    const first = Math.max(1, used.reduce((a, b) => Math.min(a, b)) - 1);
    const last = used.reduce((a, b) => Math.max(a, b));
    const rows = Array.from({ length: last - first + 1 }, (_, index) => {
      const line = first + index;
      return { source, path, line, text: lines[line - 1] ?? "", ...figures.get(`${path}:${line}`) };
    });
    return listing.sources.length > 1 ? [{ text: `── ${baseName(path)}` }, ...rows] : rows;
  });
}

function accessView(access, instruction) {
  const shared = access.space === "shared";
  return [
    html("h3", {}, shared ? "One warp's lanes on the 32 banks" : "One warp's lanes on 32-byte sectors"),
    html("p", {}, html("span", { class: "code" }, instruction.text), ` — ${access.bytes} bytes a lane, ${access.pattern}. `,
      html("span", { class: "faint" }, shared ? "Red words take extra passes." : "Red bytes are moved and not used.")),
    shared ? bankPicture(access) : sectorPicture(access),
  ];
}

// Source beside machine code. Choosing a row on either side marks its counterpart, and draws its access.
function codeView(listing, breakdown, totals) {
  const lines = sourceRows(listing, breakdown);
  const { instructions } = listing;
  const figuresOf = (index) => breakdown?.instructions[index];
  const accessesOf = Object.create(null);
  for (const access of breakdown?.accesses ?? []) (accessesOf[access.instruction] ??= []).push(access);
  const share = (figures) => (costOf(figures) ? percent(costOf(figures) / costOf(totals)) : "");
  const hottestLine = lines.reduce((most, row) => Math.max(most, costOf(row.figures)), 0);
  const hottestInstruction = instructions.reduce((most, _, index) => Math.max(most, costOf(figuresOf(index))), 0);
  const isOn = (instruction, row) => row?.line && instruction.line === row.line && (instruction.source ?? 0) === row.source;
  const withoutPadding = 1 + instructions.findLastIndex((own) => own.text !== "NOP");
  let chosenRow, chosenIndex;

  const picture = html("section", { class: "card access", hidden: "" });
  const source = longList("30px 1fr 90px 36px", [numberCell("Line"), cell("Source"), cell(""), numberCell("Cost")], CODE_ROWS, lines.length, (index) => {
    const row = lines[index];
    const stalls = Object.entries(row.stall_cycles ?? {}).sort((a, b) => b[1] - a[1]).slice(0, 3);
    return html(
      "div", { class: `row clickable ${row === chosenRow ? "chosen" : ""}`, style: heat(costOf(row.figures), hottestLine), click: () => chooseLine(row) },
      numberCell(row.line ?? "", "faint"), cell(row.text), numberCell(wasteOf(row.figures), "error"),
      html("span", { class: "number", title: stalls.map(([name, cycles]) => `${name} ${percent(cycles / costOf(row.figures))}`).join(", ") }, share(row.figures)));
  });
  const machine = longList("46px 1fr 90px 52px 36px", [cell("Offset"), cell(listing.arch), cell(""), numberCell("Runs"), numberCell("Cost")], CODE_ROWS, withoutPadding, (index) => {
    const own = instructions[index], figures = figuresOf(index);
    const marked = index === chosenIndex || isOn(own, chosenRow);
    return html(
      "div", { class: `row clickable ${marked ? "chosen" : ""} ${breakdown && !figures.instructions ? "faint" : ""}`,
        style: heat(costOf(figures), hottestInstruction), click: () => chooseInstruction(index) },
      cell((own.offset ?? 0).toString(16).padStart(4, "0"), "faint"), cell(own.text), numberCell(wasteOf(figures), "error"),
      numberCell(figures?.instructions ? count(figures.instructions) : ""), numberCell(share(figures)));
  });

  function chooseInstruction(index) {
    chosenIndex = index;
    chosenRow = lines.find((row) => isOn(instructions[index], row));
    source.reveal(Math.max(0, lines.indexOf(chosenRow)));
    machine.reveal(index);
    picture.hidden = !accessesOf[index];
    picture.replaceChildren(...(accessesOf[index] ?? []).flatMap((access) => accessView(access, instructions[index])));
  }
  function chooseLine(row) {
    const own = instructions.flatMap((instruction, index) => (isOn(instruction, row) ? [index] : []));
    if (own.length) chooseInstruction(own.find((index) => wasteOf(figuresOf(index))) ?? own.find((index) => accessesOf[index]) ?? own[0]);
  }

  const element = html("div", {},
    html("div", { class: "columns listing" },
      lines.length > 0 && html("section", { class: "card code source" }, source.element),
      html("section", { class: "card code machine" }, machine.element)),
    picture);
  return { element, chooseInstruction, firstAccess: breakdown?.accesses[0]?.instruction };
}
