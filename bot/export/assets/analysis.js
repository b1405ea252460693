"use strict";

// What the overview shows, worked out from the rows.

const ASKS = /\?(\s|$)|^(how (do|can|to)|(does|can|could|has) any(one|body)|any(one|body) know)\b/i;

// Gives each row its section, its place, and a conversation that is unique in the report.
function readRows(text) {
  const rows = [], titles = [], conversations = new Map();
  let byLine;
  for (const line of text.split("\n").filter(Boolean)) {
    const row = JSON.parse(line);
    if (row.section) {
      titles.push(row.section);
      byLine = new Map();
      continue;
    }
    row.text ??= "";
    row.title = titles.at(-1);
    row.searchable = `${row.speaker ?? ""} ${row.text}`.toLowerCase();
    row.parent = byLine.get(row.reply_to);
    if (row.line) byLine.set(row.line, row);
    if (row.conversation) {
      const key = `${titles.length} ${row.conversation}`;
      if (!conversations.has(key)) conversations.set(key, { id: row.conversation, rows: [] });
      row.thread = conversations.get(key);
      row.thread.rows.push(row);
    }
    rows.push(row);
  }
  const threads = [...conversations.values()];
  // Steps of the golden angle keep neighbouring conversations far apart in colour.
  threads.filter((t) => t.rows.length > 1).forEach((t, n) => (t.hue = (210 + n * 137.5) % 360));
  return { rows, titles, threads };
}

// A question is answered once someone else replies to it, or speaks to its asker in its conversation.
function unansweredQuestions(rows) {
  const answered = new Set(), lastAddressed = new Map(), open = [];
  for (const row of rows.toReversed()) {
    if (row.event || row.aside || row.basis === "noise") continue;
    if (!lastAddressed.has(row.thread)) lastAddressed.set(row.thread, new Set());
    const addressed = row.thread ? lastAddressed.get(row.thread) : new Set();
    if (ASKS.test(row.text) && !row.bot && !answered.has(row) && !addressed.has(row.by)) open.push(row);
    if (row.bot && row.parent?.shrugged) continue;
    if (row.parent && (row.parent.by !== row.by || answered.has(row))) answered.add(row.parent);
    addressed.add(row.to);
  }
  return open.reverse();
}

function tally(rows) {
  const people = new Map(), pairs = new Map();
  const person = (id, name) => {
    if (!people.has(id)) people.set(id, { id, said: 0, heard: 0 });
    return Object.assign(people.get(id), { name });
  };
  for (const row of rows.filter((row) => !row.event)) {
    const from = person(row.by, row.speaker);
    from.said++;
    if (!row.to || row.to === row.by) continue;
    const to = person(row.to, row.addressee), key = `${row.by} ${row.to}`;
    to.heard++;
    if (!pairs.has(key)) pairs.set(key, { from, to, count: 0 });
    pairs.get(key).count++;
  }
  return {
    people: [...people.values()].sort((a, b) => b.said + b.heard - a.said - a.heard),
    pairs: [...pairs.values()].sort((a, b) => b.count - a.count),
  };
}
