// The test points by stage, and each monitor's values inside its band.

const MONITORS_AT_ONCE = 8;
const PERIODS_ON_A_CARD = 63;
const BAND_LABEL = "The monitor's values and their expected range";
const UNITS = { "dq.volume": "Rows", "dq.arrival": "Minutes late", "dq.distribution": "Shift from the usual (PSI)" };
const VERDICTS = {
  normal: "As expected",
  anomaly: "✕ Unusual",
  corrected: "Corrected",
  undecided: "Cannot tell",
  learning: "Still learning",
  gap: "No value",
};
const verdictOf = ({ verdict, value_before_correction: before }) =>
  verdict === "corrected" && before != null ? `Corrected: it was ${number(before)}` : VERDICTS[verdict];

function monitorsView() {
  const lead = "Data is tested at three stages on its way to reports. Monitors compare it with what is usual.";
  const stages = Object.entries(STAGES).map(([stage, [title]]) => [stage, title]);
  const fields = [domainChoice(), anyOf("stage", "Monitors at", stages)];
  return [heading("Test points and monitors", lead), filtered(fields, monitorResults)];
}

function monitorResults(filters, update) {
  const rules = data.rules.filter(inDomain(filters));
  const atStage = (stage) => rules.filter((rule) => rule.stage === stage);
  const monitors = matchingRules({ domain: filters.domain, stage: filters.stage }).filter((one) => one.monitor_grain);
  const cards = (shown) => el("div.pair", shown.map(monitorCard));
  return [
    el("div.stages", Object.keys(STAGES).map((stage) => stageCard(stage, atStage(stage), filters.domain))),
    monitors.length
      ? paged(monitors.toSorted(byUrgencyAndChart), MONITORS_AT_ONCE, update, cards)
      : el("section", quiet("No monitor watches this data.")),
  ];
}

const byUrgencyAndChart = (a, b) =>
  (b.status === "fail") - (a.status === "fail") || Boolean(b.first_series) - Boolean(a.first_series);

function stageCard(stage, rules, domain) {
  const [title, meaning] = STAGES[stage];
  const count = (status) => rules.filter((rule) => RULE_FILTERS.status(rule, status)).length;
  const counts = [["pass", "✓", "pass"], ["fail", "✕", "fail"], ["unscored", "○", "not scored"]]
    .map(([status, sign, words]) => ({ status, sign, words, count: count(status) }))
    .filter((one) => one.count);
  const monitors = rules.filter((rule) => rule.monitor_grain).length;
  return section(
    title,
    quiet(meaning),
    el("p.figure", plural(rules.length, "rule"), monitors > 0 && el("span.quiet", ` including ${plural(monitors, "monitor")}`)),
    el("div.meter", counts.map((one) => el(`span.${one.status}`, { style: `flex: ${one.count}` }))),
    el(
      "p.counts",
      counts.map((one) => link(`${one.sign} ${number(one.count)} ${one.words}`, "rules", { domain, stage, status: one.status })),
    ),
  );
}

function monitorCard(rule) {
  const series = rule.first_series;
  const recentFigure = ({ series: [{ periods }] }) => bandFigure(rule, periods.slice(-PERIODS_ON_A_CARD));
  const segment = series?.series_count > 1 && `${series.segment || "empty"}, one of ${number(series.series_count)} segments`;
  return el(
    "section",
    el("div.titled", el("h3.item", ruleLink(rule)), statusBadge(rule.status)),
    quiet(joined([STAGES[rule.stage][0], placeOf(rule), segment], " · ")),
    carriedFrom(rule),
    el("p", rule.latest_cause ?? rule.latest_message ?? rule.message ?? rule.description),
    series && chart(BAND_LABEL, withDetails(rule).then(recentFigure)),
  );
}

function seriesSection(rule) {
  const [{ series_count: count }] = rule.series;
  const options = rule.series.map(({ segment }) => [segment, segment || "empty"]);
  const cut = `Of its ${number(count)} segments, these had the latest incidents or are the largest.`;
  const draw = ({ segment }) => {
    const series = rule.series.find((one) => one.segment === segment) ?? rule.series[0];
    const columns = [
      ["Period", (point) => dateOf(point.period_start, rule.monitor_grain), ".nowrap"],
      ["Verdict", verdictOf, ".nowrap"],
      ["Value", (point) => number(point.value), ".number"],
      ["Expected", (point) => number(point.expected), ".number"],
      ["From", (point) => number(point.lower_bound), ".number"],
      ["To", (point) => number(point.upper_bound), ".number"],
    ];
    return [
      chart(BAND_LABEL, bandFigure(rule, series.periods), el("div.chart.tall")),
      disclosure("The figures", () => table(columns, series.periods.toReversed())),
    ];
  };
  return section(
    `Each ${rule.monitor_grain} against what was expected`,
    count > rule.series.length && quiet(cut),
    filtered([count > 1 && choice("segment", "Segment", options)], draw),
  );
}

function latestPeriod(rule, series) {
  const point = series.periods.at(-1);
  const place = joined([dateOf(point.period_start, rule.monitor_grain), series.segment], " · ");
  const band = point.upper_bound != null && quiet(bandOf(point));
  return [
    ["Latest value", point.value != null && number(point.value), quiet(place)],
    ["Expected", point.expected != null && number(point.expected), band],
  ];
}

const bandOf = ({ lower_bound: low, upper_bound: high }) => `${low == null ? "up" : number(low)} to ${number(high)}`;

function bandFigure(rule, periods) {
  const column = (name, chosen = periods) => chosen.map((point) => point[name]);
  const judged = (verdict) => periods.filter((point) => point.verdict === verdict);
  const values = (chosen, name = "value") => ({
    x: column("period_start", chosen),
    y: column(name, chosen),
    text: chosen.map((point) => describePeriod(point, rule.monitor_grain)),
    hoverinfo: "text",
  });
  const traces = [
    { name: "Expected range", ...bandOutline(periods), fill: "toself", fillcolor: "#d5e3f3", mode: "none", hoverinfo: "skip" },
    { name: "Value", ...values(periods), mode: "lines+markers", line: { color: BLUE, width: 1.2 }, marker: { size: periods.length > 60 ? 2.5 : 5 } },
    { name: "Unusual", ...values(judged("anomaly")), mode: "markers", marker: { symbol: "x", size: 10, color: ORANGE } },
    { name: "Corrected since", ...values(judged("corrected"), "value_before_correction"), mode: "markers", marker: { symbol: "x-open", size: 10, color: ORANGE } },
    { name: "Cannot tell", ...values(judged("undecided")), mode: "markers", marker: { symbol: "circle-open", size: 9, color: INK } },
    alertMarks(rule.alerts.filter((alert) => alert.opened_on >= periods[0].period_start.slice(0, 10))),
  ];
  const layout = timeLayout({ title: { text: UNITS[rule.test_kind], standoff: 8 }, tickformat: ",~r" }, { showlegend: true });
  layout.yaxis2 = { overlaying: "y", range: [0, 1], visible: false, fixedrange: true };
  return [traces, layout];
}

// One closed shape for each stretch that has a band, so that none is drawn across a gap.
function bandOutline(periods) {
  const stretches = [[]];
  for (const point of periods) point.upper_bound == null ? stretches.push([]) : stretches.at(-1).push(point);
  const corners = stretches.flatMap((stretch) => [
    ...stretch.map((point) => [point.period_start, point.upper_bound]),
    ...stretch.toReversed().map((point) => [point.period_start, point.lower_bound ?? 0]),
    [null, null],
  ]);
  return { x: corners.map(([x]) => x), y: corners.map(([, y]) => y) };
}

function alertMarks(alerts) {
  return {
    name: "Alert",
    x: alerts.map((alert) => alert.opened_on),
    y: alerts.map(() => 0.98),
    yaxis: "y2",
    text: alerts.map((alert) => `Alert ${alert.alert_number}: ${FEEDBACK[alert.feedback] ?? "no verdict yet"}`),
    hoverinfo: "text",
    mode: "markers",
    marker: { symbol: "triangle-down", size: 9, color: INK },
    cliponaxis: false,
  };
}

function describePeriod(point, grain) {
  const band = `<br>Expected ${bandOf(point)}`;
  const seen = `${dateOf(point.period_start, grain)}: <b>${number(point.value)}</b>`;
  return `${seen}${point.upper_bound == null ? "" : band}<br>${verdictOf(point)}`;
}
