// What every view is built from. Users' text only ever becomes text nodes and attribute values, never markup.

const data = JSON.parse(document.getElementById("data").textContent);
const { topics, vocabulary, groupings, health } = data;
const timeline = groupings.find((grouping) => grouping.period);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach((rule) => element.style.setProperty(...rule));
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child !== null && child !== undefined && child !== false));
  return element;
}

// h("p.quiet", {title}, ...children) makes an HTML element with classes, and s() an SVG element.
function maker(create) {
  return (selector, attributes, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const element = create(tag);
    if (classes.length) element.classList.add(...classes);
    return fill(element, attributes, children);
  };
}
const h = maker((tag) => document.createElement(tag));
const s = maker((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

const count = (n) => n.toLocaleString("en", { maximumFractionDigits: n < 10 ? 1 : 0 });
const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

// Steps of the golden angle keep the hues of topics with close numbers far apart.
const hue = (z) => ({ "--hue": (255 + 137.508 * z) % 360 });
const own = (...text) => h("bdi", { lang: data.language || null }, text);
const badge = (z) => h("span.badge.tinted", { style: hue(z) }, z);
const word = (position) => vocabulary.words[position];

function topicButton(z, ...more) {
  const attributes = { type: "button", "data-topic": z, onclick: () => go("topic", z) };
  return h("button.topic", attributes, badge(z), h("span.name", null, own(topics[z].name)), more);
}

function card(title, note, ...children) {
  return h("section.card", null, h("h2", null, title), note && h("p.note", null, note), children);
}

function bar(z, share, behind) {
  const part = (kind, width) => h(`span.${kind}`, { style: { width: percent(Math.min(width, 1), 2) } });
  return h("span.bar.tinted", { style: hue(z), "aria-hidden": "true" }, behind && part("behind", behind), part("front", share));
}

// Arrow keys move among a long run of buttons, so that Tab can cross it in one press.
function roving(container, selector, current) {
  const items = [...container.querySelectorAll(selector)];
  const mark = (chosen) => items.forEach((item) => item.setAttribute("tabindex", item === chosen ? 0 : -1));
  mark(current ?? items[0]);
  container.addEventListener("keydown", (event) => {
    const at = items.indexOf(event.target);
    const moves = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0, End: items.length - 1 };
    const next = items[moves[event.key]];
    if (at < 0 || !next || event.altKey || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    mark(next);
    next.focus();
  });
  return container;
}
