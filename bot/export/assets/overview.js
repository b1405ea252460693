// The lists beside the log.

function fillPart(id, items, entry) {
  byId(id).querySelector(".count").textContent = `(${number(items.length)})`;
  fillList(byId(id).querySelector("ol"), items, entry);
}

function showUnanswered() {
  fillPart("unanswered", report.rows.filter((row) => row.unanswered), (row) =>
    link("", { line: row.key }, element("small", "", `${when(row)} ${toldApart(row.by, row.speaker)} `), row.text.slice(0, QUOTED_CHARACTERS)));
}

function showPeople() {
  fillPart("people", peopleCalled(byId("name").value), ({ key, name, others, said, heard }) => {
    const also = others.length ? `also ${others.join(", ")} · ` : "";
    return link("", { person: key }, `${name} `, element("small", "", `${also}said ${number(said)}, was told ${number(heard)}`));
  });
}

function showTalk(pairs) {
  drawGraph(byId("graph"), pairs);
  fillPart("talk", pairs, (pair) =>
    link("", pairAddress(pair), `${pair.from.name} → ${pair.to.name} `, element("small", "", number(pair.count))));
}
