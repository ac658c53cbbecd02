// What the file carries: the data that content.py describes, and the chart library.

const wholeFileRead = new Promise((resolve) =>
  document.readyState === "loading" ? addEventListener("DOMContentLoaded", resolve) : resolve(),
);

async function unpacked(id) {
  // The page starts while the rest of the file is still being read.
  if (id !== "data") await wholeFileRead;
  const packed = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(packed.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = packed.charCodeAt(place);
  const body = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(body).text();
}

const data = JSON.parse(await unpacked("data"));
const rulesByKey = new Map(data.rules.map((rule) => [rule.key, rule]));

for (const rule of data.rules) rule.alerts = [];
for (const alert of data.alerts) rulesByKey.get(alert.rule_key)?.alerts.push(alert);

const titlesOf = (labels) => new Map(labels.map((label) => [label.name, label.title]));
const domainTitles = titlesOf(data.domains);
const dimensionTitles = titlesOf(data.dimensions);

// Long lists travel as columns.
function rowsOf(columns) {
  const entries = Object.entries(columns);
  const row = (_, place) => Object.fromEntries(entries.map(([name, values]) => [name, values[place]]));
  return entries[0]?.[1].map(row) ?? [];
}

// The rule with its history, segments, examples and series.
async function withDetails(rule) {
  const details = JSON.parse(await unpacked(`rule-${data.rules.indexOf(rule)}`));
  const series = details.series.map((one) => ({ ...one, periods: rowsOf(one.periods) }));
  const history = rowsOf(details.history);
  for (const result of history.filter(({ status }) => status === "pass" || status === "fail")) {
    result.score ??= (result.rows_evaluated - result.rows_failed) / result.rows_evaluated;
  }
  return { ...rule, ...details, history, series };
}

function trendOf(grain, domain, dimension) {
  return data.trends.filter(
    (point) =>
      point.trend_grain === grain && point.domain === (domain || null) && point.dimension === (dimension || null),
  );
}

const isScored = (result) => result.score != null;
// A default check that passed is left out of a run of a few rules, which is no gap.
const isUnscored = (rule) => !isScored(rule) || (rule.carried_from != null && !rule.is_default_check);
const judgesPeriods = (rule) => rule.monitor_grain != null && rule.rows_evaluated == null;
// A test in plain SQL returns failing rows, but cannot say how many it checked.
const countsRows = (rule) => rule.rows_evaluated > 0 || (rule.rows_failed > 0 && !judgesPeriods(rule));
const inDomain = (filters) => (item) => !filters.domain || item.domain === filters.domain;
