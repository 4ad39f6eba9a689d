// Charts stretch to their box. Their labels are HTML, so that type keeps its size on any screen.

const PERIOD_DAYS = { day: 1, week: 7, month: 30, quarter: 91, year: 365, "five-years": 1826, decade: 3652, century: 36524 };

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value || 0.01));
  return power * [1, 1.5, 2, 3, 4, 5, 6, 8, 10].find((step) => step * power >= value * 0.9999);
}

// The SVG of a line over `xs`, scaled so that `bottom` and `top` are its edges, with an optional band around it.
function curve(xs, ys, bottom, top, band, step = Infinity) {
  const span = xs.at(-1) - xs[0];
  const x = (i) => (span ? (100 * (xs[i] - xs[0])) / span : 50);
  const point = (y, i) => `${x(i).toFixed(2)},${(100 - 100 * Math.min(1, (y - bottom) / (top - bottom || 1))).toFixed(2)}`;
  const line = ys.map(point);
  const [under, over] = (band ?? [ys.map(() => bottom), ys]).map((edge) => edge.map((y, i) => point(y ?? ys[i], i)));
  // Where periods have no rows, the line is dotted and has no band. A period on its own is a dot with a bar.
  const runs = [];
  xs.forEach((at, i) => (i && at - xs[i - 1] <= step ? runs.at(-1).push(i) : runs.push([i])));
  const points = (...parts) => ({ points: parts.flat().join(" ") });
  const draw = (run) => {
    const [path, low, high] = [line, under, over].map((all) => run.map((i) => all[i]));
    if (run.length > 1) return [s("polygon", points(high, low.reverse())), s("polyline", points(path))];
    return [band && s("polyline.interval", points(high, low)), s("polyline.dot", points(path, path))];
  };
  const attributes = { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" };
  const svg = s("svg.curve", attributes, runs.length > 1 && s("polyline.gap", points(line)), runs.map(draw));
  return { svg, x };
}

// A line chart that reads out the point under the pointer, or the one chosen with the arrow keys.
function lineChart({ xs, names, ys, band, bottom = 0, top, format, describe, label, style, step }) {
  const { svg, x } = curve(xs, ys, bottom, top, band, step);
  const readout = h("output.readout", { "aria-live": "polite" });
  const cursor = h("span.cursor");
  let at = null;
  const point = (i) => {
    at = i;
    plot.classList.toggle("pointed", i !== null);
    readout.textContent = i === null ? "" : describe(i);
    if (i !== null) cursor.style.left = `${x(i)}%`;
  };
  const nearest = (event) => {
    const box = plot.getBoundingClientRect();
    const gaps = xs.map((_, i) => Math.abs(x(i) - (100 * (event.clientX - box.left)) / box.width));
    return gaps.indexOf(Math.min(...gaps));
  };
  const plot = h("div.plot", {
    tabindex: 0, role: "group", "aria-label": `${label}. The arrow keys read its points.`,
    onpointermove: (event) => point(nearest(event)),
    onpointerleave: () => point(null),
    onfocus: () => point(at ?? ys.indexOf(Math.max(...ys))),
    onblur: () => point(null),
    onkeydown: (event) => {
      const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (move) point(Math.max(0, Math.min(xs.length - 1, (at ?? 0) + move)));
    },
  }, svg, cursor, readout);
  const middle = xs.map((_, i) => i).sort((a, b) => Math.abs(x(a) - 50) - Math.abs(x(b) - 50))[0];
  const ticks = new Set(Math.abs(x(middle) - 50) < 10 ? [0, middle, xs.length - 1] : [0, xs.length - 1]);
  return h("div.chart.tinted", { style },
    h("div.y", null, [top, (top + bottom) / 2, bottom].map((y) => h("span", null, format(y)))),
    plot,
    h("div.x", null, [...ticks].map((i) => h("span", { style: { left: `${x(i)}%`, translate: `${-x(i)}%` } }, names[i]))));
}

function describeGroup(grouping, z, g) {
  const low = grouping.low[z][g];
  const interval = low === null ? "" : ` (${percent(low)} to ${percent(grouping.high[z][g])})`;
  return `${grouping.names[g]}: ${percent(grouping.share[z][g])}${interval}, ${counted(grouping.sizes[g], "document")}`;
}

// A wide interval, as a group of two has, may run off the chart; it must not flatten the rest.
function ceiling(grouping, z) {
  const peak = Math.max(...grouping.share[z]);
  return Math.min(1, roundUp(Math.max(peak, Math.min(1.3 * peak, Math.max(...grouping.high[z])))));
}

function timeChart(z, top = ceiling(timeline, z)) {
  return lineChart({
    xs: timeline.days, names: timeline.names, ys: timeline.share[z], band: [timeline.low[z], timeline.high[z]], top,
    format: (y) => `${+(100 * y).toFixed(2)}%`, describe: (g) => describeGroup(timeline, z, g),
    label: `Share of topic ${z} over time`, style: hue(z), step: 1.5 * PERIOD_DAYS[timeline.period],
  });
}

function sparkline(z) {
  const shares = timeline.share[z];
  return h("span.spark.tinted", { style: hue(z) }, curve(timeline.days, shares, 0, Math.max(...shares)).svg);
}

function groupChart(grouping, z) {
  const top = ceiling(grouping, z);
  const left = (share) => percent(Math.min(1, share / top), 2);
  const row = (name, g) => {
    const [share, low, high] = [grouping.share, grouping.low, grouping.high].map((table) => table[z][g]);
    return h("tr", { title: describeGroup(grouping, z, g) },
      h("th", { scope: "row" }, own(name), " ", h("span.quiet", null, `(${count(grouping.sizes[g])})`)),
      h("td.stretch", null, h("span.range", null,
        h("span.all", { style: { left: left(data.mean[z]) } }),
        low !== null && h("span.interval", { style: { left: left(low), right: `calc(100% - ${left(high)})` } }),
        h("span.dot", { style: { left: left(share) } }))),
      h("td.number", null, percent(share)));
  };
  return h("table.bars.tinted", { style: hue(z) }, grouping.names.map(row));
}
