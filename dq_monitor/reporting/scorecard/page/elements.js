// The parts that views are made of. Data only ever becomes a text node or an attribute's value.

// `spec` is a tag with its classes, as in "p.quiet". An object among the rest holds attributes.
function el(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const part of rest.flat(Infinity)) {
    if (part instanceof Node || (part && typeof part === "string")) element.append(part);
    else if (part) for (const [name, value] of Object.entries(part)) element.setAttribute(name, value);
  }
  return element;
}

function address(view, filters = {}) {
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value)).toString();
  return query ? `#${view}?${query}` : `#${view}`;
}

const link = (text, view, filters) => el("a", { href: address(view, filters) }, text);
const ruleLink = (rule) => link(rule.title, "rule", { key: rule.key });
const tableLink = (rule) => link(rule.table_title, "table", { domain: rule.domain, name: rule.table_name });
const domainLink = (domain) => link(domainTitles.get(domain), "overview", { domain });
const quiet = (...parts) => el("p.quiet", parts);
const section = (title, ...parts) => el("section", el("h3", title), parts);
const heading = (title, lead) => [el("h2", title), lead && el("p.lead", lead)];
const statusBadge = (status) => el(`span.badge.${status}`, STATUSES[status]);
const carriedFrom = (fact) => fact?.carried_from && el("p.unscored", `As of ${dateOf(fact.carried_from)}`);
const joined = (parts, separator) => parts.filter(Boolean).map((part, place) => [place > 0 && separator, part]);
const trail = (...links) => el("p.trail", joined(links, " › "));
const placeOf = (rule) => joined([!data.domain && domainTitles.get(rule.domain), rule.table_title], " · ");

function changeOf(change, unit = "") {
  if (change == null) return MISSING;
  const text = points(change);
  return text ? el(change > 0 ? "span.better" : "span.worse", text + unit) : el("span.quiet", change ? "Little change" : "No change");
}

// Pairs of a term and its value. A pair without a value is left out.
function facts(spec, pairs) {
  const given = pairs.filter(([, value]) => value);
  return el(spec, given.map(([term, ...value]) => el("div", el("dt", term), el("dd", value))));
}

// A column is its title, a function from an item to its cell, and the cells' classes, as in ".number".
function table(columns, items) {
  const shown = columns.filter(Boolean);
  const head = el("tr", shown.map(([title, , classes = ""]) => el(`th${classes}`, { scope: "col" }, title)));
  const row = (item) => el("tr", shown.map(([, cell, classes = ""]) => el(`td${classes}`, cell(item))));
  return el("div.scroll", el("table", el("thead", head), el("tbody", items.map(row))));
}

// A chart's figures, for whoever cannot see it or wants them exact. They are made when asked for.
function disclosure(title, make) {
  const details = el("details", el("summary", title));
  details.addEventListener("toggle", () => details.append(make()), { once: true });
  return details;
}

function notFound(what) {
  return [
    heading(`This scorecard has no such ${what}`, "The link may come from another scorecard, or an older one."),
    el("p", link("Go to the overview", "overview")),
  ];
}
