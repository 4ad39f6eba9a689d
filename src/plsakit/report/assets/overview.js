// Every topic by share, beside the map.

function overview() {
  const caption = h("p.caption", { "aria-hidden": "true" });
  const largest = Math.max(...topics.map((topic) => topic.share));
  const light = (z) => {
    for (const element of view.querySelectorAll(".lit")) element.classList.remove("lit");
    for (const element of view.querySelectorAll(`[data-of~="${z}"]`)) element.classList.add("lit");
    caption.replaceChildren(...(z === null ? [] : [badge(z), own(topics[z].name)]));
  };
  const lighting = (z) => ({
    "data-of": z, onclick: () => go("topic", z),
    onpointerenter: () => light(z), onpointerleave: () => light(null), onfocus: () => light(z), onblur: () => light(null),
  });

  const row = (z) => h("li", null, h("button.row", { type: "button", ...lighting(z) },
    badge(z),
    h("span.about", null,
      h("span.name", null, own(topics[z].name)),
      h("span.quiet.line", null, own(topics[z].rankings[0].slice(0, 10).map(word).join(", ")))),
    timeline && sparkline(z),
    h("span.size", null, h("span.number", null, percent(topics[z].share)), bar(z, topics[z].share / largest))));

  const taken = new Set();
  const circle = (topic, z) => {
    const [x, y, r] = topic.circle.map((value) => 500 * value);
    const ems = (text) => [...text].reduce((sum, letter) => sum + (letter > "\u2e80" ? 1 : 0.55), 0);
    const choices = topic.labelled ? [topic.name, `${topic.name.split(" ")[0]}…`] : topic.name.split(", ");
    const fitting = choices.filter((choice) => 8 * ems(choice) <= 1.8 * r);
    const text = fitting.find((choice) => !taken.has(choice)) ?? fitting[0] ?? choices[0];
    taken.add(text);
    const size = Math.min(12.5, (1.8 * r) / ems(text));
    const isNamed = size >= 8 && r > 17;
    return s("g.tinted", {
      style: hue(z), role: "button", "aria-label": `Topic ${z}: ${topic.name}`, ...lighting(z),
      onkeydown: (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), go("topic", z)),
    },
    s("circle", { cx: x, cy: y, r }),
    s("text.numeral", { x, y: isNamed ? y - 7 : y, "font-size": Math.min(13, (2.4 * r) / Math.max(2, `${topics.length - 1}`.length)) }, z),
    isNamed && s("text", { x, y: y + 7, "font-size": size }, text));
  };
  const link = ([a, b]) => {
    const [[x1, y1], [x2, y2]] = [a, b].map((z) => topics[z].circle.map((value) => 500 * value));
    return s("line", { x1, y1, x2, y2, "data-of": `${a} ${b}` });
  };

  const order = topics.map((_, z) => z).sort((a, b) => topics[b].share - topics[a].share || a - b);
  const trend = timeline ? `, and its course over time (${timeline.names[0]} to ${timeline.names.at(-1)})` : "";
  const map = s("svg.map", { viewBox: "0 0 500 500", role: "group", "aria-label": "Map of topics" }, data.links.map(link), topics.map(circle));
  const view = h("div.overview", null,
    card("Topics by share", `Each topic's share of all words${trend}. Choose one to see its documents.`,
      roving(h("ol.rows", null, order.map(row)), "button")),
    card("Map", "Topics with words in common lie close together. Area shows share.", roving(map, "g"), caption));
  return view;
}
