// The first screen comes as HTML from overview.html. Only its small trends are added here.

const SPARKLINE_DATES = 13;
const firstScreen = document.querySelector("main").cloneNode(true);
const domainScreens = new Map(
  [...document.querySelectorAll("template")].map((template) => [template.dataset.domain, template.content]),
);

function overviewView({ domain }) {
  const source = !domain || domain === data.domain ? firstScreen : domainScreens.get(domain);
  if (!source) return notFound("domain");
  const screen = source.cloneNode(true);
  if (data.previous_day) screen.querySelectorAll(".sparkline").forEach(sparkline);
  return [...screen.children];
}

function sparkline(box) {
  const trend = trendOf("day", box.dataset.domain, box.dataset.dimension).slice(-SPARKLINE_DATES);
  const measure = MEASURES[box.dataset.dimension ? "health" : "clean"];
  const [x, y] = [trend.map((point) => point.period_start), trend.map(measure.of)];
  const first = y.findIndex((share) => share != null);
  if (first < 0 || first === y.length - 1) return;
  const sizes = y.map((_, place) => (place === y.length - 1 ? 6 : 0));
  const marker = { color: BLUE, size: sizes, opacity: 1, line: { width: 0 } };
  const line = { x, y, mode: "lines+markers", line: { color: BLUE, width: 1.6 }, marker, cliponaxis: false };
  const layout = {
    margin: { l: 0, r: 4, t: 3, b: 2 },
    xaxis: { visible: false, type: "date", range: [x[0], x.at(-1)] },
    yaxis: { visible: false, ...shareAxis(y) },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
  };
  chart(`It was ${percent(y[first])} on ${dateOf(x[first])}`, [[line], layout], box);
}
