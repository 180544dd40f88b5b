const label = (x, y, text, anchor = "middle", style = "") =>
  svg("text", { x, y, "text-anchor": anchor, class: style }, text);

// The roofs are the chosen launch's; the other launches of its precision are grey.
function rooflineChart(launches, chosen, onChoose) {
  const roof = chosen.timing.roofline;
  if (!roof.flops || !roof.flops_per_dram_byte) return html("p", { class: "faint" }, "This launch has no FLOPs or no DRAM traffic.");
  const shown = launches.filter((launch) => {
    const own = launch.timing?.roofline;
    return launch !== chosen && own?.precision === roof.precision && own.flops_per_dram_byte;
  }).slice(0, 1000).concat([chosen]);
  const ridge = roof.peak_flops_per_second / roof.peak_dram_bytes_per_second;
  const decades = (values) => [Math.floor(Math.log10(Math.min(...values) / 1.5)), Math.ceil(Math.log10(Math.max(...values) * 1.5))];
  const [left, right] = decades([ridge / 10, ridge, ...shown.map((launch) => launch.timing.roofline.flops_per_dram_byte)]);
  const leftRoof = roof.peak_dram_bytes_per_second * 10 ** left;
  const [low, high] = decades([roof.peak_flops_per_second, leftRoof, ...shown.map((launch) => launch.timing.roofline.flops_per_second)]);
  const x = (value) => 48 + (340 * (Math.log10(value) - left)) / (right - left);
  const y = (value) => 180 - (170 * (Math.log10(value) - low)) / (high - low);

  const chart = svg("svg", { viewBox: "0 0 400 215", class: "roofline" });
  for (let power = left; power <= right; ++power) {
    const at = x(10 ** power);
    chart.append(svg("line", { class: "grid", x1: at, x2: at, y1: 10, y2: 180 }), label(at, 194, count(10 ** power), "middle", "faint"));
  }
  for (let power = low; power <= high; ++power) {
    const at = y(10 ** power);
    chart.append(svg("line", { class: "grid", x1: 48, x2: 388, y1: at, y2: at }), label(43, at + 4, count(10 ** power), "end", "faint"));
  }
  const peak = y(roof.peak_flops_per_second);
  return fill(chart, {}, [
    svg("polyline", { class: "roof", points: `48,${y(leftRoof)} ${x(ridge)},${peak} 388,${peak}` }),
    label(54, 22, `${roof.precision} peak: ${count(roof.peak_flops_per_second)}FLOP/s`, "start"),
    label(218, 210, "FLOPs per DRAM byte, against FLOP/s", "middle", "faint"),
    shown.map((launch) => {
      const own = launch.timing.roofline;
      return svg(
        "circle",
        { class: `point clickable ${launch === chosen ? "chosen" : ""}`, r: launch === chosen ? 5 : 3.5,
          cx: x(own.flops_per_dram_byte), cy: y(own.flops_per_second), click: () => onChoose(launch) },
        svg("title", {}, `${launch.title}: ${count(own.flops_per_second)}FLOP/s`),
      );
    }),
  ]);
}

// Each link is as thick as its share of the largest traffic.
function memoryChart({ totals, timing: { traffic } }) {
  const sharedBytes = 128 * (totals.shared_wavefronts ?? 0);
  const levels = [
    ["Threads", `ask for ${bytes((totals.global_bytes ?? 0) + (totals.local_bytes ?? 0))}`],
    ["L1", `${percent(traffic.l1_hit_rate)} hits`],
    ["L2", `${percent(traffic.l2_hit_rate)} hits`],
    ["DRAM", ""],
  ];
  const links = [
    [traffic.l1_bytes, `${bytes(traffic.l1_bytes)} in sectors`],
    [traffic.l2_read_bytes + traffic.l2_write_bytes, `${bytes(traffic.l2_read_bytes)} read, ${bytes(traffic.l2_write_bytes)} written`],
    [traffic.dram_read_bytes + traffic.dram_write_bytes, `${bytes(traffic.dram_read_bytes)} read, ${bytes(traffic.dram_write_bytes)} written`],
  ];
  const most = Math.max(1, sharedBytes, ...links.map(([amount]) => amount));
  const box = (x, y, width, text) => [svg("rect", { class: "level", x, y, width, height: 26, rx: 4 }), label(x + width / 2, y + 17, text)];
  const link = (x1, y1, x2, y2, amount, widest) => svg("line", { class: "flow", x1, y1, x2, y2, "stroke-width": 1 + (widest * amount) / most });
  return svg(
    "svg", { viewBox: "0 0 400 215", class: "memory" },
    links.map(([amount, text], index) => [link(95, 31 + 60 * index, 95, 65 + 60 * index, amount, 70), label(140, 52 + 60 * index, text, "start")]),
    levels.map(([name, remark], index) => box(5, 5 + 60 * index, 180, remark ? `${name}: ${remark}` : name)),
    sharedBytes > 0 && [link(185, 18, 225, 18, sharedBytes, 22), box(225, 5, 170, `Shared: ${count(totals.shared_wavefronts)} wavefronts`)],
  );
}

function shareBars(rows) {
  return html("div", { style: "--columns: 1fr 80px 40px" }, rows.map(([name, share]) => html(
    "div", { class: "row" }, cell(name),
    html("div", { class: "bar" }, html("div", { style: `width: ${100 * Math.min(1, share)}%` })), numberCell(percent(share)))));
}

const activeLanes = (access) => access.addresses.flatMap((address, lane) => (address < 0 ? [] : [{ address, lane }]));

// Each sector that the request touches, with the bytes that its lanes use.
function sectorPicture(access) {
  const sectors = [...new Set(activeLanes(access).map(({ address }) => Math.floor(address / 32)))].sort((a, b) => a - b);
  const corner = (sector) => [10 + 168 * (sectors.indexOf(sector) % 8), 16 + 42 * Math.floor(sectors.indexOf(sector) / 8)];
  return svg(
    "svg", { viewBox: `0 0 1360 ${4 + 42 * Math.ceil(sectors.length / 8)}`, class: "sectors" },
    sectors.map((sector) => {
      const [x, y] = corner(sector);
      return [label(x, y - 4, `+${32 * sector}`, "start", "faint"), svg("rect", { class: "waste", x, y, width: 160, height: 22 })];
    }),
    activeLanes(access).map(({ address, lane }) => {
      const [left, y] = corner(Math.floor(address / 32));
      const x = left + 5 * (address % 32), width = 5 * access.bytes;
      return [svg("rect", { class: "used", x, y, width, height: 22 }, svg("title", {}, `lane ${lane}`)),
        width >= 20 && label(x + width / 2, y + 15, lane, "middle", "lane")];
    }),
  );
}

// The 32 banks as columns. Words in one column take a pass each; those beyond the passes that the bytes need are red.
function bankPicture(access) {
  const banks = Array.from({ length: 32 }, () => new Map());
  for (const { address, lane } of activeLanes(access))
    for (let word = Math.floor(address / 4); 4 * word < address + access.bytes; ++word)
      banks[word % 32].set(word, [...(banks[word % 32].get(word) ?? []), lane]);
  const passes = Math.max(...banks.map((bank) => bank.size));
  const needed = Math.ceil(banks.reduce((words, bank) => words + bank.size, 0) / 32);
  const height = Math.max(5, Math.min(22, 160 / passes));
  return svg(
    "svg", { viewBox: `0 0 1360 ${20 + height * passes}`, class: "banks" },
    banks.map((bank, index) => {
      const x = 10 + 42 * index;
      return [label(x + 19, 11, index, "middle", "faint"), svg("rect", { class: "slot", x, y: 16, width: 38, height: height * passes }),
        [...bank.values()].map((lanes, pass) => [
          svg("rect", { class: `used ${pass >= needed ? "late" : ""}`, x, y: 16 + height * pass, width: 38, height }, svg("title", {}, `lane ${lanes.join(", ")}`)),
          height >= 12 && label(x + 19, 20 + height * (pass + 0.5), lanes.length > 1 ? `${lanes.length}×` : lanes[0], "middle", "lane"),
        ])];
    }),
  );
}
