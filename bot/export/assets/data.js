// Reads the report's data: lines, conversations and people, each under the key in its address.

const NOBODY = new Map();

// A row's `to` maps each person whom it is for to the name that it has for them.
function readReport(text) {
  const report = { rows: [], sections: [], lines: new Map(), threads: new Map(), people: new Map() };
  let section, events = 0;
  // Files number their lines alike, so a key that is taken gets the number of its section.
  const enter = (map, id, value) => {
    value.key = map.has(`${id}`) ? `${report.sections.length}.${id}` : `${id}`;
    map.set(value.key, value);
    return value;
  };
  const person = (id, name) => {
    if (!id) return undefined;
    if (!report.people.has(`${id}`)) report.people.set(`${id}`, { key: `${id}`, name, names: new Map(), said: 0, heard: 0 });
    const found = report.people.get(`${id}`);
    if (name && !found.names.has(name)) found.names.set(name, 0);
    return found;
  };
  for (const line of text.split("\n").filter(Boolean)) {
    const row = JSON.parse(line);
    if ("trial" in row) {
      report.trial = row.trial;
    } else if ("section" in row) {
      report.sections.push((section = { title: row.section, lines: new Map(), threads: new Map() }));
    } else {
      row.text ??= "";
      row.section = section;
      row.searchable = searchable(`${row.speaker ?? ""} ${row.text}`);
      row.by = person(row.by, row.speaker ?? row.name);
      row.to = row.to ? new Map(row.to.map(([id, name]) => [person(id, name), name])) : NOBODY;
      row.parent = section.lines.get(row.reply_to);
      if (!row.event) section.lines.set(row.line, row);
      if (row.conversation) {
        if (!section.threads.has(row.conversation)) {
          section.threads.set(row.conversation, enter(report.threads, row.conversation, { size: 0 }));
        }
        row.thread = section.threads.get(row.conversation);
        row.thread.size++;
      }
      report.rows.push(enter(report.lines, row.event ? `e${++events}` : row.line, row));
    }
  }
  report.messages = report.rows.filter((row) => !row.event);
  report.conversations = [...report.threads.values()].filter((thread) => thread.size > 1);
  // Steps of the golden angle keep neighbouring conversations far apart in colour.
  report.conversations.forEach((thread, n) => (thread.hue = (210 + n * 137.5) % 360));
  report.spansDays = new Set(report.rows.map((row) => row.day).filter(Boolean)).size > 1;
  report.roll = namePeople([...report.people.values()], report.messages);
  return report;
}

// The models may take the speaker's old nick for someone else.
function addresseesOf(row) {
  return [...row.to.keys()].filter((person) => person !== row.by);
}

// Each goes by the name that they spoke under most, with a number if that is someone else's too.
function namePeople(people, messages) {
  for (const row of messages) {
    const { by, speaker } = row;
    by.said++;
    by.names.set(speaker, by.names.get(speaker) + 1);
    for (const to of addresseesOf(row)) to.heard++;
  }
  const namesakes = new Map(), activity = (person) => person.said + person.heard;
  for (const person of [...people.filter(activity), ...people.filter((person) => !activity(person))]) {
    const [name = "someone", ...others] = [...person.names].sort((a, b) => b[1] - a[1]).map(([name]) => name);
    const nth = (namesakes.get(name) ?? 0) + 1;
    namesakes.set(name, nth);
    Object.assign(person, { usual: name, name: nth > 1 ? `${name} (${nth})` : name, others });
  }
  return people.sort((a, b) => activity(b) - activity(a));
}

// The name that a line has for someone, with the number that tells namesakes apart.
function toldApart(person, name) {
  return name === person.usual ? person.name : name;
}

function peopleCalled(text) {
  const wanted = text.trim().toLowerCase();
  return report.roll.filter((person) => [person.name, ...person.others].some((name) => name.toLowerCase().includes(wanted)));
}

// Who spoke to whom how often, most first.
function pairsIn(rows) {
  const pairs = new Map();
  for (const row of rows.filter((row) => !row.event)) {
    for (const to of addresseesOf(row)) {
      const key = `${row.by.key} ${to.key}`;
      if (!pairs.has(key)) pairs.set(key, { from: row.by, to, count: 0 });
      pairs.get(key).count++;
    }
  }
  return [...pairs.values()].sort((a, b) => b.count - a.count);
}

function when(row) {
  return report.spansDays && row.day ? `${row.day} ${row.time}` : row.time;
}
