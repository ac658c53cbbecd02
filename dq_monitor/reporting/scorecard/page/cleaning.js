// What standardization changed, and which gold tables are held back.

const RELEASES = {
  released: ["pass", "✓ Released"],
  held: ["fail", "✕ Held back"],
  overridden: ["error", "! Released despite a hold"],
  failed: ["error", "! Not built"],
};

function cleaningView() {
  const lead =
    "Silver tables are cleaned copies of the data. Gold tables are what reports read, " +
    "and keep their last good version while a rule holds them back.";
  return [heading("Cleaning and release", lead), filtered([domainChoice()], cleaningResults)];
}

function cleaningResults(filters) {
  const tables = data.cleaned_tables.filter(inDomain(filters));
  if (!tables.length) return el("section", quiet("No table here is cleaned."));
  const holds = tables
    .flatMap((one) => one.releases.map((release, age) => ({ ...release, title: one.title, isStanding: age === 0 })))
    .filter((release) => release.release_status !== "released")
    .sort((a, b) => b.date_key - a.date_key);
  const [standing, past] = [true, false].map((wanted) => holds.filter((hold) => hold.isStanding === wanted));
  const changed = tables.filter((one) => one.columns.length);
  const columnsOf = (one) =>
    disclosure(`${one.title}: ${plural(one.cells_changed, "value")} in ${plural(one.columns.length, "column")}`, () =>
      changedColumns(one),
    );
  return [
    standing.length > 0 && section("Holds", holdTable(standing)),
    section(
      "What cleaning gained",
      quiet("The gain, in points, and the failures compare the same rules before and after cleaning."),
      gainTable(tables),
    ),
    changed.length > 0 && section("What cleaning changed", changed.map(columnsOf)),
    past.length > 0 && section("Earlier holds", holdTable(past)),
  ];
}

function releaseBadge({ release_status: status }) {
  const [style, text] = RELEASES[status];
  return el(`span.badge.${style}`, text);
}

function gainTable(tables) {
  const judged = new Map(data.rules.map((rule) => [rule.table_name, rule]));
  const sampled = new Set(data.rules.filter((rule) => rule.sample_percent).map((rule) => rule.table_name));
  const name = (one) => (judged.has(one.name) ? tableLink(judged.get(one.name)) : one.title);
  const columns = [
    ["Table", name, ".nowrap"],
    ["Health", (one) => percent(one.health, sampled.has(one.name)), ".number"],
    ["Gain", (one) => changeOf(one.health_gain), ".number"],
    ["Failures before", (one) => number(one.rows_failed_before), ".number"],
    ["After", (one) => number(one.rows_failed_after), ".number"],
    ["Values changed", (one) => number(one.cells_changed), ".number"],
    ["Release", (one) => one.releases.length > 0 && releaseBadge(one.releases[0]), ".state"],
  ];
  return table(columns, tables);
}

function changedColumns(cleaned) {
  const columns = [
    ["Column", (one) => one.column_name, ".value"],
    ["What is done", (one) => one.operations, ".grow"],
    ["Values changed", (one) => [number(one.cells_changed), el("span.quiet.of", ` of ${number(one.cells)}`)], ".number"],
    ["Left for review", (one) => number(one.values_for_review), ".number"],
  ];
  return table(columns, cleaned.columns);
}

function holdTable(holds) {
  const rulesByName = new Map(data.rules.map((rule) => [rule.name, rule]));
  // A reason names its rule technically.
  const linked = (word) => (word.includes("_") && rulesByName.has(word) ? ruleLink(rulesByName.get(word)) : word);
  const why = (hold) => [
    el("p", (hold.hold_reason ?? "Building it met an error.").split(/( )/).map(linked)),
    hold.override_reason && quiet(`Released because: ${hold.override_reason}`),
  ];
  const columns = [
    ["Table", (hold) => [hold.title, quiet(dateOf(hold.date_key))], ".nowrap"],
    ["Why", why, ".grow"],
    ["Decision", releaseBadge, ".state"],
  ];
  return el("div.stacked", table(columns, holds));
}
