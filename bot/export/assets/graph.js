// The picture of who talks to whom: people on a circle, and an arrow for each direction.

const SHOWN_PEOPLE = 12;
const RADIUS = 92;
const LONGEST_LABEL = 24;
const MARGIN = 10;
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "11px system-ui, sans-serif" });

function shape(parent, tag, attributes, text = "") {
  const node = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

function drawGraph(svg, pairs) {
  const people = [...new Set(pairs.flatMap((pair) => [pair.from, pair.to]))].slice(0, SHOWN_PEOPLE);
  const places = new Map(people.map((person, n) => {
    const angle = (2 * Math.PI * n) / people.length;
    return [person, { x: RADIUS * Math.sin(angle), y: -RADIUS * Math.cos(angle) }];
  }));
  svg.replaceChildren();
  svg.toggleAttribute("hidden", !people.length);
  // The busiest lie on top. The list under the graph has the same pairs, for the keyboard.
  for (const pair of pairs.filter(({ from, to }) => places.has(from) && places.has(to)).reverse()) {
    const arrow = shape(svg, "a", { href: hashOf(pairAddress(pair)), tabindex: -1 });
    shape(arrow, "title", {}, `${pair.from.name} → ${pair.to.name}`);
    drawArrow(arrow, places.get(pair.from), places.get(pair.to), 0.8 + 3.5 * pair.count / pairs[0].count);
  }
  let left = -1.5 * RADIUS;
  let right = 1.5 * RADIUS;
  for (const [person, { x, y }] of places) {
    const node = shape(svg, "a", { href: hashOf({ person: person.key }), "aria-label": person.name });
    const anchor = Math.abs(x) < 1 ? "middle" : x > 0 ? "start" : "end";
    const label = labelOf(person.name);
    const { width } = ruler.measureText(label);
    const start = 1.12 * x - width * { start: 0, middle: 0.5, end: 1 }[anchor];
    left = Math.min(left, start - MARGIN);
    right = Math.max(right, start + width + MARGIN);
    shape(node, "title", {}, person.name);
    shape(node, "circle", { cx: x, cy: y, r: 7 });
    shape(node, "text", { x: 1.12 * x, y: 1.18 * y + 4, "text-anchor": anchor }, label);
  }
  svg.setAttribute("viewBox", `${left} -130 ${right - left} 260`);
}

// A very long name loses its middle, as its end may be all that tells it from another.
function labelOf(name) {
  const letters = [...name];
  if (letters.length <= LONGEST_LABEL) return name;
  return [...letters.slice(0, LONGEST_LABEL - 8), "…", ...letters.slice(-7)].join("");
}

// It bends to its left, so that the two directions do not overlap. Its head is at its middle.
function drawArrow(parent, from, to, width) {
  const dx = to.x - from.x, dy = to.y - from.y, bend = 22 / Math.hypot(dx, dy);
  const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2];
  const d = `M${from.x} ${from.y} Q${x + bend * dy} ${y - bend * dx} ${to.x} ${to.y}`;
  const turn = `rotate(${(Math.atan2(dy, dx) * 180) / Math.PI}) scale(${3 + width})`;
  shape(parent, "path", { d, class: "target" });
  shape(parent, "path", { d, "stroke-width": width });
  shape(parent, "polygon", {
    points: "1,0 -0.7,0.8 -0.7,-0.8",
    transform: `translate(${x + (bend * dy) / 2} ${y - (bend * dx) / 2}) ${turn}`,
  });
}
