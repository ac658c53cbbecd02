// What a table's columns hold, and how they have changed.

const COLUMNS_AT_ONCE = 100;
const COMMONEST_SHOWN = 3;

async function profileSections(tableId) {
  const place = data.profiles.indexOf(tableId);
  if (place < 0) return [];
  const { columns, changes } = JSON.parse(await unpacked(`profile-${place}`));
  const [{ date_key: day, rows_profiled: rows, sample_percent: sample }] = columns;
  const notes = [
    rows == null ? "Its values are profiled in the view that is built on it." : `From ${sample ? "a sample of " : ""}${plural(rows, "row")} on ${dateOf(day)}.`,
    rows > 0 && "A value is listed if five rows or more have it. In a shape, A is a capital, a is another letter, and 9 is a digit.",
  ];
  const changedFirst = columns.toSorted((a, b) => !a.gross_change - !b.gross_change);
  const list = filtered([], (_, update) => paged(changedFirst, COLUMNS_AT_ONCE, update, profileTable));
  return [
    section("Its columns", quiet(joined(notes, " ")), list),
    changes.length > 0 && section("Columns that came, went or changed type", schemaChangeTable(changes)),
  ];
}

function profileTable(columns) {
  const name = (one) => [
    el("code", one.column_name),
    quiet(one.data_type),
    one.gross_change && el("p.worse", `✕ It ${one.gross_change}${one.lost_value == null ? "" : `: ${one.lost_value}`}.`),
  ];
  if (columns[0].rows_profiled == null) return table([["Column", name]], columns);
  const range = (one) => [
    one.min_value != null && el("p", `${one.min_value} to ${one.max_value}`),
    one.median != null && quiet(`Quartiles ${one.lower_quartile} · ${one.median} · ${one.upper_quartile}`),
  ];
  const commonest = (one, list) =>
    JSON.parse(list ?? "[]")
      .slice(0, COMMONEST_SHOWN)
      .map(([value, count]) => el("p", value, el("span.quiet", ` ${percent(count / one.rows_profiled)}`)));
  const values = (one) => (one.common_values == null ? el("i.quiet", "withheld") : commonest(one, one.common_values));
  return table(
    [
      ["Column", name, ".wraps"],
      ["Empty", (one) => percent(one.empty_share, one.sample_percent), ".number"],
      ["Distinct", (one) => (one.sample_percent ? "~" : "") + number(one.distinct_count), ".number"],
      ["Range", range, ".wraps.optional"],
      ["Commonest values", values, ".wraps"],
      ["Shapes", (one) => commonest(one, one.common_shapes), ".wraps.optional"],
    ],
    columns,
  );
}

function schemaChangeTable(changes) {
  const words = (one) =>
    ({
      added: `Came, as ${one.data_type}`,
      removed: "Went",
      retyped: `Changed from ${one.previous_data_type} to ${one.data_type}`,
    })[one.schema_change];
  const columns = [
    ["Date", (one) => dateOf(one.date_key), ".nowrap"],
    ["Column", (one) => one.column_name, ".value"],
    ["Change", words, ".grow"],
  ];
  return table(columns, changes);
}
