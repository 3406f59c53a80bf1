// Draws each figure in the page's own colours. Plotly is large, so it loads with the first chart.
const CONFIG = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
  toImageButtonOptions: { scale: 2 },
};
const AXIS = {
  gridcolor: "var(--border)",
  linecolor: "var(--border)",
  zerolinecolor: "var(--border)",
  automargin: true,
  ticklabelstandoff: 5,
  title: { standoff: 10 },
};
const LOOK = {
  paper_bgcolor: "var(--surface)",
  plot_bgcolor: "var(--surface)",
  font: { family: "Inter, system-ui, sans-serif", size: 12, color: "var(--muted)" },
  margin: { t: 34, r: 16, b: 40, l: 56 },
  legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
  hovermode: "x unified",
  hoverlabel: { bgcolor: "var(--surface)", bordercolor: "var(--border)", font: { color: "var(--text)" }, namelength: -1 },
  modebar: { bgcolor: "var(--surface)", color: "var(--field-border)", activecolor: "var(--accent)" },
  bargap: 0.25,
  xaxis: { ...AXIS, autotickangles: [0, -45, -90], spikecolor: "var(--field-border)", spikethickness: -2 },
  yaxis: AXIS,
};

let plotly;
function loadPlotly() {
  plotly ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = document.querySelector("[data-plotly]").dataset.plotly;
    script.onload = resolve;
    script.onerror = reject;
    document.head.append(script);
  });
  return plotly;
}

function withColours(json) {
  const style = getComputedStyle(document.documentElement);
  const resolve = (value) =>
    Array.isArray(value) ? value.map(resolve) : /^var\(--[\w-]+\)$/.test(value) ? style.getPropertyValue(value.slice(4, -1)) : value;
  return JSON.parse(json, (key, value) => (key.includes("color") && (typeof value === "string" || Array.isArray(value)) ? resolve(value) : value));
}

async function draw(chart) {
  const { data, layout } = withColours(chart.nextElementSibling.textContent);
  chart.dataset.drawn = "started";
  if (layout.height) chart.style.height = `${layout.height}px`;
  await loadPlotly();
  if (!chart.isConnected) return;
  await Plotly.react(chart, data, { ...layout, template: { layout: withColours(JSON.stringify(LOOK)) } }, CONFIG);
  chart.dataset.drawn = "done";
  shown.add(chart);
  chart.dispatchEvent(new CustomEvent("chart:drawn", { bubbles: true }));
}

const shown = new Set();
function drawNew() {
  for (const chart of shown) {
    if (!chart.isConnected) {
      Plotly.purge(chart);
      shown.delete(chart);
    }
  }
  document.querySelectorAll(".chart:not([data-drawn])").forEach(draw);
}

drawNew();
document.addEventListener("htmx:after:swap", drawNew);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => shown.forEach(draw));
