// Alerts, with the verdicts that people gave.

const ALERTS_AT_ONCE = 25;
const FEEDBACK = { real: "Real problem", false_alarm: "False alarm", new_normal: "The new normal" };

const isOpen = (alert) => alert.closed_on == null;
const alertsOf = (rule) => rule.alerts.map((alert) => ({ ...alert, rule }));

function alertsView() {
  const lead = "An alert opens when a rule or monitor starts to fail, and closes when it passes again.";
  const fields = [choice("state", "State", [["open", "Open"], ["closed", "Closed"], ["all", "All"]]), domainChoice()];
  const draw = (filters, update) => {
    const state = ["closed", "all"].includes(filters.state) ? filters.state : "open";
    const alerts = data.rules
      .filter(inDomain(filters))
      .flatMap(alertsOf)
      .filter((alert) => state === "all" || isOpen(alert) === (state === "open"))
      .sort((a, b) => b.alert_number - a.alert_number);
    return section(
      plural(alerts.length, { open: "open alert", closed: "recent closed alert", all: "recent alert" }[state]),
      alerts.length > 0 && paged(alerts, ALERTS_AT_ONCE, update, (shown) => alertTable(shown, true)),
    );
  };
  return [heading("Alerts", lead), filtered(fields, draw)];
}

function alertTable(alerts, namesRules) {
  const finding = ({ rule, message, cause_title: cause }) => [
    namesRules && [ruleLink(rule), el("span.quiet.beside", placeOf(rule))],
    // A message starts with the rule's description.
    el("p", message.startsWith(rule.description) ? message.slice(rule.description.length) : message),
    cause && quiet(`The trouble may start at ${cause}.`),
  ];
  const state = (alert) => [
    isOpen(alert) ? el("b.nowrap", "Open") : [el("span.nowrap", `Closed ${dateOf(alert.closed_on)}`), quiet(alert.close_reason)],
    alert.feedback && [el("p", el("span.tag", FEEDBACK[alert.feedback])), quiet(alert.feedback_note)],
  ];
  const opened = (alert) => [dateOf(alert.opened_on), quiet(`Alert ${alert.alert_number}`)];
  const columns = [["Opened", opened, ".nowrap"], ["What was found then", finding, ".item.grow"], ["State and verdict", state, ".state"]];
  return el("div.stacked", table(columns, alerts));
}
