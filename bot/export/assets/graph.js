// The picture of who talks to whom: people on a circle, and an arrow for each direction.

const SHOWN_PEOPLE = 12;
const RADIUS = 92;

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
  for (const [person, { x, y }] of places) {
    const node = shape(svg, "a", { href: hashOf({ person: person.key }), "aria-label": person.name });
    const anchor = Math.abs(x) < 1 ? "middle" : x > 0 ? "start" : "end";
    const label = person.name.length > 10 ? `${person.name.slice(0, 9)}…` : person.name;
    shape(node, "circle", { cx: x, cy: y, r: 7 });
    shape(node, "text", { x: 1.12 * x, y: 1.18 * y + 4, "text-anchor": anchor }, label);
  }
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
