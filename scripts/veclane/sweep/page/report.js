// The report's sections. Each is drawn again whenever a control changes or a design is chosen.

const data = JSON.parse(byId("data").textContent);
const MAX_BARS = 40;
const IN_CELLS = data.synth === "cells";
const IS_TIMED = IN_CELLS || data.synth === "route";
const BY_BLOCK = IN_CELLS ? [["logic_area", "Logic area"], ["ram_bits", "RAM bits"]] : [["luts", "LUTs"], ["rams", "Block RAMs"]];
const [[LOGIC]] = BY_BLOCK;
const UNIT = IS_TIMED ? "elements a microsecond" : "elements a cycle";
const AREAS = {
  both: (area) => area.luts + data.lutsARam * area.rams,
  luts: (area) => area.luts,
  rams: (area) => area.rams,
  total: (area) => area.total_area,
};

// The number of the design that was clicked. Until then, the best one is shown.
let clicked = null;

const memoryNow = () => byId("memory").selectedIndex;
const viewNow = () => data.views[byId("view").selectedIndex];
const budgetOf = (resource) => (byId(resource).value === "" ? Infinity : Number(byId(resource).value));
const designOf = (standing) => data.designs[standing.design];
const label = (standing) => `#${standing.design + 1} ${designOf(standing).name}`;
const isPreset = (standing) => !designOf(standing).name.includes(" ");
const isWithin = (standing) => ["luts", "rams"].every((name) => !(designOf(standing).area[name] > budgetOf(name)));

function figures(standing) {
  const { area, fmax_mhz: clock, fits, reason } = designOf(standing);
  return [
    clock && `${standing.throughput.toFixed(1)} ${UNIT} at ${clock.toFixed(1)} MHz`,
    `${standing.rate.toFixed(3)} elements a cycle, of a limit of ${standing.limit.toFixed(2)}`,
    standing.efficiency && `${grouped(standing.efficiency)} elements a second for each unit of its area of ${grouped(Math.round(area.total_area))}`,
    area.luts && `${grouped(area.luts)} LUTs, ${grouped(area.rams)} RAMs and ${grouped(area.multipliers)} multipliers`,
    reason || (fits === false && "too large for the device"),
  ].filter(Boolean).join("; ");
}

function choose(standing, memory = memoryNow()) {
  clicked = standing.design;
  byId("memory").selectedIndex = memory;
  draw();
}

const choice = (standing, chosen) => ({ class: standing === chosen ? "choice is-chosen" : "choice", onclick: () => choose(standing) });

function point(standing, chosen, memory = memoryNow()) {
  const title = [label(standing), figures(standing), designOf(standing).generate].join("\n");
  return { title, isChosen: standing === chosen, onclick: () => choose(standing, memory) };
}

function card(lead, standing) {
  return [`${lead} `, html("strong", {}, label(standing)), html("div", {}, `${figures(standing)}.`), html("code", {}, designOf(standing).generate)];
}

function answer(standings, best) {
  const limits = [["luts", "LUTs"], ["rams", "RAMs"]].filter(([id]) => budgetOf(id) < Infinity);
  const within = limits.map(([id, name]) => `${grouped(budgetOf(id))} ${name}`).join(" and ");
  if (best) return card(within ? `The fastest within ${within} is` : `The fastest ${IN_CELLS ? "for its area " : ""}is`, best);
  return [standings.some((s) => s.on_front) ? `No design is within ${within}.` : "No design can be ranked. The rows below say why."];
}

function pareto(standings, chosen) {
  const axis = byId("axis");
  const points = standings.filter((s) => s.throughput !== null).map((s) => ({
    ...point(s, chosen),
    x: AREAS[axis.value](designOf(s).area),
    y: s.throughput,
    kind: `${s.on_front ? "front" : ""} ${isWithin(s) ? "" : "over"}`,
    name: isPreset(s) ? label(s) : (s.on_front || s === chosen) && `#${s.design + 1}`,
  }));
  if (!points.length) return [];
  const budget = axis.value === "both" || IN_CELLS ? Infinity : budgetOf(axis.value);
  const [filled, hollow] = [{ background: "var(--front)" }, { boxShadow: "inset 0 0 0 1.5px var(--faint)" }].map((style) => ({ ...style, borderRadius: "50%" }));
  const keys = [["on the Pareto front", filled], ["dominated by another", hollow]];
  if (!standings.every(isWithin)) keys.push(["over the budget", { ...filled, opacity: 0.4 }]);
  return [paretoPlot(points, axis.selectedOptions[0].text, UNIT, budget), legend(keys)];
}

function parameters(chosen) {
  const everywhere = viewNow().standings.flatMap((standings, memory) =>
    standings.map((standing) => ({ standing, memory, fields: { ...designOf(standing).config, ...data.memories[memory] } })));
  const origin = everywhere.find((each) => each.standing === chosen).fields;
  const panel = (name) => {
    const isOnLine = (each) => data.swept.every((other) => other === name || each.fields[other] === origin[other]);
    const isBeside = (each) => !isOnLine(each) && (name in data.memories[0] || each.memory === memoryNow());
    const place = (kind) => ({ standing, memory, fields }) =>
      ({ ...point(standing, chosen, memory), x: fields[name] ?? "none", y: standing.rate, limit: standing.limit, kind });
    return parameterPlot(name, everywhere.filter(isOnLine).map(place("front")), everywhere.filter(isBeside).map(place("other")));
  };
  const keys = [["measured", { borderBottom: "2px solid var(--front)" }], ["limit", { borderBottom: "2px dashed var(--faint)" }]];
  return [html("div", { class: "panels" }, data.swept.map(panel)), legend(keys)];
}

// The designs that get a bar: all of a small sweep, and of a large one the chosen and the front first.
function withBars(standings, chosen) {
  const kept = [...new Set([chosen, ...standings.filter((s) => s.on_front), ...standings])].slice(0, MAX_BARS);
  return standings.filter((standing) => kept.includes(standing));
}

function cycles(standings, chosen) {
  const bar = (name, standing, attributes) =>
    ({ label: name, amounts: data.classes.map(([kind]) => standing.shares[kind]), figure: standing.rate.toFixed(3), attributes });
  const bars = (lines) => stackedBars(data.classes, lines, (share) => `${(100 * share).toFixed(1)}% of the cycles`);
  const workloads = data.views.slice(1).flatMap((view) =>
    view.standings[memoryNow()].filter((s) => s.design === chosen.design).map((s) => bar(view.name, s)));
  return [
    html("h3", {}, "On each design, beside its elements a cycle"),
    bars(withBars(standings, chosen).map((s) => bar(label(s), s, choice(s, chosen)))),
    workloads.length ? [html("h3", {}, `On each workload, for ${label(chosen)}`), bars(workloads)] : [],
  ].flat(2);
}

function blocks(standings, chosen) {
  const shown = withBars(standings, chosen).filter((s) => designOf(s).area[LOGIC]);
  const amount = (design, name, resource) => design.blocks[name]?.[resource] ?? 0;
  const logic = (name) => sum(data.designs.map((design) => amount(design, name, LOGIC)));
  const names = [...new Set(data.designs.flatMap((design) => Object.keys(design.blocks)))].sort((a, b) => logic(b) - logic(a));
  return BY_BLOCK.flatMap(([resource, title]) => {
    const bar = (s) => ({
      label: label(s),
      amounts: names.map((name) => amount(designOf(s), name, resource)),
      figure: grouped(designOf(s).area[resource]),
      attributes: choice(s, chosen),
    });
    return [html("h3", {}, title), ...stackedBars(names.map((name) => [name]), shown.map(bar), grouped)];
  });
}

function drawDesigns(standings, chosen) {
  const resources = Object.keys(data.designs.find((design) => design.area[LOGIC])?.area ?? {});
  const columns = [
    ["#", (s) => s.design + 1],
    ...(resources.length ? [["Pareto", (s) => (s.on_front ? "yes" : "")]] : []),
    ...(IN_CELLS ? [["elements/s/area", (s) => s.efficiency]] : []),
    ...(IS_TIMED ? [["elements/µs", (s) => s.throughput], ["fmax_mhz", (s) => designOf(s).fmax_mhz]] : []),
    ["elements/cycle", (s) => s.rate],
    ["limit", (s) => s.limit],
    ...resources.map((name) => [name, (s) => designOf(s).area[name] ?? null]),
    ...data.swept.filter((name) => name in data.designs[0].config).map((name) => [name, (s) => designOf(s).config[name]]),
    ["generate", (s) => designOf(s).generate],
  ];
  const rows = standings.map((s) => ({ cells: columns.map(([, read]) => read(s)), attributes: choice(s, chosen) }));
  drawTable("designs", columns.map(([name]) => name), rows);
}

function drawRows() {
  const isFixed = (name) => !data.swept.includes(name) && (name in data.designs[0].config || name in data.memories[0]);
  const kept = [...data.columns.keys()].filter((n) => !isFixed(data.columns[n]) && data.rows.some((row) => (row[n] ?? "") !== ""));
  const wanted = byId("filter").value.trim().toLowerCase();
  const rows = data.rows.map((row) => ({ cells: kept.map((n) => row[n]) }));
  drawTable("rows", kept.map((n) => data.columns[n]), rows.filter((row) => row.cells.join("\n").toLowerCase().includes(wanted)));
}

function draw() {
  const standings = viewNow().standings[memoryNow()];
  const best = standings.find((s) => s.on_front && isWithin(s));
  const chosen = standings.find((s) => s.design === clicked) ?? best ?? standings[0];
  const hasArea = data.synth !== "none";
  const sections = {
    answer: answer(standings, best),
    chosen: chosen && (clicked !== null || hasArea) && card("Chosen:", chosen),
    pareto: hasArea && pareto(standings, chosen),
    parameters: chosen && parameters(chosen),
    cycles: chosen && cycles(standings, chosen),
    blocks: chosen && hasArea && blocks(standings, chosen),
  };
  for (const [id, children] of Object.entries(sections)) byId(id).replaceChildren(...(children || []));
  drawDesigns(standings, chosen);
}

byId("view").append(...data.views.map((view) => html("option", {}, view.name)));
for (const [resource, most] of Object.entries(data.budget)) byId(resource).value = most;
for (const id of ["memory", "view", "axis"]) byId(id).addEventListener("change", draw);
for (const id of ["luts", "rams"]) byId(id).addEventListener("input", () => { clicked = null; draw(); });
byId("filter").addEventListener("input", drawRows);
draw();
drawRows();
