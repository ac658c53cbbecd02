// Lists of rules: all of them with search and filters, and those of one table.

const RULES_AT_ONCE = 50;
const CHANGES = {
  broke: ["Began to fail", (rule) => rule.turn === "broke"],
  recovered: ["Passes again", (rule) => rule.turn === "recovered"],
  new_rows: ["Has new failing rows", (rule) => rule.rows_new > 0 && !rule.carried_from],
  fixed_rows: ["Has fixed rows", (rule) => rule.rows_fixed > 0 && !rule.carried_from],
  gone_rows: ["Has lost failing rows", (rule) => rule.rows_gone > 0 && !rule.carried_from],
};
const RULE_FILTERS = {
  domain: (rule, value) => rule.domain === value,
  dimension: (rule, value) => rule.dimension === value,
  owner: (rule, value) => rule.owner === value,
  stage: (rule, value) => rule.stage === value,
  status: (rule, value) => (value === "unscored" ? isUnscored(rule) : rule.status === value),
  change: (rule, value) => Object.hasOwn(CHANGES, value) && CHANGES[value][1](rule),
  tables: (rule, value) => rule.counts_for_health === (value === "uncleaned"),
};

// Letter case, accents and underscores do not matter.
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();

function searchText(rule) {
  const texts = [rule.title, rule.name, rule.description, rule.table_name, rule.source_names, rule.column_name, rule.owner];
  const labels = [domainTitles.get(rule.domain), dimensionTitles.get(rule.dimension)];
  return (rule.searchText ??= folded([...texts, ...labels, rule.how_to_fix].join(" ")));
}

function matchingRules(filters) {
  const words = folded(filters.q ?? "").split(/\s+/).filter(Boolean);
  const tests = Object.entries(RULE_FILTERS).filter(([name]) => filters[name]);
  return data.rules.filter(
    (rule) =>
      tests.every(([name, fits]) => fits(rule, filters[name])) &&
      words.every((word) => searchText(rule).includes(word)),
  );
}

function rulesView() {
  const owners = [...new Set(data.rules.map((rule) => rule.owner).filter(Boolean))].sort();
  const titles = (labels) => Object.entries(labels).map(([value, [title]]) => [value, title]);
  const fields = [
    searchField(),
    anyOf("status", "Result", [["fail", "Fails"], ["pass", "Passes"], ["unscored", "Not scored"]]),
    domainChoice(),
    anyOf("dimension", "Dimension", [...dimensionTitles]),
    anyOf("owner", "Owner", owners.map((owner) => [owner, owner])),
    anyOf("change", "Since last time", titles(CHANGES)),
    anyOf("stage", "Stage", titles(STAGES)),
    data.rules.some((rule) => !rule.counts_for_health) &&
      anyOf("tables", "Tables", [["uncleaned", "Before cleaning"], ["cleaned", "Cleaned"]]),
  ];
  // It outlives the results, since a screen reader announces only a change in it.
  const count = el("h3", { role: "status" });
  const [form, results] = filtered(fields, (filters, update) => {
    const rules = matchingRules(filters);
    count.textContent = rules.length ? plural(rules.length, "rule") : "No rule fits";
    if (!rules.length) return quiet("Try fewer words, or ", link("clear the filters", "rules"), ".");
    return paged(rules, RULES_AT_ONCE, update, (shown) => ruleTable(shown, placeOf));
  });
  return [heading("Rules", "What is checked, with the most urgent first."), form, el("section", count, results)];
}

async function tableView({ domain, name = null }) {
  const rules = data.rules.filter((rule) => rule.domain === domain && rule.table_name === name);
  if (!rules.length) return notFound("table");
  const count = (fits) => number(rules.filter(fits).length);
  const owners = [...new Set(rules.map((rule) => rule.owner).filter(Boolean))];
  const cleaned = data.cleaned_tables.find((one) => one.name === name);
  const rows = data.tables.find((one) => one.table_id === rules[0].table_id);
  const clean = rows?.share_clean != null && percent(rows.share_clean, rows.is_sampled);
  const list = (shown) => ruleTable(shown, (rule) => dimensionTitles.get(rule.dimension));
  return [
    trail(!data.domain && link("All domains", "overview"), domainLink(domain)),
    heading(rules[0].table_title, joined([name && `Table ${name}`, owners.join(", ")], " · ")),
    facts("dl.figures", [
      ["Clean records", clean, clean && quiet(`${number(rows.rows_clean)} of ${number(rows.rows_total)}`), carriedFrom(rows), rows?.is_outdated && el("p.unscored", "Worse by now")],
      ["Data of", rows?.data_date && dateOf(rows.data_date)],
      ["Rules that fail", count((rule) => rule.status === "fail")],
      ["Pass", count((rule) => rule.status === "pass")],
      ["Not scored", count(isUnscored)],
      ["Open alerts", count((rule) => rule.alerts.some(isOpen))],
    ]),
    section("Its rules", filtered([], (_, update) => paged(rules, RULES_AT_ONCE, update, list))),
    cleaned?.columns.length > 0 && section("What cleaning changed", changedColumns(cleaned)),
    await profileSections(rules[0].table_id),
  ];
}

function ruleTable(rules, subtitle) {
  const name = (rule) => [ruleLink(rule), quiet(subtitle(rule)), carriedFrom(rule), el("p.narrow", statusBadge(rule.status))];
  return table(
    [
      ["Result", (rule) => statusBadge(rule.status), ".optional"],
      ["Rule", name, ".item.grow"],
      ["Score", (rule) => percent(rule.score, rule.sample_percent), ".number"],
      ["Change", (rule) => changeOf(rule.score_change), ".number.optional"],
      ["Failing rows", failingCell, ".number"],
    ],
    rules,
  );
}

function failingCell(rule) {
  if (!countsRows(rule)) return MISSING;
  const checked = rule.rows_evaluated > 0 && el("span.quiet.of", ` of ${number(rule.rows_evaluated)}`);
  const waived = rule.rows_waived > 0 && quiet(`${number(rule.rows_waived)} accepted`);
  return [number(rule.rows_failed), checked, waived];
}
