// Whether the fit can be trusted.

function warnings(topic) {
  return [
    topic.dead && "dead",
    topic.duplicate && `duplicates topic ${topic.nearest_topic}`,
    topic.stability < 0.5 && "unstable",
  ].filter(Boolean);
}

function healthView() {
  const tile = (title, value, note, isBad) =>
    h(isBad ? "div.card.tile.bad" : "div.card.tile", null, h("h2", null, title), h("p.value", null, value), h("p.quiet", null, note));
  const average = (name) => mean(topics.map((topic) => topic[name])).toFixed(2);
  const [dead, duplicate] = ["dead", "duplicate"].map((flag) => topics.filter((topic) => topic[flag]).length);
  const steps = health.objective.length;
  const leftOut = health.leftOut.reduce((sum, [, n]) => sum + n, 0);
  const reasons = health.leftOut.map(([reason, n, rows]) =>
    h("span.reason", null, `${count(n)} ${reason}: ${n > 1 ? "rows" : "row"} ${rows.join(", ")}${n > rows.length ? "…" : ""}`));
  const isRepeated = "stability" in topics[0];

  const columns = [
    ["Share", (topic) => topic.share, percent],
    ["Main topic of", (topic) => topic.main_topic_of, count],
    ["NPMI", (topic) => topic.npmi],
    ["UMass", (topic) => topic.umass],
    ...(isRepeated ? [["Stability", (topic) => topic.stability]] : []),
    ...(topics.length > 1 ? [["Likeness to nearest", (topic) => topic.similarity]] : []),
  ];
  const body = h("tbody");
  const draw = (chosen) => {
    const value = (z) => columns[chosen][1](topics[z]);
    body.replaceChildren(...topics.map((_, z) => z).sort((a, b) => value(b) - value(a)).map((z) => h("tr", null,
      h("th", { scope: "row" }, topicButton(z), warnings(topics[z]).map((warning) => h("span.tag.bad", null, warning))),
      columns.map(([, get, format = (x) => x.toFixed(2)]) => h("td.number", null, format(get(topics[z])))))));
    heads.forEach((head, c) => head.setAttribute("aria-sort", c === chosen ? "descending" : "none"));
  };
  const heads = columns.map(([name], c) => h("th.number", { scope: "col" }, h("button.sort", { type: "button", onclick: () => draw(c) }, name)));
  draw(0);

  return h("div.stack", null,
    h("div.tiles", null,
      tile("Convergence", health.converged ? "Converged" : "Stopped early",
        health.converged ? `After ${counted(steps, "iteration")}.` : `It was still moving at its limit of ${counted(steps, "iteration")}.`, !health.converged),
      tile("Coherence", average("npmi"), "Mean NPMI of the top ten words, from −1 to 1. Above 0, they meet more often than by chance.", average("npmi") < 0),
      tile("Diversity", percent(health.diversity, 0), "The share of all topics' top ten words that are distinct.", health.diversity < 0.5),
      isRepeated && tile("Stability", average("stability"), "Mean likeness to the same topic in fits from other seeds; 1 is identical.", average("stability") < 0.5),
      tile("Dead or duplicate", dead + duplicate ? `${dead} dead, ${duplicate} duplicate` : "None",
        dead + duplicate ? "Fewer topics may do as well." : "Every topic is used, and has words of its own.", dead + duplicate > 0),
      tile("Rows left out", `${count(leftOut)} of ${count(health.rows)}`, leftOut ? reasons : "Every row has a word that the model knows.", leftOut > health.rows / 2)),
    convergence(),
    card("Each topic", "Higher NPMI and UMass mean top words that share documents more often. Choose a column to sort by it.",
      h("div.scroll", null, h("table.grid", null, h("thead", null, h("tr", null, h("th", { scope: "col" }, "Topic"), heads)), body))));
}

// The objective jumps one iteration after the fit changes β. Only its other moves show whether the fit is settling.
function convergence() {
  const { objective, beta } = health;
  const steps = objective.map((_, i) => i).filter((i) => i > 0 && beta[i - 1] === beta[Math.max(0, i - 2)]);
  if (steps.length < 2) return null;
  const changes = steps.map((i) => Math.max(1e-6, Math.abs(objective[i] - objective[i - 1])));
  const ys = changes.map(Math.log10);
  const top = Math.ceil(Math.max(...ys));
  const bottom = top - 2 * Math.max(1, Math.ceil((top - Math.min(...ys)) / 2));
  const xs = steps.map((i) => i + 1);
  return card("Convergence", "How far the fit's objective moved in each iteration, per word, on a log scale. It should end low.",
    lineChart({
      xs, ys, top, bottom, names: xs.map((x) => `iteration ${x}`), format: (y) => (10 ** y).toFixed(Math.max(0, -y)), style: hue(0), label: "Convergence",
      describe: (i) => `Iteration ${xs[i]}: moved ${changes[i].toPrecision(2)}, at β = ${beta[steps[i]]?.toFixed(2)}`,
    }));
}
