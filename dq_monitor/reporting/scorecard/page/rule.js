// One rule: what it means, how it has fared, and which rows to fix.

const WHY_UNSCORED = {
  error: "This rule could not be checked.",
  no_data: "This rule had nothing to judge.",
  not_run: "This rule was left out of the run.",
};

async function ruleView({ key }) {
  if (!rulesByKey.has(key)) return notFound("rule");
  const rule = await withDetails(rulesByKey.get(key));
  const results = rule.history;
  const notice = [
    WHY_UNSCORED[rule.latest_status],
    rule.latest_cause ?? rule.latest_message,
    rule.carried_from && `These are its results of ${dateOf(rule.carried_from)}.`,
    rule.message,
  ];
  const hasTurnover = !judgesPeriods(rule) && results.some((result) => result.rows_new != null);
  return [
    trail(!data.domain && link("All domains", "overview"), domainLink(rule.domain), tableLink(rule)),
    el("div.titled", el("h2", rule.title), statusBadge(rule.status)),
    rule.description && el("p.lead", rule.description),
    notice.some(Boolean) && el("p.notice", joined(notice, " ")),
    isScored(rule) && ruleFigures(rule),
    rule.series.length > 0 && seriesSection(rule),
    rule.causes.length > 0 && section("Where the failures gather", rule.causes.map((cause) => el("p.wraps", cause))),
    rule.test_kind === "dq.keeps_its_profile" && el("p.more", "The profile of each column is on the page of ", tableLink(rule)),
    rule.rows_failed > 0 && fixing(rule),
    rule.segments.length > 0 && segmentSection(rule),
    results.length > 0 && el("div.pair", scoreHistory(rule, results), hasTurnover && turnoverHistory(results)),
    rule.alerts.length > 0 && section("Alerts", alertTable(rule.alerts, false)),
    about(rule),
  ];
}

function ruleFigures(rule) {
  const needs = rule.threshold != null && `needs ${exactPercent(rule.threshold * 100)}`;
  const range = rule.score_low != null && `likely ${percent(rule.score_low)} to ${percent(rule.score_high)}`;
  const checked = `of ${number(rule.rows_evaluated)} ${rule.sample_percent ? "sampled" : "checked"}`;
  const life = (count) => count != null && !judgesPeriods(rule) && number(count);
  const change = rule.score_change != null && changeOf(rule.score_change, " points");
  return facts("dl.figures", [
    ["Score", percent(rule.score, rule.sample_percent), quiet(joined([change, needs, range], " · "))],
    ...rule.series.slice(0, 1).flatMap((series) => latestPeriod(rule, series)),
    ["Failing rows", countsRows(rule) && number(rule.rows_failed), rule.rows_evaluated > 0 && quiet(checked)],
    ["New", life(rule.rows_new), quiet("since last time")],
    ["New", !rule.has_key && rule.rows_evaluated > 0 && rule.rows_failed > 0 && "Unknown", quiet("its rows have no key")],
    ["Persisting", life(rule.rows_persisting), quiet("failed before too")],
    ["Fixed", life(rule.rows_fixed), quiet("since last time")],
    ["Gone", rule.rows_gone > 0 && life(rule.rows_gone), quiet("left the table or became unreadable, which is no fix")],
    ["Unknown", rule.rows_unknown > 0 && life(rule.rows_unknown), quiet("the runs cannot tell")],
    ["Accepted", rule.rows_waived > 0 && number(rule.rows_waived), quiet("for now, and still counted")],
  ]);
}

function fixing(rule) {
  const stored = plural(rule.rows_stored, "row");
  const download = `Open the ${rule.rows_stored < rule.rows_failed ? "shortened " : ""}list of ${stored} (CSV)`;
  const button = (href, text) => href && el("a.button", { href, rel: "noreferrer" }, text);
  return section(
    "What to fix",
    facts("dl.details", [["How", rule.how_to_fix], ["Who", rule.owner]]),
    // A series' failing rows are its unusual periods, which the chart shows.
    rule.examples && !rule.series.length && exampleTable(rule),
    el("p.more", button(rule.file_url, download), button(rule.work_list_url, "Open the owner’s work list (Excel)")),
    !(rule.how_to_fix || rule.owner || rule.examples) && quiet("The rule names no owner and no remedy."),
  );
}

function exampleTable(rule) {
  const { columns, columns_left_out: leftOut, rows } = rule.examples;
  const value = (text) => (text == null ? el("i.quiet", "empty") : text.trim() ? text : el("i.quiet", "blank"));
  const isTested = (name) => name.toLowerCase() === rule.column_name?.toLowerCase();
  const cells = columns.map((name, place) => [
    name,
    (row) => value(row.cells[place]),
    isTested(name) ? ".value.tested" : ".value",
  ]);
  const hasPast = rule.history.filter(isScored).length > 1;
  const state = (row) =>
    row.waiver_reason == null
      ? row.is_new && hasPast ? el("b.worse", "New") : "To fix"
      : [el("span.tag", `Accepted until ${dateOf(row.waiver_expiry)}`), quiet(row.waiver_reason)];
  const notes = [
    rows.length < rule.rows_failed && `${plural(rows.length, "example")} of ${number(rule.rows_failed)}.`,
    columns.some(isTested) && "The shaded column is the one that is checked.",
    rows.some((row) => row.cells.includes("***")) && "Sensitive values read ***.",
    leftOut > 0 && `The list has ${plural(leftOut, "more column")}.`,
  ];
  return [table([(rule.rows_waived > 0 || (hasPast && rule.rows_new > 0)) && ["State", state], ...cells], rows), quiet(joined(notes, " "))];
}

function segmentSection(rule) {
  const [{ segment_by: title, segment_count: count, rows_failed: most }] = rule.segments;
  const bar = (one) => el("div.bar", { style: `width: ${(100 * one.rows_failed) / (most || 1)}%` });
  const columns = [
    [title, (one) => one.segment ?? el("i.quiet", "empty"), ".value.long"],
    ["Failing rows", (one) => number(one.rows_failed), ".number"],
    [el("span.unseen", "As a bar"), bar, ".grow.optional"],
    ["Checked", (one) => number(one.rows_evaluated), ".number"],
    ["Score", (one) => percent(one.score, rule.sample_percent), ".number"],
  ];
  const cut = `These are the ${rule.segments.length} of ${number(count)} segments with the most failing rows.`;
  return section("By segment", table(columns, rule.segments), count > rule.segments.length && quiet(cut));
}

function scoreHistory(rule, results) {
  const [x, y] = [results.map((one) => isoDate(one.date_key)), results.map((one) => one.score)];
  const scoreOf = (one) => percent(one.score, one.sample_percent);
  const marks = (status, name, symbol, color) => ({
    name,
    x,
    y: results.map((one) => (one.status === status ? one.score : null)),
    text: results.map((one) => `${dateOf(one.date_key)}: ${scoreOf(one)}`),
    hoverinfo: "text",
    mode: "markers",
    marker: { symbol, color, size: results.length > 40 ? 6 : 9 },
  });
  const traces = [
    { x, y, mode: "lines", line: { color: "#9aa6b3", width: 1.5 }, hoverinfo: "skip", showlegend: false },
    marks("pass", "Passes", "circle", BLUE),
    marks("fail", "Fails", "x", ORANGE),
  ];
  if (rule.threshold != null) {
    const line = { color: GREY, width: 1, dash: "dash" };
    traces.push({ name: "Needed now", x, y: x.map(() => rule.threshold), mode: "lines", line, hoverinfo: "skip" });
  }
  const layout = timeLayout(shareAxis([...y, rule.threshold]), { showlegend: true, xaxis: ticksAt(x) });
  const columns = [
    ["Date", (one) => dateOf(one.date_key), ".nowrap"],
    ["Result", (one) => statusBadge(one.status)],
    ["Score", scoreOf, ".number"],
    ["Failing rows", (one) => failingCell({ ...one, monitor_grain: rule.monitor_grain }), ".number"],
  ];
  return section(
    "Score over time",
    chart("The rule's score at each run", [traces, layout]),
    disclosure("The figures", () => table(columns, results.toReversed())),
  );
}

function turnoverHistory(results) {
  const x = results.map((one) => isoDate(one.date_key));
  const lives = [
    ["Persisting", "rows_persisting", 1, { color: "#aab4c0" }],
    ["New", "rows_new", 1, { color: ORANGE }],
    ["Fixed", "rows_fixed", -1, { color: BLUE }],
  ];
  if (results.some((one) => one.rows_gone > 0)) lives.push(["Gone", "rows_gone", -1, { color: GREY }]);
  if (results.some((one) => one.rows_unknown > 0)) {
    lives.push(["Unknown", "rows_unknown", 1, { color: "#fff", line: { color: GREY, width: 1 } }]);
  }
  const traces = lives.map(([name, column, sign, marker]) => ({
    type: "bar",
    name: sign < 0 ? `${name} (below the line)` : name,
    x,
    y: results.map((one) => sign * one[column]),
    hovertext: results.map((one) => `${dateOf(one.date_key)}: ${number(one[column])} ${name.toLowerCase()}`),
    hoverinfo: "text",
    marker,
  }));
  const isFew = traces.every((trace) => trace.y.every((count) => Math.abs(count) < 4));
  const yaxis = { zeroline: true, zerolinecolor: GREY, tickformat: ",d", dtick: isFew ? 1 : undefined };
  const layout = timeLayout(yaxis, { barmode: "relative", xaxis: ticksAt(x) });
  const columns = lives.map(([name, column]) => [name, (one) => number(one[column]), ".number"]);
  return section(
    "Failing rows over time",
    chart("New, persisting and fixed rows at each run", [traces, layout]),
    disclosure("The figures", () => table([["Date", (one) => dateOf(one.date_key)], ...columns], results.toReversed())),
  );
}

function about(rule) {
  const scope = [
    rule.sample_percent && `a sample of ${exactPercent(rule.sample_percent)} of the rows`,
    rule.window_days && `the last ${plural(rule.window_days, "day")}`,
  ];
  const dimension = data.dimensions.find(({ name }) => name === rule.dimension);
  return section(
    "About this rule",
    facts("dl.details", [
      ["Owner", rule.owner ?? "Nobody is named"],
      ["How to fix", !(rule.rows_failed > 0) && rule.how_to_fix],
      ["Dimension", joined([dimension.title, dimension.description], ". ")],
      ["Stage", STAGES[rule.stage].join(". ") + "."],
      ["Looks at", scope.some(Boolean) && ["Only ", joined(scope, ", from ")]],
      ["Skipped", rule.rows_skipped > 0 && `${plural(rule.rows_skipped, "row")} with an empty value`],
      ["If it fails", rule.is_blocking && "The tables that reports read are held back."],
      ["Weight", rule.counts_for_health && !rule.is_default_check && rule.weight != null && rule.weight !== 1 && number(rule.weight)],
      ["Health", !rule.counts_for_health && "It checks a cleaned table, so it is no part of the domain’s health."],
      ["Health", rule.is_default_check && "Every table gets this check, so it is no part of the domain’s health."],
      ["Data of", rule.data_date && dateOf(rule.data_date)],
      ["Source", rule.source_names],
      ["Technical name", el("code", rule.name)],
      ["Checks", rule.table_name && el("code", joined([rule.table_name, rule.column_name], "."))],
    ]),
  );
}
