// Charts, drawn by Plotly once the text around them is on screen.

const INK = "#1d2733";
const GREY = "#566270";
const BLUE = "#1f5fa8";
const ORANGE = "#b4460f";
// Lines differ in their dashes and markers too, so colour is never the only sign.
const LINE_COLOURS = ["#1f5fa8", "#d07a00", "#2a8c82", "#9a4f96", "#5aa5dc", "#7a6a3a"];
const DASHES = ["solid", "dash", "dot", "dashdot"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down"];

const waitingCharts = new Map();
const drawnCharts = new Set();
let plotlyLoaded;

// Plotly reads a few HTML tags in any text that it is given.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// `figure` is Plotly's traces and layout, or a promise of them.
function chart(label, figure, box = el("div.chart")) {
  box.role = "img";
  box.ariaLabel = label;
  waitingCharts.set(box, figure);
  return box;
}

async function drawCharts() {
  for (const box of drawnCharts) {
    if (!box.isConnected) drawnCharts.delete(box), Plotly.purge(box);
  }
  for (const [box, figure] of waitingCharts) {
    // The page's policy allows this script by its hash.
    await (plotlyLoaded ??= unpacked("plotly").then((source) => document.head.append(el("script", source))));
    const [traces, layout] = await figure;
    // Keys and clicks get their turn between two charts.
    await new Promise((resume) => setTimeout(resume));
    if (!waitingCharts.delete(box) || !box.isConnected) continue;
    const config = { displayModeBar: false, responsive: true, staticPlot: !layout.hovermode };
    await Plotly.newPlot(box, traces, layout, config);
    drawnCharts.add(box);
  }
}

// With a view box, a chart shrinks to the paper's width.
addEventListener("beforeprint", () => {
  for (const svg of document.querySelectorAll("svg.main-svg")) {
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
  }
});
addEventListener("afterprint", () => {
  for (const svg of document.querySelectorAll("svg.main-svg")) svg.removeAttribute("viewBox");
});

function timeLayout(yaxis, more = {}) {
  const axis = { fixedrange: true, automargin: true, zeroline: false };
  const tickformatstops = [
    { dtickrange: [null, 86399999], value: "%-d %b %H:%M" },
    { dtickrange: [86399999, "M1"], value: "%-d %b" },
    { dtickrange: ["M1", null], value: "%b %Y" },
  ];
  return {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: GREY },
    margin: { l: 8, r: 12, t: 12, b: 8 },
    hovermode: "closest",
    hoverlabel: { bgcolor: "#fff", bordercolor: "#c9d0d8", font: { color: INK }, align: "left" },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
    ...more,
    xaxis: { ...axis, type: "date", showgrid: false, linecolor: "#c9d0d8", tickformatstops, ...more.xaxis },
    yaxis: { ...axis, gridcolor: "#e9ecf0", ticklabelstandoff: 6, ...yaxis },
  };
}

// At some of the dates that have a value, ending with the last. Plotly's own would fall between them.
function ticksAt(days, grain) {
  const latestFirst = [...new Set(days)].sort().reverse();
  const step = Math.ceil(latestFirst.length / (innerWidth < 640 ? 4 : 6));
  const tickvals = latestFirst.filter((_, place) => place % step === 0);
  const isLong = grain === "month" || new Date(latestFirst[0]) - new Date(latestFirst.at(-1)) > 300 * DAY_MILLISECONDS;
  return { tickvals, tickformat: isLong ? "%b %Y" : "%-d %b", tickformatstops: [] };
}

// It ends at 100%, and spans at least a point, so that a tiny change does not look like a collapse.
function shareAxis(shares) {
  const depth = Math.max(0.01, 1 - Math.min(1, ...shares.filter((share) => share != null)));
  return { range: [1 - depth * 1.12, 1 + depth * 0.06], tickformat: ".1~%" };
}

function lineStyle(place) {
  const color = LINE_COLOURS[place % LINE_COLOURS.length];
  return {
    line: { color, width: 1.8, dash: DASHES[place % DASHES.length] },
    marker: { color, size: 6, symbol: SYMBOLS[place % SYMBOLS.length] },
  };
}
