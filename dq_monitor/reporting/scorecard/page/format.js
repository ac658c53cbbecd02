// How figures, dates and states are written. Scores must read as figures.py writes them.

const MISSING = "–";
const DAY_MILLISECONDS = 24 * 60 * 60 * 1000;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const SMALL = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

const STATUSES = {
  fail: "✕ Fails",
  error: "! Not checked",
  no_data: "○ No data",
  not_run: "○ Not run",
  pass: "✓ Passes",
};
const STAGES = {
  ingestion: ["Ingestion", "As the data arrives from its source"],
  transformation: ["Transformation", "While it is prepared and cleaned"],
  distribution: ["Distribution", "As reports receive it"],
};

// Python rounds an exact half to the even digit.
const tenths = (value) => (value % 1 === 0.25 ? value - 0.05 : value).toFixed(1);

function percent(share, isSampled) {
  if (share == null) return MISSING;
  // One failing row in a million must not read as 100%.
  return `${isSampled ? "~" : ""}${tenths((share < 1 ? Math.min(share, 0.999) : share) * 100)}%`;
}

// A threshold or a sample's size is written as it was set.
const exactPercent = (value) => `${Number(value.toPrecision(12))}%`;

function points(change) {
  const size = tenths(Math.abs(change) * 100);
  return size === "0.0" ? null : change > 0 ? `▲ +${size}` : `▼ −${size}`;
}

function number(value) {
  return value == null ? MISSING : (Math.abs(value) < 1 ? SMALL : GROUPED).format(value);
}

const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

// DM writes a date as 20260301.
const isoDate = (day) => String(day).replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");

// By its text alone, so that the reader's time zone moves no date.
function dateOf(moment, grain) {
  const [year, month, day, hour] = isoDate(moment).split(/[-T:]/);
  const monthText = `${MONTHS[month - 1]} ${year}`;
  if (grain === "month") return monthText;
  const dayText = `${Number(day)} ${monthText}`;
  return grain === "week" ? `Week of ${dayText}` : grain === "hour" ? `${dayText}, ${hour}:00` : dayText;
}
