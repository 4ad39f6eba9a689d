// All topics over time, and by group.

const periodName = () => timeline.period.replace("-", " ");

function timeView() {
  const grid = h("div.multiples");
  const centre = (z) => mean(timeline.share[z].map((share, g) => share * g)) / mean(timeline.share[z]) || 0;
  const order = h("select", { onchange: () => draw() }, h("option", null, "number"), h("option", null, "time, early to late"));
  const same = h("input", { type: "checkbox", onchange: () => draw() });
  const draw = () => {
    const top = same.checked ? Math.max(...topics.map((_, z) => ceiling(timeline, z))) : undefined;
    const numbers = topics.map((_, z) => z).sort((a, b) => (order.selectedIndex ? centre(a) - centre(b) : 0));
    grid.replaceChildren(...numbers.map((z) => h("div", null, topicButton(z), timeChart(z, top))));
  };
  draw();
  const undated = timeline.undated ? ` Left out for want of a date: ${counted(timeline.undated, "row")}.` : "";
  return card("Topics over time",
    ["Mean share of a row in each ", periodName(), " of ", h("q", null, own(timeline.column)), `, with its 95% interval.${undated}`],
    h("p.controls", null, h("label", null, "Order by ", order), h("label", null, same, " One scale for all")), grid);
}

function groupView(grouping) {
  const body = h("tbody");
  const cell = (z, g) => {
    const [share, low, high] = [grouping.share, grouping.low, grouping.high].map((table) => table[z][g]);
    const side = low === null ? "" : low > data.mean[z] ? "▲" : high < data.mean[z] ? "▼" : "";
    const strength = Math.min(1, Math.abs(share - data.mean[z]) / Math.max(0.02, Math.min(0.25, 2 * data.mean[z])));
    const style = { "--hue": share > data.mean[z] ? 45 : 250, "--strength": strength };
    return h("td.number.heat", { style, title: describeGroup(grouping, z, g) }, percent(share), h("span.side", null, side));
  };
  const draw = (chosen) => {
    const excess = (z) => (chosen === null ? 0 : grouping.share[z][chosen] - data.mean[z]);
    const numbers = topics.map((_, z) => z).sort((a, b) => excess(b) - excess(a));
    body.replaceChildren(...numbers.map((z) => h("tr", null,
      h("th", { scope: "row" }, topicButton(z)), h("td.number.quiet", null, percent(data.mean[z])), grouping.names.map((_, g) => cell(z, g)))));
    heads.forEach((head, g) => head.setAttribute("aria-sort", g === chosen ? "descending" : "none"));
  };
  const head = (name, size, g) => h("th.number", { scope: "col" },
    h("button.sort", { type: "button", onclick: () => draw(g) }, own(name), h("span.quiet", null, size)));
  const heads = grouping.names.map((name, g) => head(name, count(grouping.sizes[g]), g));
  draw(null);
  return card(["Topics by ", own(grouping.column)],
    "Mean share of a row in each group; under its name is its number of documents. ▲ and ▼ mark a 95% interval wholly above or below the mean of all rows. Choose a group to put first what sets it apart.",
    h("div.scroll", null, h("table.grid", null, h("thead", null, h("tr", null, h("th", { scope: "col" }, "Topic"), head("All", "\u00a0", null), heads)), body)));
}
