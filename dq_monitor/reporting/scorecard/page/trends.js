// Clean records and health over time, from FACT_trend.

const TREND_ROWS = 13;
// A figure that leaves out much would look like progress, so it gets no point.
const MEASURES = {
  clean: { title: "Clean records", of: (point) => (point.tables_unmeasured ? null : point.share_clean) },
  health: { title: "Health", of: (point) => (point.rules_scored * 2 < point.rules_total ? null : point.health) },
};

function trendsView() {
  const fields = [
    choice("measure", "Measure", Object.entries(MEASURES).map(([name, { title }]) => [name, title])),
    choice("by", "Period", [["week", "Week"], ["day", "Day"], ["month", "Month"]]),
    domainChoice(),
    anyOf("dimension", "Dimension", [...dimensionTitles]),
  ];
  const lead = "A week or month with several runs shows their mean. A dimension has no records of its own, and shows its health.";
  return [heading("Trends", lead), filtered(fields, trendResults)];
}

// A whole and its parts: all domains, or the dimensions of one.
function trendLines(grain, domain, dimension) {
  const line = (title, ...group) => ({ title, trend: trendOf(grain, ...group) });
  const dimensions = [...dimensionTitles].filter(([name]) => !dimension || name === dimension);
  const parts = domain
    ? dimensions.map(([name, title]) => line(title, domain, name))
    : [...domainTitles].map(([name, title]) => line(title, name, dimension));
  const whole = { ...line(domain ? domainTitles.get(domain) : "All domains", domain), isWhole: true };
  return [...(dimension ? [] : [whole]), ...parts].filter(({ trend }) => trend.length);
}

function trendResults(filters, update) {
  const grain = filters.by ?? "week";
  const measure = filters.dimension || filters.measure === "health" ? MEASURES.health : MEASURES.clean;
  const textOf = (point) => percent(measure.of(point), point.rules_sampled);
  const lines = trendLines(grain, data.domain ?? filters.domain, filters.dimension).filter(({ trend }) =>
    trend.some((point) => measure.of(point) != null),
  );
  if (!lines.length) return el("section", quiet("No figure fits these filters."));
  const all = lines.flatMap(({ trend }) => trend);
  const periods = [...new Set(all.map((point) => point.period_start))].sort().reverse();
  const traces = lines.map(({ title, trend, isWhole }, place) => ({
    name: plain(title),
    x: trend.map((point) => point.period_start),
    y: trend.map(measure.of),
    text: trend.map((point) => plain(`${title}, ${dateOf(point.period_start, grain)}: ${textOf(point)}`)),
    hoverinfo: "text",
    mode: periods.length > 30 && trend.length > 1 ? "lines" : "lines+markers",
    ...(isWhole
      ? { line: { color: INK, width: 3.2 }, marker: { color: INK, size: 7 }, zorder: 1 }
      : lineStyle(place - (lines[0].isWhole ? 1 : 0))),
  }));
  const layout = timeLayout(shareAxis(all.map(measure.of)), {
    showlegend: true,
    xaxis: ticksAt(periods, grain),
  });
  const columns = lines.map(({ title, trend }) => {
    const byPeriod = new Map(trend.map((point) => [point.period_start, point]));
    return [title, (period) => trendCell(byPeriod.get(period), textOf), ".number"];
  });
  const figures = (shown) => table([["Period", (period) => dateOf(period, grain), ".nowrap"], ...columns], shown);
  return [
    section(`${measure.title} by ${grain}`, chart("The table below has these figures", [traces, layout], el("div.chart.tall"))),
    section("The figures", paged(periods, TREND_ROWS, update, figures)),
  ];
}

function trendCell(point, textOf) {
  if (!point) return MISSING;
  const unscored = point.rules_total - point.rules_scored;
  return [textOf(point), unscored > 0 && el("p.unscored", `${number(unscored)} not scored`)];
}
