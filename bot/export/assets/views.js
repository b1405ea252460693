// An address is what follows the #. It gives a view: a choice of lines, with a title.

function hashOf(address) {
  return `#${new URLSearchParams(Object.entries(address).filter(([, value]) => value))}`;
}

function currentAddress() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function pairAddress({ from, to }) {
  return { person: from.key, with: to.key };
}

function viewAt(address) {
  const { title, includes, guessed } = selectionAt(address);
  const words = searchWords(address.q ?? "");
  const hidden = byId("events").checked ? [] : ["join", "leave"];
  const shows = (row) => includes(row) && words.every((word) => row.searchable.includes(word));
  return {
    address,
    words,
    shows,
    guessed,
    outOfContext: guessed || words.length > 0,
    whole: !title && !words.length,
    title: [title, words.length && `Search for ${address.q}`].filter(Boolean).join(" · "),
    rows: report.rows.filter((row) => shows(row) && (!hidden.includes(row.event) || row.key === address.line)),
  };
}

function selectionAt(address) {
  const thread = report.threads.get(address.conversation?.replace(/^c/i, ""));
  const person = report.people.get(address.person), other = report.people.get(address.with);
  const asked = [[address.conversation, thread], [address.person, person], [address.with, other]];
  if (asked.some(([key, found]) => key && !found)) return { title: "Not in this report", includes: () => false };
  if (thread) return { title: `Conversation c${thread.key}`, includes: (row) => row.thread === thread };
  if (person && other) {
    const between = (row) => (row.by === person && row.to.has(other)) || (row.by === other && row.to.has(person));
    return { title: `${person.name} and ${other.name}`, includes: between };
  }
  if (person) {
    const also = person.others.length ? `, also known as ${person.others.join(", ")}` : "";
    return { title: person.name + also, includes: (row) => row.by === person || row.to.has(person) };
  }
  if (address.view === "unanswered") return { title: "Unanswered questions", includes: (row) => row.unanswered, guessed: true };
  if (address.view === "trial" && report.trial) return { title: "Trial", includes: () => false };
  return { includes: () => true };
}
