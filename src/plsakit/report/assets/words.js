// Looking up a word, to see which topics use it.

const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().trim();
let folded;

// The word itself first, then words that begin with it, that it begins with (stems), and that contain it.
function matches(typed) {
  folded ??= vocabulary.words.map(fold);
  const wanted = fold(typed);
  const tests = [
    (_, position) => word(position) === typed.trim(),
    (known) => known === wanted,
    (known) => known.startsWith(wanted),
    (known) => known.length > 3 && wanted.startsWith(known),
    (known) => known.includes(wanted),
  ];
  const found = new Set();
  for (const test of tests) folded.forEach((known, position) => found.size < 24 && test(known, position) && found.add(position));
  return [...found];
}

// Common words that are split among topics make the best examples.
function examples() {
  const split = vocabulary.senses.slice(0, 1500).map((senses, position) => [position, senses[3] ?? 0]);
  return split.sort((a, b) => b[1] * Math.log(2 + vocabulary.counts[b[0]]) - a[1] * Math.log(2 + vocabulary.counts[a[0]]))
    .slice(0, 16).map(([position]) => position);
}

function sensesOf(position) {
  const flat = vocabulary.senses[position];
  const rows = flat.flatMap((z, i) => (i % 2 ? [] : h("li", null,
    h("div.about", null, topicButton(z),
      h("span.quiet.line", null, own(topics[z].rankings[2].filter((other) => other !== position).slice(0, 10).map(word).join(", ")))),
    h("span.size", null, h("span.number", null, `${flat[i + 1]}%`), bar(z, flat[i + 1] / 100)))));
  return [
    h("h3.entry", null, own(word(position)), " ", h("span.quiet", null, `about ${counted(vocabulary.counts[position], "use")}, shared among these topics`)),
    h("ul.senses", null, rows),
  ];
}

function wordsView(typed = "") {
  const result = h("div", { "aria-live": "polite" });
  const draw = () => {
    const isBlank = !fold(input.value);
    const found = isBlank ? examples() : matches(input.value);
    const chip = (position) => h("button.chip", {
      type: "button", onclick: () => { input.value = word(position); draw(); input.focus(); },
    }, own(word(position)));
    const limit = vocabulary.size > vocabulary.words.length ? ` The page holds the ${count(vocabulary.words.length)} commonest of ${count(vocabulary.size)} words.` : "";
    result.replaceChildren();
    fill(result, null, [
      !found.length && h("p", null, `No such word. Stop words and very rare or very common words are not in the model.${limit}`),
      found.length > 0 && sensesOf(found[0]),
      found.length > 1 && h("p.chips", null, h("span.quiet", null, isBlank ? "Try also" : "Similar"), found.slice(1).map(chip)),
    ]);
  };
  const input = h("input.lookup", { type: "search", value: typed, placeholder: "Type a word", "aria-label": "Word", autocapitalize: "off", oninput: draw });
  draw();
  return h("div.narrow", null, card("Look up a word", "A word with several senses or uses is shared among several topics.", input, result));
}
