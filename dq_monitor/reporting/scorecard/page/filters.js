// Filters, which live in the address so that any view can be linked to and gone back to.

function currentAddress() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { view: view || "overview", filters: Object.fromEntries(new URLSearchParams(query)) };
}

// `options` are pairs of a value and its title.
function choice(name, title, options) {
  const wanted = currentAddress().filters[name];
  // A filter from a link stays in sight even if nothing here has its value.
  const all = wanted && !options.some(([value]) => value === wanted) ? [...options, [wanted, wanted]] : options;
  const select = el("select", { name }, all.map(([value, text]) => el("option", { value }, text)));
  if (wanted) select.value = wanted;
  return el("label", el("span", title), select);
}

const anyOf = (name, title, options) => choice(name, title, [["", "All"], ...options]);
const domainChoice = () => !data.domain && anyOf("domain", "Domain", [...domainTitles]);

function searchField() {
  const value = currentAddress().filters.q ?? "";
  const input = el("input", { type: "search", name: "q", value, placeholder: "Rule, table, column or owner" });
  return el("label.wide", el("span", "Search"), input);
}

// `draw(filters, update)` makes the results. The fields stay in place, and so keep the focus.
function filtered(fields, draw) {
  const form = el("form.filters", fields);
  const results = el("div.results");
  const fill = () => results.replaceChildren(el("div", draw(currentAddress().filters, update)));

  function update(changes, isStepInHistory) {
    const { view, filters } = currentAddress();
    const target = address(view, { ...filters, show: null, ...changes });
    history[isStepInHistory ? "pushState" : "replaceState"]({}, "", target);
    fill();
    drawCharts();
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => update({ [target.name]: target.value }, target.name !== "q"));
  fill();
  return [form.children.length > 0 && form, results];
}

// The first of many items, and a button for more.
function paged(items, step, update, draw) {
  const count = Math.max(step, Number(currentAddress().filters.show) || 0);
  if (items.length <= count) return draw(items);
  const button = el("button", { type: "button" }, `Show ${number(Math.min(step, items.length - count))} more`);
  button.addEventListener("click", () => {
    update({ show: count + step });
    // The button is gone now, so the focus moves on to the first new item.
    const first = document.querySelectorAll(".results :is(tbody tr, h3.item)")[count];
    first?.setAttribute("tabindex", -1);
    (first?.querySelector("a") ?? first)?.focus();
  });
  const note = el("span.quiet", `${number(count)} of ${number(items.length)} are shown.`);
  return [draw(items.slice(0, count)), el("p.more", button, note)];
}
