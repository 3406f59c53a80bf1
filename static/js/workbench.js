// Editing on the chart: click levels to select them, and drag or click to place cuts. Each has a form for the keyboard.

const ticks = () => [...document.querySelectorAll('input[form="levels"]')];

function showSelection() {
  const chosen = ticks().filter((tick) => tick.checked).map((tick) => tick.value);
  const form = document.getElementById("levels");
  form.querySelector("[data-needs-selection]").hidden = !chosen.length;
  form.querySelector("[data-selection]").textContent = chosen.length ? `${chosen.length} selected` : "Select levels on the chart or below";
  const chart = [...document.querySelectorAll(".chart")].find((each) => each.layout?.meta?.levels);
  if (!chart) return;
  const fillcolor = getComputedStyle(chart).getPropertyValue("--interval");
  const bands = chosen.map((level) => chart.layout.meta.levels.indexOf(level)).map((at) => (
    { type: "rect", yref: "paper", x0: at - 0.5, x1: at + 0.5, y0: 0, y1: 1, fillcolor, line: { width: 0 } }
  ));
  Plotly.relayout(chart, { shapes: [chart.layout.shapes[0], ...bands] });
}

function selectOnClick(chart) {
  Plotly.relayout(chart, { dragmode: "select", selectdirection: "h" });
  const toggle = (points, state) => {
    const levels = new Set(points.filter((point) => point.curveNumber === 0).map((point) => chart.layout.meta.levels[point.pointNumber]));
    ticks().filter((tick) => levels.has(tick.value)).forEach((tick) => (tick.checked = state ?? !tick.checked));
    showSelection();
  };
  if (ticks().some((tick) => tick.checked)) showSelection();
  chart.on("plotly_click", ({ points }) => toggle(points));
  chart.on("plotly_selected", (event) => {
    if (!event?.range) return;
    const [from, to] = event.range.x;
    Plotly.update(chart, { selectedpoints: null }, { selections: [] });
    toggle(chart.layout.meta.levels.map((_, at) => ({ curveNumber: 0, pointNumber: at })).filter(({ pointNumber }) => pointNumber >= from && pointNumber <= to), true);
  });
}

async function editCuts(chart) {
  const form = document.getElementById("cuts");
  const { cuts } = chart.layout.meta;
  const values = chart.data[0].x;
  const send = (moved) => {
    form.querySelector("input:not([type=hidden])").value = moved.length ? [...moved].sort((a, b) => a - b).join(", ") : " ";
    form.requestSubmit();
  };
  await Plotly.react(chart, chart.data, { ...chart.layout, dragmode: false }, { ...chart._context, edits: { shapePosition: true } });
  chart.on("plotly_click", ({ points: [{ x }] }) => x > values[0] && !cuts.includes(x) && send([...cuts, x]));
  chart.on("plotly_relayout", (changes) => {
    const key = Object.keys(changes).find((name) => /^shapes\[\d+\]\.x0$/.test(name));
    if (!key) return;
    const index = Number(key.match(/\d+/)[0]);
    const at = (changes[key] + changes[key.replace("x0", "x1")]) / 2;
    const nearest = values.reduce((best, value) => (Math.abs(value - at) < Math.abs(best - at) ? value : best));
    if (nearest !== cuts[index]) send(nearest === values[0] || at > values.at(-1) ? cuts.toSpliced(index, 1) : cuts.with(index, nearest));
  });
}

document.addEventListener("change", ({ target }) => target.matches('input[form="levels"]') && showSelection());
// Enter would press the form's first button, and group the levels that were to be fixed.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches('#levels [name="relativity"]')) return;
  event.preventDefault();
  event.target.form.querySelector('[value="fix"]').click();
});
document.addEventListener("chart:drawn", ({ target: chart }) => {
  for (const name of ["click", "selected", "relayout"]) chart.removeAllListeners(`plotly_${name}`);
  if (chart.layout.meta?.levels && document.getElementById("levels")) selectOnClick(chart);
  if (chart.layout.meta?.cuts && document.getElementById("cuts")) editCuts(chart);
});
