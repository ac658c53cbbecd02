// Alerts, with the verdicts that people gave.

const ALERTS_AT_ONCE = 25;
const FEEDBACK = { real: "Real problem", false_alarm: "False alarm", new_normal: "The new normal" };

const isOpen = (alert) => alert.closed_on == null;

function alertsView() {
  const lead = "An alert opens when a rule or monitor starts to fail, and closes when it passes again.";
  const owners = [...new Set(data.alerts.map((alert) => alert.owner).filter(Boolean))].sort();
  const fields = [
    choice("state", "State", [["open", "Open"], ["closed", "Closed"], ["all", "All"]]),
    domainChoice(),
    anyOf("owner", "Owner", owners.map((owner) => [owner, owner])),
  ];
  const lastSpoke = (alert) => alert.escalated_on ?? alert.opened_on;
  const draw = (filters, update) => {
    const state = ["closed", "all"].includes(filters.state) ? filters.state : "open";
    const alerts = data.alerts
      .filter(inDomain(filters))
      .filter((alert) => !filters.owner || alert.owner === filters.owner)
      .filter((alert) => state === "all" || isOpen(alert) === (state === "open"))
      .sort((a, b) => lastSpoke(b).localeCompare(lastSpoke(a)));
    return section(
      plural(alerts.length, { open: "open alert", closed: "recent closed alert", all: "recent alert" }[state]),
      alerts.length > 0 && paged(alerts, ALERTS_AT_ONCE, update, (shown) => alertTable(shown, true)),
    );
  };
  return [heading("Alerts", lead), filtered(fields, draw)];
}

function alertFinding(alert) {
  const { message, description, last_finding: last } = alert;
  // A message starts with the rule's description.
  const first = message.startsWith(description) ? message.slice(description.length).trim() : message;
  const hasChanged = last && !message.endsWith(last);
  const cause = isOpen(alert) && rulesByKey.get(alert.rule_key)?.causes[0];
  return [
    el("p", hasChanged ? `On ${dateOf(alert.last_found_on)}: ${last}` : first),
    cause && el("p", cause),
    hasChanged && quiet(`At first: ${first}`),
    alert.escalation && el("p.worse", `Escalated on ${dateOf(alert.escalated_on)}. ${alert.escalation}`),
    alert.cause_title && quiet(`The trouble may start at ${alert.cause_title}.`),
  ];
}

// The files hold the rule's present rows, so only an open alert leads to them.
function alertContacts(alert, rule) {
  const file = (href, text) => isOpen(alert) && href && el("a", { href, rel: "noreferrer" }, text);
  const files = [file(rule?.file_url, "Failing rows (CSV)"), file(rule?.work_list_url, "Work list (Excel)")];
  return quiet(joined([alert.owner ? `Owner: ${alert.owner}` : "No owner is named", ...files], " · "));
}

function alertTable(alerts, namesRules) {
  const finding = (alert) => {
    if (!namesRules) return alertFinding(alert);
    const rule = rulesByKey.get(alert.rule_key);
    const name = [rule ? ruleLink(rule) : alert.title, el("span.quiet.beside", placeOf(alert))];
    return [name, alertFinding(alert), alertContacts(alert, rule)];
  };
  const state = (alert) => [
    isOpen(alert) ? el("b.nowrap", "Open") : [el("span.nowrap", `Closed ${dateOf(alert.closed_on)}`), quiet(alert.close_reason)],
    alert.feedback && [el("p", el("span.tag", FEEDBACK[alert.feedback])), quiet(alert.feedback_note)],
  ];
  const opened = (alert) => [dateOf(alert.opened_on), quiet(`Alert ${alert.alert_number}`)];
  const columns = [["Opened", opened, ".nowrap"], ["What was found", finding, ".item.grow"], ["State and verdict", state, ".state"]];
  return el("div.stacked", table(columns, alerts));
}
