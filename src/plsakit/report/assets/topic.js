// One topic: its words, where it is prevalent, and its typical documents.

let distinctiveness = 4; // the slider keeps its place from topic to topic

function wordsCard(z) {
  const topic = topics[z];
  const table = h("div");
  const draw = () => {
    const ranking = topic.rankings[distinctiveness];
    const most = 1.25 * Math.max(...ranking.map((position) => topic.counts[position])) || 1;
    const row = (position) => {
      const [here, all] = [topic.counts[position], vocabulary.counts[position]];
      return h("tr", { title: `About ${count(here)} of its ${count(all)} uses belong to this topic` },
        h("th", { scope: "row" }, h("button.word", { type: "button", onclick: () => go("words", word(position)) }, own(word(position)))),
        h("td.stretch", null, bar(z, here / most, all / most)),
        h("td.number", null, count(here)));
    };
    table.replaceChildren(roving(h("table.bars.words", null, ranking.map(row)), "button"));
  };
  const slider = h("input", {
    type: "range", min: 0, max: topic.rankings.length - 1, value: distinctiveness,
    "aria-label": "Rank words from frequent to distinctive",
    oninput: () => { distinctiveness = +slider.value; draw(); },
  });
  draw();
  return card("Words", "Uses in this topic, and in grey, in all topics.",
    h("div.slider", null, h("span", null, "Frequent"), slider, h("span", null, "Distinctive")), table);
}

function documentCard(z, { name, groups, mixture, excerpt }) {
  const piece = (part) => {
    if (typeof part === "string") return part;
    const [text, best, sure, here] = part;
    const title = `Topic ${best} (${topics[best].name}): ${sure}%${best === z ? "" : `; this topic: ${here}%`}`;
    return h(best === z ? "mark.tinted" : "mark.other.tinted", { title, style: { ...hue(best), "--sure": sure / 100 } }, text);
  };
  // A bare number or "Yes" says nothing without its column's name.
  const tag = ([column, value]) => value && h("span.tag", { title: column }, /\p{L}{4}|\d{4}|[^\0-\u2e80]/u.test(value) ? null : [own(column), " "], own(value));
  const others = mixture.slice(1).map(([other, share]) => topicButton(other, h("span.quiet", null, percent(share, 0))));
  return h("article", null,
    h("h3", null, h("span", null, own(name), groups.map(tag)),
      h("span.number", { title: "This topic's share of the document" }, percent(mixture[0][1], 0))),
    h("p.excerpt", { dir: "auto", lang: data.language || null }, excerpt.map(piece)),
    others.length > 0 && h("p.also", null, h("span.quiet", null, "Also"), others));
}

function topicView(number) {
  const z = topics[number] && /^\d+$/.test(number) ? +number : 0;
  const topic = topics[z];
  const rail = h("div.rail", { role: "group", "aria-label": "Topics" }, topics.map((_, other) => topicButton(other)));
  rail.children[z].setAttribute("aria-current", "true");
  const step = (by, label, sign) => h("button.step", {
    type: "button", "aria-label": label, title: label, "data-keep": label, disabled: topics.length === 1 && "",
    onclick: () => go("topic", (z + by + topics.length) % topics.length),
  }, sign);
  const facts = [`${percent(topic.share)} of all words`, `main topic of ${counted(topic.main_topic_of, "row")}`, ...warnings(topic)];
  const related = topic.related.map(([other, alike]) => h("li", null, topicButton(other, h("span.number.quiet", null, alike.toFixed(2)))));

  return h("div.split", null, roving(rail, "button", rail.children[z]),
    h("div.detail", null,
      h("div.heading", null,
        badge(z),
        h("div", null, h("h2", { tabindex: -1 }, own(topic.name)), h("p.quiet", null, facts.join(" · "))),
        step(-1, "Previous topic", "‹"), step(1, "Next topic", "›")),
      h("div.columns", null,
        h("div.stack", null,
          wordsCard(z),
          timeline && card("Over time", `Mean share by ${periodName()}, with its 95% interval.`, timeChart(z)),
          groupings.filter((grouping) => !grouping.period).map((grouping) =>
            card(["By ", own(grouping.column)], "Mean share, with its 95% interval. The dashes mark all rows.", groupChart(grouping, z))),
          related.length > 0 && card("Related topics", "By the words that both favour; 1 would be the same topic.", h("ul.related", null, related))),
        card("Typical documents",
          "Shaded words belong to this topic, and underlined words to another. The stronger the colour, the surer the model.",
          topic.documents.length ? topic.documents.map((typical) => documentCard(z, typical)) : h("p", null, "No document here has much of this topic.")))));
}
