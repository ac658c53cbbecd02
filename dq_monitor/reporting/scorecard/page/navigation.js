// Shows the view that the address names, and starts the page.

const VIEWS = new Map([
  ["overview", { draw: overviewView, tab: "Overview" }],
  ["trends", { draw: trendsView, tab: "Trends" }],
  ["rules", { draw: rulesView, tab: "Rules" }],
  ["monitors", { draw: monitorsView, tab: "Monitors" }],
  ["alerts", { draw: alertsView, tab: "Alerts" }],
  ["cleaning", { draw: cleaningView, tab: data.cleaned_tables.length > 0 && "Cleaning" }],
  ["table", { draw: tableView, under: "rules" }],
  ["rule", { draw: ruleView, under: "rules" }],
]);

const [main, tabs, search] = ["main", "nav", "#search"].map((selector) => document.querySelector(selector));
const pageTitle = document.title;

async function show() {
  const [asked, { view, filters }] = [location.hash, currentAddress()];
  const { draw, under = view } = VIEWS.get(view) ?? { draw: () => notFound("view") };
  const parts = await draw(filters);
  if (location.hash !== asked) return;
  main.replaceChildren(el("div", parts));
  for (const tab of tabs.children) tab.ariaCurrent = tab.hash === address(under) ? "page" : null;
  search.hidden = view === "rules";
  document.title = location.hash ? `${main.querySelector("h2").textContent} · ${pageTitle}` : pageTitle;
  drawCharts();
}

async function navigated() {
  await show();
  const title = main.querySelector("h2");
  title.tabIndex = -1;
  title.focus({ preventScroll: true });
  // An entry with a state was seen before, and the browser restores its place.
  if (!history.state) scrollTo(0, 0);
  history.replaceState({}, "");
}

// The file may be opened long after it was written.
function noteAge() {
  const notice = document.getElementById("stale");
  const days = Math.floor((Date.now() - new Date(`${data.day}T00:00`)) / DAY_MILLISECONDS);
  notice.hidden = days <= Number(notice.dataset.afterDays);
  document.getElementById("age").textContent = plural(days, "day");
}

for (const [view, { tab }] of VIEWS) if (tab) tabs.append(link(tab, view));
tabs.hidden = false;
search.addEventListener("submit", (event) => {
  event.preventDefault();
  const words = search.elements.q.value;
  search.reset();
  location.hash = address("rules", { q: words });
});
addEventListener("popstate", navigated);
history.replaceState({}, "");
noteAge();
show();
